import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http, { type Agent, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Failure, messageOf } from '../contract/failure';
import type { Connection } from '../kube/connection';
import { refusalOf } from '../kube/errors';
import type { Deadline } from '../net/deadline';
import { createAgent, type HttpResponse, NetworkFailure, send } from '../net/http';
import { retry } from '../net/retry';

// A read may concern an aggregated API that is down for good, which Helm can do without.
const READ_RETRY_MS = 3000;
const MIN_HOOK_TTL_SECONDS = 60;

/**
 * Helm's way to the API server: a port on loopback, behind a password of its own. So Helm gets the cluster's
 * credentials neither on disk nor stale, and passing faults are retried before they can fail a revision.
 */
export class Gateway {
  /** Why a request last had to be repeated, until one succeeds that was. */
  waitingFor?: Failure;
  /** The last refusal that Helm was given, of those that have a remedy. */
  refusal?: Failure;
  /** An answer was lost, so Helm may have been refused for repeating its own write. */
  lostAnswer = false;
  private readonly password = randomBytes(24).toString('hex');
  private readonly server = http.createServer((request, response) => void this.serve(request, response));
  private closed = false;

  private constructor(
    private readonly connection: Connection,
    private readonly agent: Agent,
    private readonly deadline: Deadline,
  ) {}

  static async open(connection: Connection, deadline: Deadline): Promise<Gateway> {
    const { server, tls, proxyUrl } = connection;
    const gateway = new Gateway(connection, await createAgent(server, { tls, proxyUrl }), deadline);
    await once(gateway.server.listen(0, '127.0.0.1'), 'listening');
    return gateway;
  }

  get url(): string {
    return `http://helm:${this.password}@127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Helm's messages name the gateway where the user expects the cluster. */
  withClusterAddress(text: string): string {
    return text.replace(/http:\/\/helm:[^@]*@127\.0\.0\.1:\d+/g, () => this.connection.server);
  }

  close(): void {
    this.closed = true;
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [given, expected] = [request.headers.authorization ?? '', `Basic ${btoa(`helm:${this.password}`)}`];
    if (given.length !== expected.length || !timingSafeEqual(Buffer.from(given, 'latin1'), Buffer.from(expected))) {
      return void response.writeHead(401).end();
    }
    const url = this.connection.server.replace(/\/+$/, '') + request.url;
    try {
      if (/[?&]watch=(true|1)\b/.test(url)) return await this.stream(url, request, response);
      const { status, headers, body } = await this.exchange(url, request, response);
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
    return { ...Object.fromEntries(kept), accept, ...(await this.connection.headers()) };
  }

  /** Helm resumes a watch that breaks. */
  private async stream(url: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const options = { agent: this.agent, headers: await this.headersFor(request) };
    const upstream = (url.startsWith('https:') ? https : http).get(url, options, (answer) => {
      response.writeHead(answer.statusCode as number, answer.headers).flushHeaders();
      pipeline(answer, response, () => undefined);
    });
    upstream.on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
  }

  private async exchange(url: string, request: IncomingMessage, response: ServerResponse): Promise<HttpResponse> {
    const { method } = request;
    const body = method === 'GET' ? undefined : withTimeToBeSeen(url, await buffer(request));
    const { agent, connection, deadline } = this;
    const started = Date.now();
    let last: HttpResponse | undefined;
    let cause: Failure | undefined;
    try {
      return await retry(deadline, async () => {
        // Once Helm has ended, nothing more may be written in its name.
        if (this.closed || response.destroyed) throw new Failure('Helm has stopped.');
        try {
          last = undefined;
          last = await send({ url, method, headers: await this.headersFor(request), body, agent, deadline });
          if (last.status < 400) return last;
          throw refusalOf(last, connection);
        } catch (error) {
          if (error instanceof NetworkFailure && body) this.lostAnswer = true;
          if (last && last.status >= 500 && !body && Date.now() - started > READ_RETRY_MS) return last;
          if (error instanceof Failure && error.details.retryForMs) this.waitingFor = cause = error;
          throw error;
        }
      }).finally(() => {
        if (this.waitingFor === cause && !response.destroyed) this.waitingFor = undefined;
      });
    } catch (error) {
      if (error instanceof Failure && error.details.remedy) this.refusal = error;
      if (!last) throw error;
      return last;
    }
  }
}

/** Helm 4 waits for ever for a hook Job that its TTL removed before Helm had seen it finish. */
function withTimeToBeSeen(url: string, body: Buffer): Buffer {
  if (!/\/apis\/batch\/v1\/namespaces\/[^/]+\/jobs\b/.test(url) || !body.includes('"helm.sh/hook"')) return body;
  const job = JSON.parse(body.toString()) as { spec?: { ttlSecondsAfterFinished?: number } };
  if (!job.spec || (job.spec.ttlSecondsAfterFinished ?? Infinity) >= MIN_HOOK_TTL_SECONDS) return body;
  job.spec.ttlSecondsAfterFinished = MIN_HOOK_TTL_SECONDS;
  return Buffer.from(JSON.stringify(job));
}
