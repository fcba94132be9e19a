import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { extract } from 'tar';
import { output } from './run';
import { PROJECT_ROOT, TOOLS_PREFIX } from './tools';

/** The versions that users run. What either stored must open, and `released`, the last, must read what we store. */
export const RELEASES = {
  first: { commit: '0ef89fdbd0c7c10f73b8ebc7e9c951a1c7e4583f', bundleAs: 'dist/lambda/index.js' },
  released: { commit: '408d9e021758e451f58b13703fb4cc0e3f4ecf7c', bundleAs: 'lambda' },
} as const;

export type Release = keyof typeof RELEASES;

const folderOf = (release: Release): string => join(TOOLS_PREFIX, 'released', RELEASES[release].commit);

export const releasedBundle = (release: Release): string => join(folderOf(release), 'lambda/index.js');
export const releasedCommand = (release: Release): string => join(folderOf(release), 'cli/index.js');

/**
 * Builds a release's function and command from git, once. False if history lacks them. The build uses today's packages,
 * so package.json keeps `ignore`, which only the releases import.
 */
export async function buildRelease(release: Release): Promise<boolean> {
  const [{ commit, bundleAs }, folder] = [RELEASES[release], folderOf(release)];
  if (existsSync(folder)) return true;
  if (spawnSync('git', ['cat-file', '-e', commit], { cwd: PROJECT_ROOT }).status !== 0) return false;
  await mkdir(dirname(folder), { recursive: true });
  // That commit's own build steps, without the CDK library, which takes most of the time.
  const build = `
    require('./scripts/build/bundle.ts')
      .bundleFunction('lambda/index.ts', '${bundleAs}')
      .then(() => require('./scripts/build/cli.ts').bundleCli('dist/cli/index.js'));`;
  const draft = await mkdtemp(`${folder}-`);
  try {
    const file = join(draft, 'source.tar');
    await output('git', ['archive', '--output', file, commit], { cwd: PROJECT_ROOT });
    await extract({ file, cwd: draft });
    await symlink(join(PROJECT_ROOT, 'node_modules'), join(draft, 'node_modules'));
    await output(process.execPath, ['--import', 'tsx', '--eval', build], { cwd: draft });
    await rename(join(draft, 'dist'), folder).catch((error: unknown) => {
      // Another run may have been faster.
      if (!existsSync(folder)) throw error;
    });
    return true;
  } finally {
    await rm(draft, { recursive: true });
  }
}
