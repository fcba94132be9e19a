import { join } from 'node:path';
import { Command } from 'commander';
import { CLOUDS_BUNDLE } from '../../core/contract/clouds';
import { messageOf } from '../../core/contract/failure';
import { bundlesIn } from '../../core/packaging/inline-code';
import { readTemplate } from '../../core/cloudformation/template/read';
import { PROJECT_ROOT, usersPath } from '../tools/tools';
import { verifyFunctions } from './inlined-code';

new Command('npm run verify --')
  .description("Checks that a packaged template's functions hold the code that this source builds.")
  .argument('<template>', 'the file that is to be uploaded')
  .action((file: string) => {
    const { template } = readTemplate(usersPath(file));
    const findings = verifyFunctions(template, ['lambda', CLOUDS_BUNDLE].map(bundlesIn(join(PROJECT_ROOT, 'dist'))));
    for (const { text } of findings) console.log(text);
    process.exitCode = findings.every(({ matches }) => matches) ? 0 : 1;
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 2;
  });
