import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Certificates } from './certificates';
import { type Answer, json, listen, LOOPBACK, write } from './loopback';

/** The API server behind the proxy. The proxy presents the same certificate. */
interface Upstream {
  readonly url: string;
  readonly tls: Certificates;
}

export interface ProxiedRequest {
  /** Counts from 0 since the last `reset()`. */
  readonly index: number;
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly body: string;
  readonly headers: IncomingHttpHeaders;
  fault?: Fault;
  /** The API server's status code, once it has answered. */
  status?: number;
  responseBytes: number;
}

/**
 * A number is answered as that status code, and an Answer as it stands. `reset` cuts the connection before the API
 * server sees the request, and `lose-response` after it has acted. `stall` never answers.
 */
export type Fault = number | Answer | 'reset' | 'lose-response' | 'stall';

/** No fault passes the request on. It waits while the hook does, which is how a test delays it or kills the caller. */
export type FaultHook = (request: ProxiedRequest) => Fault | undefined | void | Promise<Fault | undefined | void>;

export interface Hold {
  /** Resolves when the request has arrived. */
  readonly reached: Promise<ProxiedRequest>;
  release(fault?: Fault): void;
}

/** Sits between the function and the API server, records every request and injects faults. */
export class FaultProxy {
  url = '';
  requests: ProxiedRequest[] = [];
  hook: FaultHook = () => undefined;
  /** TLS connections accepted since the last `reset()`. */
  connections = 0;
  stop: () => Promise<void> = () => Promise.resolve();
  private readonly agent: Agent;

  private constructor(private readonly target: Upstream) {
    this.agent = new Agent({ ca: target.tls.ca, keepAlive: true });
  }

  static async start(target: Upstream): Promise<FaultProxy> {
    const proxy = new FaultProxy(target);
    const server = createServer({ cert: target.tls.cert, key: target.tls.key, keepAliveTimeout: 90_000 });
    server.on('secureConnection', () => proxy.connections++);
    server.on('request', (request, response) => void proxy.handle(request, response).catch(() => response.destroy()));
    const { port, stop } = await listen(server);
    proxy.url = `https://${LOOPBACK}:${port}`;
    proxy.stop = () => stop().then(() => proxy.agent.destroy());
    return proxy;
  }

  /** Forgets the requests so far, and replaces the hook. */
  reset(hook: FaultHook = () => undefined): void {
    this.requests = [];
    this.connections = 0;
    this.hook = hook;
  }

  /** Holds the first matching request until it is released. Other requests go to the present hook. */
  hold(matches: (request: ProxiedRequest) => boolean): Hold {
    const others = this.hook;
    let taken = false;
    let release!: Hold['release'];
    const released = new Promise<Fault | undefined>((resolve) => (release = resolve));
    const reached = new Promise<ProxiedRequest>((arrive) => {
      this.hook = (request) => {
        if (taken || !matches(request)) return others(request);
        taken = true;
        arrive(request);
        return released;
      };
    });
    return { reached, release };
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const { method = 'GET', url: path = '/', headers } = incoming;
    const request: ProxiedRequest = {
      index: this.requests.length,
      method,
      path,
      body: body.toString(),
      headers,
      responseBytes: 0,
    };
    this.requests.push(request);
    const fault = (request.fault = (await this.hook(request)) ?? undefined);
    if (fault === 'stall') return;
    if (fault === 'reset') return void response.destroy();
    if (typeof fault === 'number') return write(response, refusal(fault));
    if (typeof fault === 'object') return write(response, fault);

    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, path, headers, agent: this.agent };
      httpsRequest(this.target.url, options, resolve).on('error', reject).end(body);
    });
    request.status = answer.statusCode;
    if (fault === 'lose-response') {
      answer.destroy();
      return void response.destroy();
    }
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined);
    answer.on('data', (chunk: Buffer) => (request.responseBytes += chunk.length));
  }
}

function refusal(code: number): Answer {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code };
  if (code === 429) {
    const message = 'Too many requests, please try again later.';
    return json({ ...status, reason: 'TooManyRequests', message }, code, { 'retry-after': '1' });
  }
  return json({ ...status, message: code === 500 ? 'etcdserver: leader changed' : `injected status ${code}` }, code);
}

/** Fails a share of the requests. Which ones, by order of arrival, depends on the seed alone. */
export function randomFaults(
  seed: number,
  rate = 0.1,
  faults: Fault[] = [429, 500, 'reset', 'lose-response'],
): FaultHook {
  let count = 0;
  return () => {
    const random = createHash('sha256').update(`${seed}:${count++}`).digest();
    return random.readUInt32BE(0) / 2 ** 32 < rate ? faults[random.readUInt32BE(4) % faults.length] : undefined;
  };
}
