import { Readable } from 'node:stream';
import { Deadline } from '../net/deadline';
import { send } from '../net/http';

/** AWS answers within a second or two, so a longer silence is better spent on a new connection. */
const SILENCE_MS = 10_000;
/** The deadline of the calls that the SDK's credential providers make, which carry none of ours. */
const CREDENTIALS_MS = 30_000;

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** Given to a client's `send`, which hands them on to the request handler. */
export interface SendOptions {
  readonly abortSignal: AbortSignal;
  readonly deadline: Deadline;
  readonly maxBytes?: number;
  /** Set for an operation whose output is a stream. Other operations get a buffer, which is quicker on a cold start. */
  readonly streaming?: boolean;
}

export interface SdkRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | readonly string[] | null>>;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
}

export function urlOf({ protocol, hostname, port, path, query = {} }: SdkRequest): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? ''].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`),
  );
  return `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${pairs.length > 0 ? '?' : ''}${pairs.join('&')}`;
}

/** Sends the SDK's requests as all others are sent: with the same proxy, timeouts and failures. */
const requestHandler = {
  async handle(request: SdkRequest, options: Partial<SendOptions> = {}) {
    const { status, headers, body } = await send({
      url: urlOf(request),
      method: request.method,
      headers: request.headers,
      // The SDK's byte arrays print a warning when Buffer.from is given them directly.
      body: typeof request.body === 'object' ? Buffer.concat([request.body]) : request.body,
      deadline: options.deadline ?? Deadline.after(CREDENTIALS_MS),
      maxBytes: options.maxBytes,
      timeoutMs: SILENCE_MS,
      raw: true,
    });
    const content = options.streaming ? Readable.from(body, { objectMode: false }) : body;
    return { response: { statusCode: status, headers, body: content } };
  },
};

export interface ClientSettings {
  /** @default the SDK's own setting */
  readonly region?: string;
  /** @default the SDK's own chain */
  readonly credentials?: () => Promise<Credentials>;
  readonly followRegionRedirects?: boolean;
}

type ClientClass<Client> = new (config: object) => Client;

const kept = new Map<ClientClass<unknown>, Map<string, unknown>>();

/** A client that is kept for later events, unless it has credentials of its own. */
export function awsClient<Client>(Class: ClientClass<Client>, settings: ClientSettings = {}): Client {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // `callAws` retries instead, because it knows the deadline.
  const create = (): Client =>
    new Class({ ...settings, region: settings.region || undefined, requestHandler, maxAttempts: 1 });
  if (settings.credentials) return create();
  const clients = kept.get(Class) ?? new Map<string, unknown>();
  // The endpoint is part of the key, because a client keeps the endpoint that it first resolved.
  const key = JSON.stringify([settings, process.env.AWS_ENDPOINT_URL]);
  if (!clients.has(key)) kept.set(Class, clients.set(key, create()));
  return clients.get(key) as Client;
}
