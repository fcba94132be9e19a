import { AsyncLocalStorage } from 'node:async_hooks';
import pMap from 'p-map';
import { copyWith } from '../basics/copy-with';
import { about, Failure, messageOf } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { type Agent, CONNECT_TIMEOUT_MS } from '../net/agent';
import { type Deadline, OutOfTime } from '../net/deadline';
import { createAgent, type HttpRequest, NetworkFailure, send } from '../net/http';
import { type CacheWaits, retry } from '../net/retry';
import type { KubeObject, Metadata } from '../objects/object';
import { jsonForYaml } from '../yaml/json-for-yaml';
import type { Connection } from './connection';
import type { DeletionPermit, RecordName } from './deletion';
import { hasCode, refusalOf, webhookDownIn } from './errors';

export interface ApiRequest extends Pick<HttpRequest, 'onData' | 'signal'> {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly accept?: string;
  /** How long the first attempt may stall. Each further one gets twice as long. */
  readonly timeoutMs?: number;
  /** Such a refusal ends the request at once, with an empty answer. */
  readonly isExpected?: (refusal: unknown) => boolean;
}

/** The terms on which a client makes its requests. */
export interface Terms {
  readonly deadline: Deadline;
  /** Runs before each attempt, and stops it by throwing. */
  readonly guard?: () => Promise<void>;
  /** Told of a webhook that is down. Says whether it has cleared the way for this path. */
  readonly onWebhookDown?: (webhook: string, path: string) => Promise<boolean>;
  /** A request that such a webhook stops is not repeated, so that other work can go first. */
  readonly impatient?: boolean;
  /** The caller can do without what its role may not read, so a denial is not repeated. */
  readonly mayBeDenied?: boolean;
}

/** Thrown only on terms that allow a denial. */
export class Denied extends Failure {}

/** Thrown only on impatient terms. */
export class WebhookDown extends Failure {}

/** One call of `each`. */
interface Batch {
  readonly errors: unknown[];
  readonly outer?: Batch;
}

const currentBatch = new AsyncLocalStorage<Batch>();
const hasFailed = (batch?: Batch): boolean => !!batch && (batch.errors.length > 0 || hasFailed(batch.outer));

const CONCURRENCY = 16;
const STALL_MS = 5000;
const BYTES_PER_MS = 100;
// Shorter than the idle time after which a load balancer drops a connection without a word.
const WATCH_SECONDS = 50;

/** Raw JSON to one API server, on reused connections, with every passing fault retried. */
export class KubeClient {
  readonly cacheWaits: CacheWaits = {};

  private constructor(
    readonly connection: Connection,
    readonly agent: Agent,
    readonly terms: Terms,
  ) {}

  static async open(connection: Connection, deadline: Deadline): Promise<KubeClient> {
    const { server, tls, proxyUrl } = connection;
    return new KubeClient(connection, await createAgent(server, { tls, proxyUrl }), { deadline });
  }

  /** A client on the same connections, with other terms. */
  with(terms: Partial<Terms>): KubeClient {
    return copyWith(this, { terms: { ...this.terms, ...terms } });
  }

  get deadline(): Deadline {
    return this.terms.deadline;
  }

  urlOf(path: string): string {
    return this.connection.server.replace(/\/+$/, '') + path;
  }

  close(): void {
    this.agent.destroy();
  }

  async json<T>(request: ApiRequest): Promise<T> {
    return JSON.parse(await this.text(request)) as T;
  }

  async text(request: ApiRequest): Promise<string> {
    const body = request.body === undefined ? undefined : encode(request.body);
    let timeoutMs = request.timeoutMs ?? STALL_MS + Buffer.byteLength(body ?? '') / BYTES_PER_MS;
    let attempts = 0;
    const tryOnce = async (): Promise<string> => {
      if (attempts++ > 0) this.stopIfBatchFailed();
      await this.terms.guard?.();
      try {
        return await this.attempt(request, body, timeoutMs);
      } catch (error) {
        if (request.isExpected?.(error)) return '';
        const webhook = webhookDownIn(error);
        const isCleared = webhook && (await this.terms.onWebhookDown?.(webhook, request.path));
        if (webhook && !isCleared && this.terms.impatient) throw new WebhookDown(messageOf(error));
        if (this.terms.mayBeDenied && hasCode(error, 403)) throw new Denied(error.problem);
        if (!(error instanceof NetworkFailure)) throw error;
        if (error.kind === 'timeout') timeoutMs *= 2;
        const { name, remedies } = this.connection;
        throw about(name, error.kind === 'tls' ? error : error.withRemedy(remedies.unreachable));
      }
    };
    return retry(this.deadline, tryOnce, this.cacheWaits);
  }

