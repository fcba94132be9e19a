import { Redactor } from '../../core/objects/redact';
import { InvalidTemplate } from '../../core/cloudformation/template/template';
import { invalidClusters } from '../offline/clusters';
import { brokenConstraints } from '../offline/constraints';
import { type Finding, findingAt, type Severity } from '../offline/findings';
import { Outline } from '../offline/outline';
import { eventSizes, templateSize } from '../offline/sizes';
import { TypeCheck } from '../offline/types';
import { missingAccess, missingTokens, namesAsTokens, repeatedObjects, wrongKinds } from '../offline/wiring';
import { EXIT, type Options } from '../options';
import { colours, count, print, printable, printJson } from '../output/terminal';
import { Input } from '../template/input';
import { engineResources, misspeltTypes } from '../template/selection';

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
    print(`${count(errors, 'error')}, ${count(warnings, 'warning')}.`);
  }
  return errors > 0 || (options.strict && warnings > 0) ? EXIT.found : EXIT.fine;
}

export function describeFinding({ file, line, column, severity, message }: Finding): string {
  return `${printable(file)}:${line}:${column}: ${PAINT[severity](severity)}: ${printable(message)}`;
}

/** In the order of their lines. */
export async function findingsIn(template: string, options: Options): Promise<Finding[]> {
  const findings = await check(template, options).catch((error: unknown): Finding[] => {
    if (!(error instanceof InvalidTemplate)) throw error;
    return error.problems.map((problem) => ({ severity: 'error', ...problem }));
  });
  return findings.sort((a, b) => a.line - b.line || a.column - b.column);
}

async function check(template: string, options: Options): Promise<Finding[]> {
  const input = new Input(template, options);
  const evaluator = input.evaluator();
  // Evaluating is the check: a key that a mapping lacks, or an index past a list's end, throws.
  for (const id of evaluator.graph().keys()) if (evaluator.isIncluded(id) === true) evaluator.properties(id);
  evaluator.outputs();

  const outlines = await Promise.all(engineResources(evaluator).map((id) => Outline.of(evaluator, id)));
  const types = new TypeCheck(evaluator, outlines);
  const findings: Finding[] = [
    ...misspeltTypes(input.source).map((problem): Finding => ({ severity: 'error', ...problem })),
    ...outlines.flatMap((outline) => [
      ...outline.mistakes.map((mistake) => findingAt(evaluator, outline.id, 'error', mistake)),
      ...types.mistakesIn(outline).map((mistake) => findingAt(evaluator, outline.id, 'warning', mistake)),
      ...outline.unread.map(({ path, why }) =>
        findingAt(evaluator, outline.id, 'note', { path, message: `is not checked, as ${why}`, isPredicate: true }),
      ),
    ]),
    ...invalidClusters(evaluator),
    ...wrongKinds(evaluator, outlines),
    ...missingTokens(evaluator, outlines),
    ...namesAsTokens(evaluator),
    ...missingAccess(evaluator, outlines),
    ...repeatedObjects(evaluator, outlines),
    ...templateSize(input),
    ...eventSizes(input),
    ...brokenConstraints(evaluator, outlines, types, options),
  ];
  const redactor = new Redactor();
  input.hiddenValues().forEach((value) => redactor.add(value));
  return findings.map((finding) => ({ ...finding, message: redactor.redact(finding.message) }));
}
