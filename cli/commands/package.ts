import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { readTemplate } from '../../core/cloudformation/template/read';
import { Failure } from '../../core/contract/failure';
import { AWS_LIMITS } from '../../core/contract/limits';
import { EXIT, type Options } from '../options';
import { counted, printAside } from '../output/terminal';
import { packaged } from '../template/packaged';
import { describeFinding, findingsIn } from './validate';

export async function packageCommand(template: string, options: Options): Promise<number> {
  const { output } = options;
  if (output !== undefined && resolve(output) === resolve(template)) {
    throw new Failure('--output is the template itself', { remedy: 'Choose another file.' });
  }
  const errors = (await findingsIn(template, options)).filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    for (const error of errors) printAside(describeFinding(error));
    printAside(`${counted(errors.length, 'error')}. Nothing was written.`);
    return EXIT.found;
  }
  const text = packaged(readTemplate(template), /\.json$/i.test(output ?? '') ? 'json' : undefined);
  if (output === undefined) process.stdout.write(text);
  else writeFileSync(output, text);
  printAside(`${output ?? 'The template'} has ${text.length} of the ${AWS_LIMITS.templateBytes} bytes allowed.`);
  return EXIT.fine;
}