  /** Deletes the permit's very object, which is at this path. Gives the server's answer. */
  async deleteObject(path: string, { live, ifUnchanged, orphans }: DeletionPermit): Promise<KubeObject> {
    const { uid, resourceVersion } = live.metadata;
    return this.delete(path, {
      // A Job's default would orphan its pods.
      propagationPolicy: orphans ? 'Orphan' : 'Background',
      preconditions: ifUnchanged ? { uid, resourceVersion } : { uid },
    });
  }

  async deleteRecord(
    namespace: string,
    name: RecordName,
    preconditions?: Pick<Metadata, 'uid' | 'resourceVersion'>,
  ): Promise<void> {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
    await this.delete(path, { preconditions });
  }

  /** One attempt at a watch. Its server may stay silent for as long as it lasts. */
  async watch(request: ApiRequest): Promise<void> {
    const query = { ...request.query, watch: 'true', timeoutSeconds: String(WATCH_SECONDS) };
    await this.attempt({ ...request, query }, undefined, WATCH_SECONDS * 1000 + STALL_MS);
  }

  /**
   * Works on several items at once. After a failure nothing new starts and nothing is retried, but what is in flight
   * is awaited, so that no write lands after the caller has recorded the outcome.
   */
  async each<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
    const errors: unknown[] = [];
    const guarded = async (item: T): Promise<void> => {
      if (errors.length > 0) return;
      await work(item).catch((error: unknown) => errors.push(error));
    };
    const batch = { errors, outer: currentBatch.getStore() };
    await currentBatch.run(batch, () => pMap(items, guarded, { concurrency: CONCURRENCY }));
    if (errors.length === 0) return;
    throw errors.find((error) => !(error instanceof Abandoned)) ?? errors[0];
  }

  /** For work that must go on although the `each` around its caller has failed. */
  outsideBatch<T>(work: () => T): T {
    return currentBatch.run({ errors: [] }, work);
  }

  /** For loops that wait inside `each`. */
  stopIfBatchFailed(): void {
    if (hasFailed(currentBatch.getStore()) && !this.deadline.passed)
      throw new Abandoned('Stopped after another failure.');
  }

  private delete(path: string, body: object): Promise<KubeObject> {
    return this.json({ method: 'DELETE' as never, path, body });
  }

  private async attempt(request: ApiRequest, body: string | undefined, timeoutMs: number): Promise<string> {
    if (this.deadline.passed) throw new OutOfTime('Time ran out.');
    const response = await send({
      url: this.urlOf(request.path + queryOf(request)),
      method: request.method ?? 'GET',
      headers: {
        ...(await this.connection.headers()),
        accept: request.accept ?? 'application/json',
        'user-agent': 'cfn-kubernetes',
        ...(body && { 'content-type': request.contentType ?? 'application/json' }),
      },
      body,
      onData: request.onData,
      signal: request.signal,
      agent: this.agent,
      deadline: this.deadline,
      timeoutMs,
      connectTimeoutMs: CONNECT_TIMEOUT_MS,
    });
    if (response.status < 300) return response.body.toString();
    throw refusalOf(response, this.connection);
  }
}

class Abandoned extends Failure {}

function queryOf({ query = {} }: ApiRequest): string {
  let text = '';
  for (const name of Object.keys(query)) {
    if (query[name] !== undefined) text += `${text ? '&' : '?'}${name}=${encodeURIComponent(query[name])}`;
  }
  return text;
}

function encode(body: unknown): string {
  // The server parses an apply as YAML.
  const json = jsonForYaml(body);
  const bytes = Buffer.byteLength(json);
  if (bytes <= LIMITS.objectBytes) return json;
  throw new Failure(`is ${bytes} bytes, and the API server accepts at most ${LIMITS.objectBytes}`, {
    remedy: 'Split it into smaller objects.',
  });
}
