import { appendFile, copyFile, cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { output } from '../tools/run';
import { PROJECT_ROOT } from '../tools/tools';
import { environmentFor, type Language, MAVEN_REPOSITORY } from './toolchains';

const ADAPT_PYTHON = `
import sys as _sys
from ._native import adapt as _adapt
_adapt(_sys.modules["cfn_kubernetes"])
`;

/** Writes one language's package of the jsii package in `folder` into `destination`. */
export async function writePackage(folder: string, language: Language, destination: string): Promise<void> {
  const env = environmentFor(language);
  const code = join(folder, 'out', language);
  const pacmak = (...flags: string[]): Promise<string> =>
    output(join(folder, 'node_modules/.bin/jsii-pacmak'), ['--targets', language, ...flags], { cwd: folder, env });
  await mkdir(destination, { recursive: true });
  if (language !== 'python') {
    await pacmak('--maven-local-repository', MAVEN_REPOSITORY);
    return cp(code, destination, { recursive: true });
  }
  await pacmak('--code-only');
  const module = join(code, 'src/cfn_kubernetes');
  await copyFile(join(PROJECT_ROOT, 'cdk/python/_native.py'), join(module, '_native.py'));
  await appendFile(join(module, '__init__.py'), ADAPT_PYTHON);
  await output('python3', ['-m', 'pip', 'wheel', '--quiet', '--no-deps', '--wheel-dir', destination, code], { env });
}
