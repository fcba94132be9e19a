import { spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 120_000;

export interface Supervisor {
  start(program: string, flags: string[]): void;
  until(name: string, probe: () => Promise<unknown>): Promise<void>;
  /** Ends the programs, and removes the folder. */
  stop(): Promise<unknown>;
}

/** Runs programs in a folder for as long as this process lives. `wrap` may put a launcher before each. */
export function supervise(folder: string, wrap: (command: string[]) => string[]): Supervisor {
  // Detached, so that Ctrl-C leaves the cluster up while a stack is being deleted.
  const child = spawn(process.execPath, [join(__dirname, 'supervisor-process.mjs'), folder], {
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  child.stdin.on('error', () => undefined);
  const lastWords = text(child.stdout);
  return {
    start: (program, flags) =>
      child.stdin.write(`${JSON.stringify([basename(program), ...wrap([program, ...flags])])}\n`),
    async until(name, probe) {
      const deadline = Date.now() + START_TIMEOUT_MS;
      for (;;) {
        try {
          return void (await probe());
        } catch (cause) {
          if (child.exitCode !== null) throw new Error(await lastWords, { cause });
          if (Date.now() > deadline) throw new Error(`${name} did not become ready.`, { cause });
          await sleep(100);
        }
      }
    },
    stop() {
      child.stdin.end();
      return lastWords;
    },
  };
}
