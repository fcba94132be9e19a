import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import http2, { type Http2ServerRequest, type Http2ServerResponse, type Http2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { Failure, messageOf } from '../../contract/failure';
import type { KubeClient } from '../../kube/client';
import { ApiError, hasCode, refusalOf, webhookDownIn } from '../../kube/errors';
import { type HttpResponse, send } from '../../net/http';
import { NetworkFailure } from '../../net/network-failure';
import { retry } from '../../net/retry';
import { jsonForYaml } from '../../yaml/json-for-yaml';
import { type Call, contentIn, isForRecord, jsonAnswer, type Review, statusAnswer } from './calls';
import { loopbackCertificate } from './certificate';
import { documentFor, kindsPathFor } from './openapi';
import { relayWatch } from './watch';

// A read may concern an aggregated API that is down for good, which Helm can do without.
const READ_RETRY_MS = 3000;

const REQUESTS_AT_ONCE = 16;
const HOP_BY_HOP = /^(connection|keep-alive|transfer-encoding|content-length|upgrade|proxy-connection)$/;

/** Gives what Helm is to see of the answer to a read. The path has no query. */
export type Amend = (path: string, answer: HttpResponse) => HttpResponse;
/** Gives the answer to a read, if that is known without asking the server. A chart's own reads never come here. */
export type Recall = (path: string) => Promise<HttpResponse | undefined>;
type OnLookup = (url: string, answer: HttpResponse) => void;

/**
 * Helm's way to the API server: a port on loopback, behind a token of its own. So Helm gets the cluster's credentials
 * neither on disk nor stale, and passing faults are retried before they can fail a revision.
 *
 * Helm sends all objects of a kind at once. Over HTTP/1.1 that takes a socket each, and Lambda allows 1,024. So the
 * gateway speaks HTTP/2, which Helm uses only with TLS.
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
  /** A run renders its chart before it creates anything. After that, Helm reads only in order to write. */
  isRendering = true;
  /** What the server said of objects that Helm had read, and that were gone when it came back to them. */
  readonly vanished = new Set<string>();
  amend?: Amend;
  recall?: Recall;
  private readonly pathsFound = new Set<string>();
  private readonly token = randomBytes(24).toString('hex');
  private readonly certificate = loopbackCertificate();
  private readonly server = http2.createSecureServer(
    // Helm opens further connections once it has as many streams as these allow.
    { ...this.certificate, maxSessionMemory: 1024, settings: { maxConcurrentStreams: 2 ** 20 } },
    (request, response) => void this.serve(request, response),
  );
  private readonly connections = new Set<Http2Session>();
  private readonly inTurn = pLimit(REQUESTS_AT_ONCE);
  private readonly closing = new AbortController();

  private constructor(
    private readonly client: KubeClient,
    private readonly review: Review,
    private readonly onLookup: OnLookup | undefined,
  ) {
    setMaxListeners(0, this.closing.signal);
    this.server.on('session', (connection) => this.connections.add(connection));
  }

  static async open(client: KubeClient, review = readOnly, onLookup?: OnLookup): Promise<Gateway> {
    const gateway = new Gateway(client, review, onLookup);
    await once(gateway.server.listen(0, '127.0.0.1'), 'listening');
    return gateway;
  }

  /** What a client needs to use the gateway. `ca` is PEM text. */
  get access(): { url: string; ca: string; token: string } {
    const { port } = this.server.address() as AddressInfo;
    return { url: `https://127.0.0.1:${port}`, ca: this.certificate.cert, token: this.token };
  }

  /** Helm's messages name the gateway where the user expects the cluster. */
  withClusterAddress(text: string): string {
    return text.replaceAll(this.access.url, () => this.client.connection.server);
  }

  /** Also breaks off the requests that are under way. */
  close(): void {
    this.closing.abort();
    this.server.close();
    this.connections.forEach((connection) => connection.destroy());
  }

  private isAbandoned(response: Http2ServerResponse): boolean {
    return this.closing.signal.aborted || response.stream.destroyed;
  }

  private async serve(request: Http2ServerRequest, response: Http2ServerResponse): Promise<void> {
    const [given, expected] = [request.headers.authorization ?? '', `Bearer ${this.token}`];
    if (given.length !== expected.length || !timingSafeEqual(Buffer.from(given, 'latin1'), Buffer.from(expected))) {
      return void response.writeHead(401).end();
    }
    const kindsPath = request.method === 'GET' ? kindsPathFor(request.url) : undefined;
    const url = this.client.urlOf(kindsPath ?? request.url);
    try {
      if (/[?&]watch=(true|1)\b/.test(url)) {
        return relayWatch(this.client, request.url, await this.headersFor(request), response);
      }
      // Read before its turn, as a body that waits would hold up the others on the connection.
      const sent = await buffer(request);
      const result = await this.inTurn(() => this.answerTo(url, request, sent, response));
      if (request.method === 'POST') this.isRendering = false;
      if (request.method === 'GET' && this.isRendering) this.onLookup?.(request.url, result);
      const seen = this.amend?.(kindsPath ?? request.url.split('?')[0]!, result) ?? result;
      const { status, headers, body } = kindsPath ? documentFor(seen) : seen;
      const passed = Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name));
      response.writeHead(status, Object.fromEntries(passed)).end(body);
    } catch (error) {
      response.writeHead(502).end(messageOf(error));
    }
  }

  private async headersFor({ headers }: Http2ServerRequest): Promise<OutgoingHttpHeaders> {
    // The user agent names the manager of what Helm writes without server-side apply.
    const kept = Object.entries(headers).filter(([name]) => ['content-type', 'user-agent'].includes(name));
    // A refusal must come as JSON for its cause to be judged.
    const accept = headers.accept?.replace(/^application\/vnd\.kubernetes\.protobuf[^,]*,\s*/, '') ?? '*/*';
    return { ...Object.fromEntries(kept), accept, ...(await this.client.connection.headers()) };
  }

  private async answerTo(
    url: string,
    request: Http2ServerRequest,
    body: Buffer,
    response: Http2ServerResponse,
  ): Promise<HttpResponse> {
    const { method } = request;
    // A chart can have Helm print a hook's log, which would then be part of its error.
    if (/\/pods\/[^/]+\/log\b/.test(request.url)) return { status: 200, headers: {}, body: Buffer.alloc(0) };
    const [path = '', query = ''] = request.url.split('?');
    if (method === 'GET') {
      const known = this.isRendering ? undefined : await this.recall?.(path);
      if (known) this.pathsFound.add(path);
      return known ?? this.exchange(url, request, response);
    }
    const content = contentIn(body);
    let isRefused = false;
    let attempts = 0;
    const send = async (wanted = content): Promise<HttpResponse> => {
      const write = {
        body: wanted === content ? body : Buffer.from(jsonForYaml(wanted)),
        isRecord: isForRecord({ method, path, content }),
        onAttempt: () => attempts++,
      };
      const result = await this.exchange(url, request, response, write);
      if (result.status < 400) return result;
      isRefused = true;
      throw refusalOf(result, this.client.connection);
    };
    const call: Call = {
      method,
      path,
      body,
      content,
      isApply: !!request.headers['content-type']?.includes('apply-patch'),
      send,
      isRepeat: () => attempts > 1,
      isAbandoned: () => this.isAbandoned(response),
    };
    try {
      // An upgrade by that version can succeed without having written an object that it adds.
      if (/^Helm\/4\.0\.0\b/.test(request.headers['user-agent'] ?? ''))
        throw new Failure('Helm 4.0.0 is not supported', { remedy: 'Use a later Helm 4.' });
      return await (method !== 'DELETE' && /\bdryRun=All\b/.test(query) ? send() : this.review(call));
    } catch (error) {
      if (attempts > 0 && error instanceof Failure && error.details.remedy) this.refusal = error;
      if (isRefused && error instanceof ApiError) {
        return jsonAnswer(error.status.code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', ...error.status });
      }
      if (attempts > 0 && !isRefused) throw error;
      this.denial ??= error;
      return statusAnswer(403, 'Stopped by cfn-kubernetes.');
    }
  }

  private async exchange(
    url: string,
    request: Http2ServerRequest,
    response: Http2ServerResponse,
    { body, isRecord, onAttempt }: { body?: Buffer; isRecord?: boolean; onAttempt?: () => void } = {},
  ): Promise<HttpResponse> {
    const { method } = request;
    const [path = ''] = request.url.split('?');
    const { agent, connection, terms, cacheWaits } = this.client;
    const { deadline, onWebhookDown } = terms;
    const { signal } = this.closing;
    const started = Date.now();
    let last: HttpResponse | undefined;
    let cause: Failure | undefined;
    const tryOnce = async (): Promise<HttpResponse> => {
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
        // A new record's name is not in its path.
        if (webhook) await onWebhookDown?.(webhook, isRecord ? `${path}/sh.helm.release.v1.` : path);
        if (hasCode(error, 404) && this.pathsFound.has(path)) this.vanished.add(error.status.message);
        if (error instanceof NetworkFailure && body) this.lostAnswer = true;
        if (last && last.status >= 500 && !body && Date.now() - started > READ_RETRY_MS) return last;
        if (error instanceof Failure && error.details.retryForMs) this.waitingFor = cause = error;
        throw error;
      }
    };
    try {
      return await retry(deadline, tryOnce, cacheWaits).finally(() => {
        if (this.waitingFor === cause && !response.stream.destroyed) this.waitingFor = undefined;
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
