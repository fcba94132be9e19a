import { Check, problemsOf } from '../offline/check';
import type { Finding, Severity } from '../offline/findings';
import { EXIT, type Options } from '../options';
import { colours, counted, print, printable, printJson } from '../output/terminal';
import { Input } from '../template/input';

const PAINT: Readonly<Record<Severity, (text: string) => string>> = {
  error: colours.red,
  warning: colours.yellow,
  note: colours.cyan,
};

export async function validate(template: string, options: Options): Promise<number> {
  const findings = await findingsIn(template, options);
  const [errors, warnings] = ['error', 'warning'].map(
    (kind) => findings.filter(({ severity }) => severity === kind).length,
  ) as [number, number];
  if (options.json) {
    printJson({ errors, warnings, findings });
  } else {
    for (const finding of findings) print(describeFinding(finding));
    print(`${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`);
  }
  return errors > 0 || (options.strict && warnings > 0) ? EXIT.found : EXIT.fine;
}

export function describeFinding({ file, line, column, severity, message }: Finding): string {
  return `${printable(file)}:${line}:${column}: ${PAINT[severity](severity)}: ${printable(message)}`;
}

/** The template's findings, in the order of their lines. */
export async function findingsIn(template: string, options: Options): Promise<Finding[]> {
  const findings = await check(template, options).catch(problemsOf);
  return findings.sort((a, b) => a.line - b.line || a.column - b.column);
}

async function check(template: string, options: Options): Promise<Finding[]> {
  return new Check(new Input(template, options), options).findings();
}
