import { execFileSync } from 'node:child_process';
import { PROJECT_ROOT } from '../../scripts/tools/tools';

const CHECK = ['--import', 'tsx', 'scripts/local/node/check.ts'];
const obstacle = execFileSync(process.execPath, CHECK, { cwd: PROJECT_ROOT, encoding: 'utf8' }).trim();
if (obstacle) process.stderr.write(`Skipped: the tests that need a real node, because ${obstacle}\n`);

export const realNodeDescribe = obstacle ? describe.skip : describe;

/** A container that runs a script. */
export const shell = (script, more = {}) => ({
  name: 'main',
  image: 'busybox:1',
  command: ['sh', '-c', script],
  ...more,
});

/** What runs until it is told to stop. */
export const IDLE = 'trap exit TERM; sleep 3600 & wait';
