import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { Failure } from '../contract/failure';

export const CONNECT_TIMEOUT_MS = 5000;

/** Certificates and keys are PEM text. */
export interface TlsSettings {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly servername?: string;
  readonly rejectUnauthorized?: boolean;
}

export interface AgentOptions {
  readonly tls?: TlsSettings;
  /** Wins over HTTPS_PROXY and NO_PROXY. */
  readonly proxyUrl?: string;
}

/** Kept-alive connections to one origin. */
export type Agent = http.Agent & { readonly target: URL };

export async function createAgent(url: string, options: AgentOptions = {}): Promise<Agent> {
  const target = parseHttpUrl(url);
  const pool = { keepAlive: true };
  const secure = target.protocol === 'https:' ? tlsOptions(hostnameOf(target), options.tls ?? {}) : undefined;
  const proxy = options.proxyUrl || proxyFromEnvironment(target);
  if (!proxy) {
    const agent = secure ? new https.Agent({ ...pool, ...secure }) : new http.Agent(pool);
    return Object.assign(agent, { target });
  }
  const { Tunnel } = await import('./tunnel');
  return Object.assign(new Tunnel(parseHttpUrl(proxy, 'The proxy address'), pool, secure, CONNECT_TIMEOUT_MS), {
    target,
  });
}

export function parseHttpUrl(url: string, subject = 'The address'): URL {
  const parsed = /^https?:\/\//i.test(url) && URL.parse(url);
  if (parsed) return parsed;
  throw new Failure(`${subject} is not a valid https:// or http:// URL`);
}

/** Without the brackets that a URL puts around an IPv6 address. */
export function hostnameOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

function proxyFromEnvironment(target: URL): string {
  const proxy = getProxyForUrl(target.origin);
  // proxy-from-env reads a proxy without a scheme as https, where curl, kubectl and Helm read it as http.
  return proxy && !Object.values(process.env).includes(proxy) ? proxy.replace(/^https:/, 'http:') : proxy;
}

function tlsOptions(hostname: string, settings: TlsSettings): tls.ConnectionOptions {
  const expected = settings.servername || hostname;
  return {
    secureContext: secureContext(settings),
    servername: isIP(expected) ? '' : expected,
    // An IP address is no servername, and in a tunnel Node would then check the proxy's name instead.
    checkServerIdentity: (_, certificate) => tls.checkServerIdentity(expected, certificate),
    rejectUnauthorized: settings.rejectUnauthorized ?? true,
  };
}

function secureContext({ ca, cert, key }: TlsSettings): tls.SecureContext {
  try {
    return tls.createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new Failure(`The client certificate or its key cannot be used (${(error as NodeJS.ErrnoException).code})`, {
      remedy: 'Both must be PEM, and belong together.',
    });
  }
}
