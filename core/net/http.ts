import http, { type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { gunzip, TooLarge } from '../basics/gunzip';
import { Failure } from '../contract/failure';
import { type Agent, CONNECT_TIMEOUT_MS, createAgent, hostnameOf } from './agent';
import { type Deadline, OutOfTime } from './deadline';
import { NetworkFailure, networkFailure, type Phase } from './network-failure';

export { createAgent, NetworkFailure };

/** Longer than the slowest admission webhook may take. */
const DEFAULT_TIMEOUT_MS = 40_000;
const DEFAULT_MAX_BYTES = 256 * 1024 * 1024;
/** A connection younger than this at the deadline was cut short, which says nothing about the network. */
const NORMAL_CONNECT_MS = 250;

export interface HttpRequest {
  /** The URL's path and query are sent exactly as written, as a signed URL needs. */
  readonly url: string;
  readonly method?: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
  /** An agent for the URL's origin. Without an agent, the request gets a connection of its own. */
  readonly agent?: Agent;
  readonly deadline: Deadline;
  /** How long the other side may stay silent. */
  readonly timeoutMs?: number;
  /** Default: as `timeoutMs`, but at most five seconds. */
  readonly connectTimeoutMs?: number;
  /** The largest body to accept, before and after decompression. */
  readonly maxBytes?: number;
  /** Leaves a gzip content-encoding in place, for a caller that wants the bytes as stored. */
  readonly raw?: boolean;
  /**
   * For an endless body, such as a watch's: called when the body starts and for each chunk. The chunks are not kept.
   */
  readonly onData?: () => void;
  readonly signal?: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** One request, never repeated. Any status is an answer; no answer is a NetworkFailure or OutOfTime. */
export async function send(request: HttpRequest): Promise<HttpResponse> {
  const agent = request.agent ?? (await createAgent(request.url));
  try {
    const response = await exchange(request, agent);
    const compressed = response.headers['content-encoding'] === 'gzip' && response.body.length > 0;
    if (!compressed || request.raw) return response;
    return {
      ...response,
      body: gunzip(response.body, `The answer from ${agent.target.host}`, request.maxBytes ?? DEFAULT_MAX_BYTES),
    };
  } finally {
    if (!request.agent) agent.destroy();
  }
}

function open({ url, method, headers, body, signal }: HttpRequest, agent: Agent): http.ClientRequest {
  const { target } = agent;
  const { protocol, port } = target;
  const defaultPort = protocol === 'https:' ? 443 : 80;
  try {
    return (protocol === 'https:' ? https : http).request({
      protocol,
      host: hostnameOf(target),
      port: port || defaultPort,
      defaultPort,
      path: url.replace(/^[^/]*\/\/[^/?#]*\/?/, '/').replace(/#.*/s, ''),
      method,
      headers: body === undefined ? headers : { ...headers, 'content-length': Buffer.byteLength(body) },
      agent,
      signal,
    });
  } catch (error) {
    throw new Failure(`The request to ${target.host} cannot be sent: ${(error as Error).message}`);
  }
}

function exchange(request: HttpRequest, agent: Agent): Promise<HttpResponse> {
  const { target } = agent;
  const { deadline, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = DEFAULT_MAX_BYTES } = request;
  const outOfTime = (): OutOfTime => new OutOfTime(`Time ran out while waiting for ${target.host}`);
  if (deadline.passed) throw outOfTime();
  const outgoing = open(request, agent);

  return new Promise((resolve, reject) => {
    let phase: Phase = 'queued';
    let route = target.host;
    let connectingSince: number | undefined;
    let connectTimer: NodeJS.Timeout | undefined;

    const finish = (): void => {
      clearTimeout(connectTimer);
      deadline.signal.removeEventListener('abort', onDeadline);
    };
    const fail = (error: Error): void => {
      finish();
      reject(error instanceof Failure ? error : networkFailure(error, target.host, phase));
      outgoing.destroy();
    };
    const neverConnected = (): void =>
      fail(new NetworkFailure('connect', route, phase === 'handshake' ? 'the TLS handshake timed out' : 'timed out'));
    const onDeadline = (): void => {
      const stuck = phase !== 'exchange' && Date.now() - (connectingSince ?? Infinity) > NORMAL_CONNECT_MS;
      return stuck ? neverConnected() : fail(outOfTime());
    };
    const startConnecting = (): void => {
      phase = 'connecting';
      connectingSince ??= Date.now();
      connectTimer ??= setTimeout(neverConnected, request.connectTimeoutMs ?? Math.min(CONNECT_TIMEOUT_MS, timeoutMs));
    };
    const connected = (): void => {
      phase = 'exchange';
      clearTimeout(connectTimer);
      outgoing.setTimeout(timeoutMs, () =>
        fail(new NetworkFailure('timeout', target.host, `silent for ${Math.round(timeoutMs / 100) / 10}s`)),
      );
    };

    deadline.signal.addEventListener('abort', onDeadline);
    outgoing.on('error', fail);
    outgoing.once('tunnel', (description: string) => {
      route = description;
      startConnecting();
    });
    outgoing.once('socket', (socket) => {
      const secure = target.protocol === 'https:';
      // A pooled socket has carried a request already.
      if (socket.bytesRead > 0 || (!secure && !socket.connecting)) return connected();
      startConnecting();
      if (!secure) return void socket.once('connect', connected);
      if (socket.connecting) socket.once('connect', () => (phase = 'handshake'));
      else phase = 'handshake';
      socket.once('secureConnect', connected);
    });
    outgoing.once('response', (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on('error', fail);
      const collect = (chunk: Buffer): void => {
        size += chunk.length;
        if (size > maxBytes) fail(new TooLarge(`The answer from ${target.host}`, maxBytes));
        else chunks.push(chunk);
      };
      request.onData?.();
      incoming.on('data', request.onData ?? collect);
      incoming.once('end', () => {
        finish();
        resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, body: Buffer.concat(chunks) });
      });
    });
    outgoing.end(request.body);
  });
}
