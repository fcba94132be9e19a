import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

/** Lambda's limit for each process, sockets included. */
const MAX_OPEN_FILES = 1024;

export interface Ending {
  readonly ending: 'returned' | 'threw' | 'timed-out' | 'killed' | 'crashed';
  readonly result?: unknown;
}

/** One process, which serves one invocation at a time and stays warm between them. */
export class Sandbox {
  /** The function's TMPDIR. */
  readonly tmp: string;
  alive = true;
  private readonly child: ChildProcess;
  private readonly logFile: string;
  private readonly exited: Promise<Ending>;
  private causeOfDeath: Ending['ending'] = 'crashed';

  constructor(code: string, env: Record<string, string>, parentFolder: string, node: string, flags: readonly string[]) {
    const folder = mkdtempSync(join(parentFolder, 'sandbox-'));
    this.tmp = join(folder, 'tmp');
    mkdirSync(this.tmp);
    // A file, not a pipe: all that was logged is there by the time the handler returns.
    this.logFile = join(folder, 'log');
    const log = openSync(this.logFile, 'a');
    this.child = spawn('prlimit', [`--nofile=${MAX_OPEN_FILES}`, node, ...flags, join(__dirname, 'runner.cjs'), code], {
      cwd: folder,
      env: { HOME: '/dev/null/home', TMPDIR: this.tmp, ...env },
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    this.exited = new Promise((resolve) => {
      const end = (): void => {
        this.killGroup();
        resolve({ ending: this.causeOfDeath });
      };
      this.child.once('exit', end).on('error', end);
    });
  }

  async run(event: unknown, context: object, timeoutMs: number): Promise<Ending> {
    const timer = setTimeout(() => void this.kill('timed-out'), timeoutMs);
    const answered = new Promise<Ending>((resolve) => this.child.once('message', resolve));
    this.child.send({ event, context, deadline: Date.now() + timeoutMs });
    return Promise.race([answered, this.exited]).finally(() => clearTimeout(timer));
  }

  /** What was logged since the last `takeLogs()`. */
  logs(): string {
    return readFileSync(this.logFile, 'utf8');
  }

  takeLogs(): string {
    const logs = this.logs();
    truncateSync(this.logFile);
    return logs;
  }

  /** Of the Node process since it started. Known on Linux, while the process lives. */
  peakRssBytes(): number | undefined {
    try {
      return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))?.[1]) * 1024;
    } catch {
      return undefined;
    }
  }

  async kill(cause: 'killed' | 'timed-out' = 'killed'): Promise<void> {
    if (this.alive) this.causeOfDeath = cause;
    this.killGroup();
    await this.exited;
  }

  private killGroup(): void {
    if (!this.alive) return;
    this.alive = false;
    try {
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // No member of the group is left.
    }
  }
}
