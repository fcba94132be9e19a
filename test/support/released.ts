import { existsSync } from 'node:fs';
import { type Release, releasedBundle, releasedCommand } from '../../scripts/tools/released';
import { run } from '../../scripts/tools/run';
import { BUNDLE, type TestFunctionOptions, type World } from './world';

export type Version = Release | 'today';

/** Like `describe`, but skipped in a checkout whose history lacks the releases' commits. */
export const describeWithReleased = existsSync(releasedBundle('first')) ? describe : describe.skip;

/** A function that starts with a release's code. `switchTo` changes the code and keeps the ARN, as a stack update does. */
export function releasedFunction(world: World, options: TestFunctionOptions = {}, start: Release = 'released') {
  const name = world.uniqueName('function');
  const deploy = (version: Version) =>
    world.function({ name, ...options, code: version === 'today' ? BUNDLE : releasedBundle(version) });
  return Object.assign(deploy(start), { switchTo: (version: Version) => void deploy(version) });
}

/** Runs a release's command in a folder that `project` made. */
export const releasedCli = (release: Release, { cwd, env }, ...args: string[]) =>
  run(releasedCommand(release), args, { cwd, env });
