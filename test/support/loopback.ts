import { execFileSync } from 'node:child_process';
import http from 'node:http';
import https from 'node:https';
import type net from 'node:net';
import { buffer } from 'node:stream/consumers';
import { startConnectProxy } from '../../scripts/local/network/connect-proxy';
import { freePorts, listen as listenOnLoopback } from '../../scripts/local/network/loopback';
import { toolPath } from '../../scripts/tools/tools';

/** Small servers for one test each. They are closed, and the environment put back, after it. */
const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export function setEnv(variables: Record<string, string | undefined>) {
  const set = (name, value) => (value === undefined ? delete process.env[name] : (process.env[name] = value));
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    cleanUps.push(() => set(name, before));
    set(name, value);
  }
}

export function selfSigned(names = 'IP:127.0.0.1') {
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -days 1'.split(
    ' ',
  );
  const pem = execFileSync(
    toolPath('openssl'),
    ['req', '-config', '/dev/null', ...options, '-addext', `subjectAltName=${names}`],
    { stdio: 'pipe' },
  );
  const [key, cert] = pem.toString().split(/(?=-----BEGIN CERTIFICATE)/);
  return { key, cert };
}

export async function listen(server: net.Server) {
  const sockets: net.Socket[] = [];
  const { port, stop } = await listenOnLoopback(
    server.on('connection', (socket) => sockets.push(socket.on('error', () => {}))),
  );
  cleanUps.push(stop);
  return { host: `127.0.0.1:${port}`, sockets };
}

export type Received = http.IncomingMessage & { body: string };

export async function serve(
  answer: (request: Received, response: http.ServerResponse) => unknown,
  tls?: https.ServerOptions,
) {
  const requests: Received[] = [];
  const listener = async (incoming, response) => {
    requests.push(Object.assign(incoming, { body: (await buffer(incoming)).toString() }));
    answer(incoming, response);
  };
  const { host, sockets } = await listen(tls ? https.createServer(tls, listener) : http.createServer(listener));
  return { url: `${tls ? 'https' : 'http'}://${host}`, host, requests, sockets };
}

/** An address that was ours a moment ago, and now refuses connections. */
export async function closedPort() {
  return `127.0.0.1:${(await freePorts(1))[0]}`;
}

export async function serveProxy(login?: string) {
  const proxy = await startConnectProxy({ login });
  cleanUps.push(proxy.stop);
  return { ...proxy, host: new URL(proxy.url).host };
}

export type AwsAnswer = { status?: number; error?: string; headers?: object; body?: unknown };

/** Points the SDK at a server that gives scripted answers. */
export async function serveAws(answer: (request: Received) => AwsAnswer) {
  const server = await serve((request, response) => {
    const { error, status = error ? 400 : 200, headers, body = {} } = answer(request);
    response.writeHead(status, { ...headers, ...(error && { 'x-amzn-errortype': error }) });
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  setEnv({
    AWS_ENDPOINT_URL: server.url,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'AKIAFUNCTION',
    AWS_SECRET_ACCESS_KEY: 'function-key',
    AWS_SESSION_TOKEN: 'function/session+token==',
    AWS_PROFILE: undefined,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_LAMBDA_FUNCTION_NAME: 'provider',
    IAM_DELAY_SECONDS: '0',
  });
  return server;
}

/** The key and region that an AWS request was signed with. */
export function signer(request: Received) {
  const [, key, region] = /Credential=(\w+)\/\d+\/([\w-]+)/.exec(request.headers.authorization);
  return `${key} ${region}`;
}
