import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Failure, messageOf } from '../../contract/failure';
import type { KubeClient } from '../../kube/client';
import { ApiError, hasCode, refusalOf, webhookDownIn } from '../../kube/errors';
import { type HttpResponse, NetworkFailure, send } from '../../net/http';
import { retry } from '../../net/retry';
import { answer, type Call, type Review, statusAnswer } from './calls';
import { documentFor, kindsPathFor } from './openapi';

// A read may concern an aggregated API that is down for good, which Helm can do without.
const READ_RETRY_MS = 3000;

/**
 * Helm's way to the API server: a port on loopback, behind a password of its own. So Helm gets the cluster's
 * credentials neither on disk nor stale, and passing faults are retried before they can fail a revision.
 */
export class Gateway {
  /** Why a request last had to be repeated, until one succeeds that was. */
  waitingFor?: Failure;
  /** The last refusal that Helm was given, of those that have a remedy. */
  refusal?: Failure;
  /** Why the review has stopped the run. */
  denial?: unknown;
  /** An answer was lost, so Helm may have been refused for repeating its own write. */
  lostAnswer = false;
  /** What the server said of objects that Helm had read, and that were gone when it came back to them. */
  readonly vanished = new Set<string>();
  private readonly pathsFound = new Set<string>();
  private readonly password = randomBytes(24).toString('hex');
  private readonly server = http.createServer((request, response) => void this.serve(request, response));
  private readonly closing = new AbortController();

  private constructor(
    private readonly client: KubeClient,
    private readonly review: Review,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  static async open(client: KubeClient, review = readOnly): Promise<Gateway> {
    const gateway = new Gateway(client, review);
    await once(gateway.server.listen(0, '127.0.0.1'), 'listening');
    return gateway;
  }

  get url(): string {
    return `http://helm:${this.password}@127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Helm's messages name the gateway where the user expects the cluster. */
  withClusterAddress(text: string): string {
    return text.replace(/http:\/\/helm:[^@]*@127\.0\.0\.1:\d+/g, () => this.client.connection.server);
  }

  /** Also breaks off the requests that are under way. */
  close(): void {
    this.closing.abort();
    this.server.close().closeAllConnections();
  }

  private isAbandoned(response: ServerResponse): boolean {
    return this.closing.signal.aborted || response.destroyed;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [given, expected] = [request.headers.authorization ?? '', `Basic ${btoa(`helm:${this.password}`)}`];
    if (given.length !== expected.length || !timingSafeEqual(Buffer.from(given, 'latin1'), Buffer.from(expected))) {
      return void response.writeHead(401).end();
    }
    const kindsPath = request.method === 'GET' ? kindsPathFor(request.url ?? '') : undefined;
    const url = this.client.urlOf(kindsPath ?? request.url ?? '');
    try {
      if (/[?&]watch=(true|1)\b/.test(url)) return await this.stream(url, request, response);
      const result = await this.answerTo(url, request, response);
      const { status, headers, body } = kindsPath ? documentFor(result) : result;
      response.writeHead(status, headers).end(body);
    } catch (error) {
      response.writeHead(502).end(messageOf(error));
    }
  }

  private async headersFor({ headers }: IncomingMessage): Promise<OutgoingHttpHeaders> {
    // The user agent names the manager of what Helm writes without server-side apply.
    const kept = Object.entries(headers).filter(([name]) => ['content-type', 'user-agent'].includes(name));
    // A refusal must come as JSON for its cause to be judged.
    const accept = headers.accept?.replace(/^application\/vnd\.kubernetes\.protobuf[^,]*,\s*/, '') ?? '*/*';
    return { ...Object.fromEntries(kept), accept, ...(await this.client.connection.headers()) };
  }

  /** Helm resumes a watch that breaks. */
  private async stream(url: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const options = { agent: this.client.agent, headers: await this.headersFor(request) };
    const upstream = (url.startsWith('https:') ? https : http).get(url, options, (events) => {
      response.writeHead(events.statusCode as number, events.headers).flushHeaders();
      pipeline(events, response, () => undefined);
    });
    upstream.on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
  }

  private async answerTo(url: string, request: IncomingMessage, response: ServerResponse): Promise<HttpResponse> {
    const { method = 'GET' } = request;
    if (method === 'GET') return this.exchange(url, request, response);
    let isRefused = false;
    let attempts = 0;
    const send = async (body: Buffer): Promise<HttpResponse> => {
      const result = await this.exchange(url, request, response, body, () => attempts++);
      if (result.status < 400) return result;
      isRefused = true;
      throw refusalOf(result, this.client.connection);
    };
    const [path = '', query = ''] = (request.url ?? '').split('?');
    const call: Call = {
      method,
      path,
      body: await buffer(request),
      isApply: !!request.headers['content-type']?.includes('apply-patch'),
      send,
      isRepeat: () => attempts > 1,
      isAbandoned: () => this.isAbandoned(response),
    };
    try {
      return await (method !== 'DELETE' && /\bdryRun=All\b/.test(query) ? send(call.body) : this.review(call));
    } catch (error) {
      if (attempts > 0 && error instanceof Failure && error.details.remedy) this.refusal = error;
      if (isRefused && error instanceof ApiError) {
        return answer(error.status.code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', ...error.status });
      }
      if (attempts > 0 && !isRefused) throw error;
      this.denial ??= error;
      return statusAnswer(403, 'Stopped by cfn-kubernetes.');
    }
  }

  private async exchange(
    url: string,
    request: IncomingMessage,
    response: ServerResponse,
    body?: Buffer,
    onAttempt?: () => void,
  ): Promise<HttpResponse> {
    const { method } = request;
    const [path = ''] = (request.url ?? '').split('?');
    const { agent, connection, terms } = this.client;
    const { deadline, onWebhookDown } = terms;
    const { signal } = this.closing;
    const started = Date.now();
    let last: HttpResponse | undefined;
    let cause: Failure | undefined;
    try {
      return await retry(deadline, async () => {
        // Once Helm has ended, nothing more may be written in its name.
        if (this.isAbandoned(response)) throw new Failure('Helm has stopped.');
        try {
          last = undefined;
          onAttempt?.();
          last = await send({ url, method, headers: await this.headersFor(request), body, agent, deadline, signal });
          if (last.status === 200) this.pathsFound.add(path);
          if (last.status < 400) return last;
          throw refusalOf(last, connection);
        } catch (error) {
          const webhook = webhookDownIn(error);
          // A new record's name is in the body alone.
          const name =
            /sh\.helm\.release\.v1\./.exec(method === 'POST' ? (body?.toString('latin1') ?? '') : '')?.[0] ?? '';
          if (webhook) await onWebhookDown?.(webhook, `${path}/${name}`);
          if (hasCode(error, 404) && this.pathsFound.has(path)) this.vanished.add(error.status.message);
          if (error instanceof NetworkFailure && body) this.lostAnswer = true;
          if (last && last.status >= 500 && !body && Date.now() - started > READ_RETRY_MS) return last;
          if (error instanceof Failure && error.details.retryForMs) this.waitingFor = cause = error;
          throw error;
        }
      }).finally(() => {
        if (this.waitingFor === cause && !response.destroyed) this.waitingFor = undefined;
      });
    } catch (error) {
      // The review may yet get a write through.
      if (!body && error instanceof Failure && error.details.remedy) this.refusal = error;
      if (!last) throw error;
      return last;
    }
  }
}

/** A run without a review may change nothing. */
const readOnly: Review = async ({ method, path }) => {
  throw new Error(`Helm must not ${method} ${path} here.`);
};
