import { existsSync, realpathSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { installPackages } from './conda';
import { output } from './run';
import { toolPath, TOOLS_PREFIX } from './tools';

const VERSION = '4.0.2';
const FOLDER = join(TOOLS_PREFIX, 'runtime-client', VERSION);
const PACKAGE = join(FOLDER, 'node_modules/aws-lambda-ric');

/** The package compiles curl and a native module as it is installed. */
const COMPILERS = ['c-compiler', 'cxx-compiler', 'cmake', 'make', 'autoconf', 'automake', 'libtool', 'python', 'xz'];

/** Gives the program with which Lambda's own Node runtime calls a handler. The first call builds it, for minutes. */
export async function runtimeClient(): Promise<string> {
  if (!existsSync(join(PACKAGE, 'rapid-client.node'))) {
    const compilers = join(FOLDER, 'compilers');
    const nodeBin = dirname(realpathSync(toolPath('node')));
    installPackages(compilers, COMPILERS);
    // If CMake finds this library, it turns on stack traces that do not compile against it.
    rmSync(join(compilers, 'lib/libbfd.a'), { force: true });
    const PATH = [nodeBin, join(compilers, 'bin'), process.env.PATH].join(delimiter);
    // With Node's own folder, node-gyp downloads no headers.
    const env = { ...process.env, PATH, npm_config_nodedir: dirname(nodeBin) };
    await output('npm', ['install', '--prefix', FOLDER, '--no-audit', '--no-fund', `aws-lambda-ric@${VERSION}`], {
      env,
    });
    rmSync(compilers, { recursive: true });
  }
  return join(PACKAGE, 'index.mjs');
}
