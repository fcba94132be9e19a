import type { AgentOptions, ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { NetworkFailure, networkFailure } from './network-failure';

type Target = Parameters<HttpsProxyAgent<string>['connect']>[1];

/** Connections through an HTTP proxy. The library's own TLS options are for the proxy, not for the host behind it. */
export class Tunnel extends HttpsProxyAgent<string> {
  constructor(
    proxy: URL,
    pool: AgentOptions,
    private readonly secure: ConnectionOptions | undefined,
    private readonly timeoutMs: number,
  ) {
    super(proxy, pool);
  }

  override async connect(request: ClientRequest, target: Target): Promise<Socket> {
    const proxy = `the proxy ${this.proxy.host}`;
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), this.timeoutMs).unref();
    let status = 0;
    request.once('proxyConnect', (answer: { statusCode: number }) => (status = answer.statusCode));
    request.emit('tunnel', `${target.host}:${target.port} through ${proxy}`);
    this.connectOpts = { ...this.connectOpts, signal: giveUp.signal } as typeof this.connectOpts;
    const socket = await super
      .connect(request, { ...target, ...this.secure } as Target)
      .catch((error: Error) => Promise.reject(networkFailure(error, proxy, 'connecting')))
      .finally(() => clearTimeout(timer));
    // Throw here, or the library replays the proxy's refusal as if it were the host's answer.
    if (status !== 200) throw new NetworkFailure('connect', `${target.host}`, `${proxy} answered HTTP ${status}`);
    return socket;
  }
}
