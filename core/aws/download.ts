import { unescape } from 'node:querystring';
import { TooLarge } from '../basics/gunzip';
import { about, Failure } from '../contract/failure';
import type { Agent } from '../net/agent';
import type { Deadline } from '../net/deadline';
import { type HttpResponse, NetworkFailure, send } from '../net/http';
import { retry } from '../net/retry';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const PASSING_FAULTS = [408, 429, 500, 502, 503, 504];
const PASSING_FAULT_RETRY_MS = 30_000;

export interface DownloadOptions {
  readonly deadline: Deadline;
  readonly maxBytes: number;
  /** For an https:// URL. These headers, like the URL's credentials, are not sent on a redirect to another origin. */
  readonly headers?: Readonly<Record<string, string>>;
  /** For an https:// URL: connections to its own origin, which outlast the download. */
  readonly agent?: Agent;
  /** For an https:// URL: a fault that may pass is not waited out. */
  readonly once?: boolean;
}

/** The bytes at an s3://, https:// or data: URL, as they are stored. */
export async function download(url: string, options: DownloadOptions): Promise<Buffer> {
  if (/^data:/i.test(url)) return decodeDataUrl(url, options.maxBytes);
  if (/^s3:\/\//i.test(url)) {
    const { getObject } = await import('./s3');
    return getObject(url, describeUrl(url), options.deadline, options.maxBytes);
  }
  if (!/^https:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Failure(`${describeUrl(url)} is not a valid s3://, https:// or data: URL`);
  }
  const attempt = (): Promise<Buffer> => followRedirects(new URL(url), options);
  return (options.once ? attempt() : retry(options.deadline, attempt)).catch((error: unknown) => {
    throw about(describeUrl(url), error);
  });
}

/** A URL as messages may show it: with no credentials, query or data. */
export function describeUrl(url: string): string {
  if (/^\s*data:/i.test(url)) return 'data: URL';
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed?.host) return 'The address';
  // A password with an unescaped "/", "?" or "#" is read as a port and what follows it.
  if (parsed.port && !parsed.username && url.includes('@')) return `${parsed.protocol} URL`;
  return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
}

/** Not by `fetch`, which drops line breaks and all after a "#", and whose loading adds a fifth to a small event's work. */
function decodeDataUrl(url: string, maxBytes: number): Buffer {
  const comma = url.indexOf(',');
  if (comma < 0) throw new Failure('The data: URL has no comma', { remedy: 'Write it as data:;base64,CONTENT.' });
  // In latin1 a character is a byte, so an escape may stand for any byte.
  const content = Buffer.from(url.slice(comma + 1))
    .toString('latin1')
    .replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  const base64 = /;\s*base64$/i.test(url.slice(0, comma));
  if (base64 && /[^\w\s+/=-]|=\s*[^=\s]/.test(content)) throw new Failure('The data: URL is not valid base64');
  const bytes = Buffer.from(content, base64 ? 'base64' : 'latin1');
  if (bytes.length > maxBytes) throw new TooLarge('The data: URL', maxBytes);
  return bytes;
}

async function followRedirects(first: URL, options: DownloadOptions): Promise<Buffer> {
  const { deadline, maxBytes } = options;
  const own = { ...options, headers: { ...basicAuthorization(first), ...options.headers } };
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await get(url, url.origin === first.origin ? own : { deadline, maxBytes });
    if (response.status === 200) return response.body;
    const { location } = response.headers;
    if (!REDIRECTS.includes(response.status) || !location) throw refusal(response, url);
    const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (next?.protocol !== 'https:') throw new Failure(`${url.host} redirects to an address that is not https://`);
    url = next;
  }
  throw new Failure(`It redirects more than ${MAX_REDIRECTS} times`);
}

async function get(url: URL, { headers, agent, deadline, maxBytes }: DownloadOptions): Promise<HttpResponse> {
  try {
    return await send({
      url: `${url.origin}${url.pathname}${url.search}`,
      headers: { 'user-agent': 'cfn-kubernetes', ...headers },
      agent,
      deadline,
      maxBytes,
      raw: true,
    });
  } catch (error) {
    if (!(error instanceof NetworkFailure) || error.kind === 'tls') throw error;
    throw error.withRemedy(
      'Check the address. In a VPC, the function needs a NAT gateway or a proxy to reach the internet.',
    );
  }
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}` };
}

function refusal({ status, headers }: HttpResponse, url: URL): Failure {
  const problem = `${url.host} answered HTTP ${status}`;
  if (PASSING_FAULTS.includes(status)) {
    const retryAfterMs = Math.min(Number(headers['retry-after']) * 1000, PASSING_FAULT_RETRY_MS) || undefined;
    return new Failure(problem, { retryForMs: PASSING_FAULT_RETRY_MS, retryAfterMs });
  }
  const denied = status === 401 || status === 403;
  return new Failure(problem, {
    remedy: denied ? 'Check its credentials, and that they have not expired.' : 'Check the address.',
  });
}
