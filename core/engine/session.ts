import type { SecretReference } from '../contract/common';
import type { Connection } from '../kube/connection';
import { KubeClient } from '../kube/client';
import { Discovery } from '../kube/discovery';
import type { Objects } from '../kube/objects';
import { Schemas } from '../kube/schemas';
import { type Address, displayName } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import type { Redactor } from '../objects/redact';
import { Deadline } from '../net/deadline';
import type { Log } from '../net/log';
import { ClaimStore } from './claims/store';
import { helmDriver, ObjectsAndReleases } from './driver';
import type { Write } from './apply/write';

export const DEFAULT_STATE_NAMESPACE = 'cfn-kubernetes';

export interface SessionOptions {
  readonly deadline: Deadline;
  /** How long after the deadline the engine may still take to explain a failure and record its progress. */
  readonly graceMs: number;
  readonly stateNamespace: string;
  /** Learns every secret that the engine reads. */
  readonly redactor: Redactor;
  readonly log: Log;
  /** Supplies the values of `Secrets` in place of AWS. */
  readonly readSecret?: (name: string, reference: SecretReference, deadline: Deadline) => Promise<string>;
}

export type Action = 'created' | 'configured' | 'unchanged' | 'recreated' | 'patched' | 'restored' | 'kept' | 'deleted';

export interface Change {
  readonly action: Action;
  readonly address: Address;
  readonly why?: string;
}

/** Everything that one operation needs of one cluster. Nothing in it outlives the operation. */
export class Session {
  readonly discovery: Discovery;
  readonly objects: Objects;
  readonly schemas: Schemas;
  readonly claims: ClaimStore;
  readonly changes: Change[] = [];
  readonly openedAt: number = Date.now();

  private constructor(
    readonly client: KubeClient,
    readonly options: SessionOptions,
  ) {
    this.discovery = new Discovery(client);
    this.objects = new ObjectsAndReleases(this);
    this.schemas = new Schemas(client, this.discovery);
    this.claims = new ClaimStore(client, options.stateNamespace);
  }

  static async run<T>(
    connection: Connection,
    options: SessionOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const client = await KubeClient.open(connection, options.deadline);
    try {
      return await work(new Session(client, options));
    } finally {
      client.close();
    }
  }

  get deadline(): Deadline {
    return this.client.deadline;
  }

  record(action: Action, address: Address, why?: string): void {
    this.changes.push({ action, address, why });
    if (action !== 'unchanged') this.options.log({ action, object: displayName(address), why });
  }

  /** Helm does not write through `client`, so a rehearsal replaces this too. */
  async writeRelease(request: Write): Promise<{ object: KubeObject; action: Action }> {
    return (await helmDriver()).converge(this, request);
  }

  /** Does work that must not hold up the operation for long. */
  async within<T>(milliseconds: number, work: () => Promise<T>): Promise<T> {
    return this.until(Math.min(this.deadline.at, Date.now() + milliseconds), work);
  }

  /** Does work that is due even after the deadline, using up to the given share of the grace period. */
  async inGrace<T>(share: number, work: () => Promise<T>): Promise<T> {
    const { deadline, graceMs } = this.options;
    return this.until(Math.min(deadline.at + graceMs * share, Date.now() + 2 * graceMs), work);
  }

  private async until<T>(moment: number, work: () => Promise<T>): Promise<T> {
    const outer = this.client.deadline;
    this.client.deadline = new Deadline(moment);
    try {
      return await work();
    } finally {
      this.client.deadline = outer;
    }
  }
}
