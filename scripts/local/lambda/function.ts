import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { toolPath } from '../../tools/tools';
import type { Account } from '../aws/account';
import { credentialsEnv, type Iam, type Session } from '../aws/iam';
import { type Ending, Sandbox } from './sandbox';

export interface FunctionOptions {
  readonly name: string;
  readonly roleArn: string;
  /** The path of a CommonJS file that exports `handler`. */
  readonly code: string;
  /** The path of the Node that runs it. Default: the pinned Node 24. */
  readonly node?: string;
  /** Default: 900. */
  readonly timeoutSeconds?: number;
  readonly env?: Record<string, string>;
  /** Reported to the handler, not enforced. Default: 1024. */
  readonly memoryMb?: number;
  readonly logGroupName?: string;
  readonly recursiveLoop?: 'Allow' | 'Terminate';
}

export interface Report extends Ending {
  readonly event: unknown;
  readonly cold: boolean;
  readonly logs: string;
  readonly durationMs: number;
  readonly peakRssBytes?: number;
  /** The function's temporary folder. */
  readonly tmp: string;
}

export interface Invocation {
  /** 1, unless the function invoked itself. */
  readonly depth: number;
  /** The invocations that this one started. */
  readonly children: Invocation[];
  readonly report: Promise<Report>;
  /** What it has logged so far. */
  logs(): string;
  kill(): Promise<void>;
}

export interface Host {
  readonly account: Account;
  readonly iam: Iam;
  readonly endpointUrl: string;
  readonly folder: string;
  readonly nodeFlags: readonly string[];
}

interface Worker {
  readonly sandbox: Sandbox;
  readonly session: Session;
  busyWith?: Invocation;
}

/** The reports of an invocation and of all that it led to, once they have ended. */
export async function chainOf(invocation: Invocation): Promise<Report[]> {
  const first = await invocation.report;
  return [first, ...(await Promise.all(invocation.children.map(chainOf))).flat()];
}

export function logsOfChain(invocation: Invocation): string {
  return invocation.logs() + invocation.children.map(logsOfChain).join('');
}

/** Runs a handler as Lambda does. Unlike Lambda, it neither freezes an idle process nor retries a failed event. */
export class LocalFunction {
  readonly arn: string;
  readonly logGroupName: string;
  private workers: Worker[] = [];

  constructor(
    readonly options: FunctionOptions,
    private readonly host: Host,
  ) {
    this.arn = host.account.arn('lambda', `function:${options.name}`);
    this.logGroupName = options.logGroupName ?? `/aws/lambda/${options.name}`;
  }

  /** Uses an idle process unless there is none or `cold` is set. */
  start(event: unknown, { cold = false, parent }: { cold?: boolean; parent?: Invocation } = {}): Invocation {
    const started = performance.now();
    if (cold) for (const { sandbox, busyWith } of this.workers) if (!busyWith) void sandbox.kill();
    this.workers = this.workers.filter(({ sandbox }) => sandbox.alive);
    const warm = this.workers.find(({ busyWith }) => !busyWith);
    const worker = warm ?? this.addWorker();
    const { sandbox } = worker;
    let logs: string | undefined;
    const report = sandbox.run(event, this.context(), (this.options.timeoutSeconds ?? 900) * 1000).then((ending) => {
      worker.busyWith = undefined;
      logs = sandbox.takeLogs();
      const measured = { durationMs: performance.now() - started, peakRssBytes: sandbox.peakRssBytes() };
      return { ...ending, ...measured, event, cold: !warm, logs, tmp: sandbox.tmp };
    });
    worker.busyWith = {
      depth: (parent?.depth ?? 0) + 1,
      children: [],
      report,
      logs: () => logs ?? sandbox.logs(),
      kill: () => sandbox.kill(),
    };
    parent?.children.push(worker.busyWith);
    return worker.busyWith;
  }

  /** Each process has credentials of its own, which tell whose call an Invoke is. */
  invocationUsing(session: Session): Invocation | undefined {
    return this.workers.find((worker) => worker.session === session)?.busyWith;
  }

  /** Sends SIGKILL to every process of the function and to their children. The next invocation is cold. */
  async kill(): Promise<void> {
    await Promise.all(this.workers.map(({ sandbox, busyWith }) => Promise.all([sandbox.kill(), busyWith?.report])));
  }

  private context(): object {
    return {
      awsRequestId: randomUUID(),
      functionName: this.options.name,
      functionVersion: '$LATEST',
      invokedFunctionArn: this.arn,
      memoryLimitInMB: String(this.options.memoryMb ?? 1024),
      logGroupName: this.logGroupName,
      logStreamName: 'local',
    };
  }

  private addWorker(): Worker {
    const { account, iam, endpointUrl, folder, nodeFlags } = this.host;
    const { name, roleArn, memoryMb = 1024, node = toolPath('node') } = this.options;
    const code = resolve(this.options.code);
    if (!existsSync(code)) throw new Error(`The function's code, ${code}, does not exist. Run "npm run build".`);
    const session = iam.startSession(roleArn, name);
    const env = {
      PATH: '/usr/local/bin:/usr/bin:/bin:/opt/bin',
      LANG: 'en_US.UTF-8',
      TZ: ':UTC',
      LAMBDA_TASK_ROOT: dirname(code),
      AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
      AWS_REGION: account.region,
      AWS_DEFAULT_REGION: account.region,
      AWS_LAMBDA_FUNCTION_NAME: name,
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memoryMb),
      AWS_LAMBDA_LOG_GROUP_NAME: this.logGroupName,
      AWS_LAMBDA_LOG_STREAM_NAME: 'local',
      AWS_ENDPOINT_URL: endpointUrl,
      AWS_EC2_METADATA_DISABLED: 'true',
      // The local IAM applies a policy at once, so a denial is not worth the function's minute of retries.
      IAM_DELAY_SECONDS: '0',
      ...credentialsEnv(session),
      ...this.options.env,
    };
    const worker = { session, sandbox: new Sandbox(code, env, folder, node, nodeFlags) };
    this.workers.push(worker);
    return worker;
  }
}
