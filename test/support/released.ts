import { existsSync } from 'node:fs';
import { RELEASED_BUNDLE, RELEASED_COMMAND } from '../../scripts/tools/released';
import { run } from '../../scripts/tools/run';
import { BUNDLE, type TestFunctionOptions, type World } from './world';

export type Version = 'released' | 'today';

/** Like `describe`, but skipped in a checkout whose history lacks the released commit. */
export const describeWithReleased = existsSync(RELEASED_BUNDLE) ? describe : describe.skip;

/** A function that starts with the released code. `switchTo` changes the code and keeps the ARN, as a stack update does. */
export function releasedFunction(world: World, options: TestFunctionOptions = {}) {
  const name = world.uniqueName('function');
  const deploy = (version: Version) =>
    world.function({ name, ...options, code: version === 'released' ? RELEASED_BUNDLE : BUNDLE });
  return Object.assign(deploy('released'), { switchTo: (version: Version) => void deploy(version) });
}

/** Runs the released command in a folder that `project` made. */
export const releasedCli = ({ cwd, env }, ...args: string[]) => run(RELEASED_COMMAND, args, { cwd, env });
