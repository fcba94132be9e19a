// Starts each program that a line of its input names. When the input closes, as it does however the parent ends,
// it kills them all and removes their folder. If one ends by itself, it prints the end of that log and does the same.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { createInterface } from 'node:readline';

const folder = process.argv[2];
const lines = createInterface({ input: process.stdin });
const running = new Set();
let stopping = false;

process.on('SIGTERM', () => lines.close());

for await (const line of lines) {
  const [name, command, ...args] = JSON.parse(line);
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, 'a');
  const child = spawn(command, args, {
    cwd: folder,
    // Collecting garbage less often leaves more of the processor to what is being tested.
    env: { ETCD_UNSUPPORTED_ARCH: 'arm64', GOGC: '400', GOMEMLIMIT: '1500MiB' },
    stdio: ['ignore', log, log],
  });
  running.add(child);
  child.on('error', (error) => writeSync(log, error.message));
  child.on('close', () => {
    running.delete(child);
    if (stopping) return;
    process.stdout.write(`${name} ended:\n${readFileSync(logFile, 'utf8').slice(-2000)}\n`);
    lines.close();
  });
}

stopping = true;
await Promise.all([...running].map((child) => child.kill('SIGKILL') && once(child, 'close')));
rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
process.exit();
