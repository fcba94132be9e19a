import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync, writeFileSync } from 'node:fs';
import { connect, createServer, type NetConnectOpts, type Server } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { TOOLS_PREFIX } from '../../tools/tools';
import { listen, LOOPBACK } from '../network/loopback';
import { DEBIAN_ENV, program } from './programs';

export const NODE_ADDRESS = '10.99.0.1';

/**
 * For root: the node's ids are unused ones of the host, so that not even a privileged pod can set its kernel's
 * parameters. The host's root gets a spare id, through which the node can read that user's files.
 */
const ID_MAP = '0 1000000000 65536\n65536 0 1\n';

/** Private user, network, mount, process, host name and IPC namespaces. They end with this process. */
export class Namespaces {
  private readonly stops: (() => unknown)[] = [];
  private passages = 0;

  private constructor(
    private readonly first: Talker,
    private readonly folder: string,
  ) {}

  /** `folder` is all of the host that can be written from inside. */
  static async create(folder: string): Promise<Namespaces> {
    const hidden = [folder, TOOLS_PREFIX].find((path) => /^\/(run|var\/lib|var\/log)\//.test(realpathSync(path)));
    if (hidden) throw new Error(`the node has its own /run, /var/lib and /var/log, and so could not see ${hidden}`);
    const isRoot = process.getuid?.() === 0;
    const mapping = isRoot ? [] : ['--map-root-user', '--map-auto'];
    const owner = new Talker('unshare', ['--user', ...mapping, 'cat']);
    try {
      await owner.ask('');
      if (isRoot) for (const map of ['uid_map', 'gid_map']) writeFileSync(`/proc/${owner.pid}/${map}`, ID_MAP);
      const first = new Talker('nsenter', [
        ...[`--target=${owner.pid}`, '--user'],
        ...[program('unshare'), '--net', '--mount', '--uts', '--ipc', '--pid', '--fork', '--mount-proc'],
        ...[process.execPath, join(__dirname, 'first-process.mjs'), folder, NODE_ADDRESS],
      ]);
      await first.answer();
      return new Namespaces(first, folder);
    } finally {
      await owner.stop();
    }
  }

  /** The command line that runs a command inside. */
  command(...command: string[]): string[] {
    const { pid } = this.first;
    const variables = Object.entries({ ...DEBIAN_ENV, TMPDIR: '/run' }).map((pair) => pair.join('='));
    return [
      ...[
        '/usr/bin/env',
        ...variables,
        program('nsenter'),
        `--target=${pid}`,
        '--user',
        '--net',
        '--mount',
        '--uts',
        '--ipc',
      ],
      ...[`--pid=/proc/${pid}/ns/pid_for_children`, `--wdns=${this.folder}`, ...command],
    ];
  }

  /** Makes an address of the inside answer on a loopback port of the host, and gives that port. */
  async publish(host: string, port: number, hostPort = 0): Promise<number> {
    const path = this.socketPath();
    await this.first.ask(JSON.stringify([{ path }, { host, port }]));
    const listener = await listen(relayTo({ path }), hostPort);
    this.stops.push(listener.stop);
    return listener.port;
  }

  /** Makes a loopback port of the host answer on the same port inside. */
  async admit(port: number): Promise<void> {
    const path = this.socketPath();
    const server = relayTo({ host: LOOPBACK, port });
    await once(server.listen(path), 'listening');
    this.stops.push(() => server.close());
    await this.first.ask(JSON.stringify([{ host: LOOPBACK, port }, { path }]));
  }

  async stop(): Promise<void> {
    await this.first.stop();
    await Promise.all(this.stops.map((stop) => stop()));
  }

  /** A socket in the file system is the one kind that crosses network namespaces. */
  private socketPath(): string {
    return join(this.folder, `${this.passages++}.sock`);
  }
}

function relayTo(target: NetConnectOpts): Server {
  return createServer({ allowHalfOpen: true }, (socket) =>
    pipeline(socket, connect({ ...target, allowHalfOpen: true }), socket, () => undefined),
  );
}

/** A program that answers each line with a line, and ends when its input does. */
class Talker {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly lines: AsyncIterator<string>;
  private readonly complaint: Promise<string>;

  constructor(name: string, args: string[]) {
    // Detached, so that Ctrl-C leaves the node up while a stack is being deleted.
    this.child = spawn(program(name), args, { env: DEBIAN_ENV, detached: true });
    this.child.stdin.on('error', () => undefined);
    this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
    this.complaint = text(this.child.stderr);
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  ask(line: string): Promise<void> {
    this.child.stdin.write(`${line}\n`);
    return this.answer();
  }

  async answer(): Promise<void> {
    if ((await this.lines.next()).done) throw new Error((await this.complaint).trim().split('\n')[0]);
  }

  async stop(): Promise<void> {
    this.child.stdin.end();
    await this.complaint;
  }
}
