import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { digest } from '../../core/basics/digest';
import { output } from './run';
import { PROJECT_ROOT, TOOLS_PREFIX } from './tools';

/** The first version of each peer range. */
export function oldestPeers(): Record<string, string> {
  const { peerDependencies } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8')) as {
    peerDependencies: Record<string, string>;
  };
  return Object.fromEntries(Object.entries(peerDependencies).map(([name, range]) => [name, range.replace('^', '')]));
}

/** Installs npm packages that are too large or too rarely used for package.json, once. Gives their node_modules. */
export async function npmTools(name: string, dependencies: Readonly<Record<string, string>>): Promise<string> {
  const folder = join(TOOLS_PREFIX, 'npm', `${name}-${digest(dependencies, 8)}`);
  if (!existsSync(folder)) {
    await mkdir(dirname(folder), { recursive: true });
    const draft = await mkdtemp(`${folder}-`);
    try {
      await writeFile(join(draft, 'package.json'), JSON.stringify({ dependencies }));
      await output('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: draft });
      await rename(draft, folder);
    } catch (error) {
      // Another run may have been faster.
      if (!existsSync(folder)) throw error;
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules');
}
