import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { extract } from 'tar';
import { output } from './run';
import { PROJECT_ROOT, TOOLS_PREFIX } from './tools';

/** The version that users run. */
export const RELEASED_COMMIT = '0ef89fdbd0c7c10f73b8ebc7e9c951a1c7e4583f';

const FOLDER = join(TOOLS_PREFIX, 'released', RELEASED_COMMIT);

export const RELEASED_BUNDLE = join(FOLDER, 'lambda/index.js');
export const RELEASED_COMMAND = join(FOLDER, 'cli/index.js');

// That commit's own build steps, without the CDK library, which takes most of the time.
const BUILD = `
  require('./scripts/build/bundle.ts').bundleFunction('lambda/index.ts', 'dist/lambda/index.js');
  require('./scripts/build/cli.ts').bundleCli('dist/cli/index.js');`;

/** Builds the released function and command from git, once, with today's packages. False if history lacks them. */
export async function buildReleased(): Promise<boolean> {
  if (existsSync(FOLDER)) return true;
  if (spawnSync('git', ['cat-file', '-e', RELEASED_COMMIT], { cwd: PROJECT_ROOT }).status !== 0) return false;
  await mkdir(dirname(FOLDER), { recursive: true });
  const draft = await mkdtemp(`${FOLDER}-`);
  try {
    const file = join(draft, 'source.tar');
    await output('git', ['archive', '--output', file, RELEASED_COMMIT], { cwd: PROJECT_ROOT });
    await extract({ file, cwd: draft });
    await symlink(join(PROJECT_ROOT, 'node_modules'), join(draft, 'node_modules'));
    await output(process.execPath, ['--import', 'tsx', '--eval', BUILD], { cwd: draft });
    await rename(join(draft, 'dist'), FOLDER).catch((error: unknown) => {
      // Another run may have been faster.
      if (!existsSync(FOLDER)) throw error;
    });
    return true;
  } finally {
    await rm(draft, { recursive: true });
  }
}
