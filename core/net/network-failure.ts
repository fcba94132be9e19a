import { Failure } from '../contract/failure';
import { UNTIL_DEADLINE } from './retry';

export type NetworkFailureKind = 'dns' | 'connect' | 'tls' | 'reset' | 'timeout';

/** A new cluster's name and a new route take a moment to work. After that, waiting only hides a wrong set-up. */
const UNREACHABLE_RETRY_MS = 30_000;

const KINDS: Record<NetworkFailureKind, { readonly says: (host: string) => string; readonly retryForMs: number }> = {
  dns: { says: (host) => `DNS could not resolve ${host}`, retryForMs: UNREACHABLE_RETRY_MS },
  connect: { says: (host) => `Could not connect to ${host}`, retryForMs: UNREACHABLE_RETRY_MS },
  tls: { says: (host) => `TLS with ${host} failed`, retryForMs: 0 },
  reset: { says: (host) => `The connection to ${host} broke`, retryForMs: UNTIL_DEADLINE },
  timeout: { says: (host) => `${host} stopped answering`, retryForMs: UNTIL_DEADLINE },
};

/** No HTTP answer came. The message names only the host, because a path or a query may be secret. */
export class NetworkFailure extends Failure {
  constructor(
    readonly kind: NetworkFailureKind,
    readonly host: string,
    readonly detail: string,
    remedy?: string,
  ) {
    super(`${KINDS[kind].says(host)} (${detail})`, { remedy, retryForMs: KINDS[kind].retryForMs });
  }

  /** The same failure, with advice from a caller that knows what the host is. */
  withRemedy(remedy: string): NetworkFailure {
    return new NetworkFailure(this.kind, this.host, this.detail, remedy);
  }
}

/** How far a request has come. */
export type Phase = 'queued' | 'connecting' | 'handshake' | 'exchange';

const UNTRUSTED = 'its certificate is not signed by the expected certificate authority';

const PLAIN_WORDS: Readonly<Record<string, string>> = {
  ENOTFOUND: 'no such name',
  EAI_AGAIN: 'no answer from the DNS server',
  ECONNREFUSED: 'connection refused',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'no route to the network',
  ETIMEDOUT: 'timed out',
  ECONNRESET: 'closed by the other side',
  EPIPE: 'closed by the other side',
  EPROTO: 'it did not complete a TLS handshake',
  CERT_HAS_EXPIRED: 'its certificate has expired',
  CERT_SIGNATURE_FAILURE: UNTRUSTED,
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  ERR_TLS_CERT_ALTNAME_INVALID: 'its certificate is for another name',
};

/**
 * Turns a socket's error into a failure. Only the error's code is quoted, since its message can hold parts of the
 * request.
 */
export function networkFailure(error: NodeJS.ErrnoException, host: string, phase: Phase): NetworkFailure {
  const code = error.code ?? error.name;
  return new NetworkFailure(kindOf(error, code, phase), host, PLAIN_WORDS[code] ?? code);
}

function kindOf(error: NodeJS.ErrnoException, code: string, phase: Phase): NetworkFailureKind {
  if (error.syscall === 'getaddrinfo') return 'dns';
  // Under TLS 1.3 a refused client certificate shows only after the handshake, as an alert.
  if (code === 'EPROTO' || /^ERR_(SSL|TLS)_|CERT/.test(code)) return 'tls';
  if (phase === 'queued' || phase === 'connecting') return 'connect';
  return phase === 'handshake' && !['ECONNRESET', 'EPIPE', 'ETIMEDOUT'].includes(code) ? 'tls' : 'reset';
}
