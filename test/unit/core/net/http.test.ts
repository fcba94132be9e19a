import dns from 'node:dns';
import net from 'node:net';
import { gzipSync } from 'node:zlib';
import { Deadline, OutOfTime } from '../../../../core/net/deadline';
import { createAgent, NetworkFailure, send } from '../../../../core/net/http';
import { closedPort, listen, selfSigned, serve, serveProxy, setEnv } from '../../../support/loopback';

const identity = selfSigned();
const trusting = { tls: { ca: identity.cert } };
const ok = (_, response) => response.end('ok');
const get = (url, more = {}) => send({ url, deadline: Deadline.after(4000), ...more });
const getWith = async (url, options) => get(url, { agent: await createAgent(url, options) });

beforeEach(() => setEnv({ https_proxy: undefined, HTTPS_PROXY: undefined, no_proxy: undefined, NO_PROXY: undefined }));
afterEach(() => jest.restoreAllMocks());

describe('requests', () => {
  test.each([
    ['/a%3Ab%7Cc/../d//e?x=%2f&y=\'|"', '/a%3Ab%7Cc/../d//e?x=%2f&y=\'|"'],
    ['', '/'],
    ['?a=1#b', '/?a=1'],
  ])('the path %j is sent as written', async (path, sent) => {
    const server = await serve(ok);
    await get(server.url + path);
    expect(server.requests[0].url).toBe(sent);
  });

  test('the length counts bytes, and an empty content type stays empty', async () => {
    const server = await serve(ok);
    await get(server.url, { method: 'PUT', body: 'é✓', headers: { 'content-type': '' } });
    expect(server.requests[0]).toMatchObject({ body: 'é✓', headers: { 'content-length': '5', 'content-type': '' } });
  });

  test('gzip is undone unless raw, and the size limit holds on both sides of it', async () => {
    const packed = gzipSync('x'.repeat(5000));
    const { url } = await serve((_, response) => response.setHeader('content-encoding', 'gzip').end(packed));
    expect((await get(url, { maxBytes: 5000 })).body).toHaveLength(5000);
    expect((await get(url, { raw: true })).body).toEqual(packed);
    await expect(get(url, { maxBytes: 4999 })).rejects.toThrow('once decompressed, is larger than the limit of 4999');
    await expect(get(url, { maxBytes: 10, raw: true })).rejects.toThrow('is larger than the limit of 10');
  });

  test('requests at once each get a connection, which later ones use again', async () => {
    const server = await serve(ok, identity);
    const agent = await createAgent(server.url, trusting);
    for (let round = 0; round < 3; round++) await Promise.all([1, 2, 3].map(() => get(server.url, { agent })));
    expect([server.requests.length, server.sockets.length]).toEqual([9, 3]);
  });

  test('a header that cannot be sent is not echoed', async () => {
    const { url } = await serve(ok);
    const error = await get(url, { headers: { authorization: 'canary\nx' } }).catch((thrown) => thrown);
    expect(error.message).toContain('cannot be sent');
    expect(error.message).not.toContain('canary');
  });
});

describe('failures', () => {
  async function expectFailure(attempt, kind, message, retryForMs) {
    const error = await attempt.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(NetworkFailure);
    expect([error.kind, error.message, error.details.retryForMs]).toEqual([kind, message, retryForMs]);
  }

  test('an unknown name', async () => {
    const notFound = Object.assign(new Error(), { code: 'ENOTFOUND', syscall: 'getaddrinfo' });
    jest.spyOn(dns, 'lookup').mockImplementation(((_name, _options, done) => setImmediate(done, notFound)) as never);
    await expectFailure(
      get('https://api.invalid/secret'),
      'dns',
      'DNS could not resolve api.invalid (no such name)',
      30_000,
    );
  });

  test('a closed port', async () => {
    const host = await closedPort();
    await expectFailure(
      get(`https://${host}/secret`),
      'connect',
      `Could not connect to ${host} (connection refused)`,
      30_000,
    );
  });

  test('a connection still not made at the timeout, or at the deadline', async () => {
    const { host } = await listen(net.createServer());
    const message = `Could not connect to ${host} (the TLS handshake timed out)`;
    await expectFailure(get(`https://${host}`, { timeoutMs: 200 }), 'connect', message, 30_000);
    await expectFailure(get(`https://${host}`, { deadline: Deadline.after(600) }), 'connect', message, 30_000);
  });

  test('certificates are never retried', async () => {
    const { url, host } = await serve(ok, identity);
    const untrusted = `TLS with ${host} failed (its certificate is not signed by the expected certificate authority)`;
    await expectFailure(getWith(url, { tls: { ca: selfSigned().cert } }), 'tls', untrusted, 0);
    const misnamed = getWith(url, { tls: { ca: identity.cert, servername: 'other' } });
    await expectFailure(misnamed, 'tls', `TLS with ${host} failed (its certificate is for another name)`, 0);
    expect((await getWith(url, { tls: { rejectUnauthorized: false } })).status).toBe(200);
  });

  test('a server without TLS', async () => {
    const { host } = await serve(ok);
    await expect(get(`https://${host}`)).rejects.toMatchObject({ kind: 'tls' });
  });

  test('a key that does not fit its certificate', async () => {
    const tls = { cert: identity.cert, key: selfSigned().key };
    await expect(createAgent('https://127.0.0.1', { tls })).rejects.toThrow('certificate or its key cannot be used');
  });

  test.each([
    ['before the answer', (_, response) => response.destroy()],
    ['within the body', (_, response) => response.write('half', () => response.destroy())],
  ])('a connection closed %s', async (_, answer) => {
    const { url, host } = await serve(answer);
    await expectFailure(get(url), 'reset', `The connection to ${host} broke (closed by the other side)`, Infinity);
  });

  test('silence is a timeout, or OutOfTime at the deadline', async () => {
    const { url, host } = await serve(() => {});
    await expectFailure(
      get(url, { timeoutMs: 300 }),
      'timeout',
      `${host} stopped answering (silent for 0.3s)`,
      Infinity,
    );
    await expect(get(url, { deadline: Deadline.after(300) })).rejects.toBeInstanceOf(OutOfTime);
  });
});

describe('proxies', () => {
  test('HTTPS_PROXY gets its own credentials, and one tunnel serves many requests', async () => {
    const [server, proxy] = [await serve(ok, identity), await serveProxy('me:p@ss')];
    setEnv({ HTTPS_PROXY: `http://me:p%40ss@${proxy.host}` });
    const agent = await createAgent(server.url, trusting);
    for (let n = 0; n < 3; n++) await get(server.url, { agent });
    expect(proxy.targets).toEqual([server.host]);
    expect(server.requests.map(({ headers }) => headers.host)).toEqual(Array(3).fill(server.host));
  });

  test('a bare host:port is an http proxy; NO_PROXY bypasses it, but not an explicit one', async () => {
    const [server, proxy] = [await serve(ok, identity), await serveProxy()];
    setEnv({ HTTPS_PROXY: proxy.host });
    await getWith(server.url, trusting);
    setEnv({ NO_PROXY: '127.0.0.1' });
    await getWith(server.url, trusting);
    expect(proxy.targets).toHaveLength(1);
    await getWith(server.url, { ...trusting, proxyUrl: proxy.url });
    expect(proxy.targets).toHaveLength(2);
  });

  test('the authority, server name and client certificate all apply inside the tunnel', async () => {
    const [named, client] = [selfSigned('DNS:kubernetes'), selfSigned()];
    const { url } = await serve(ok, { ...named, ca: client.cert, requestCert: true });
    const { url: proxyUrl } = await serveProxy();
    const tls = { ...client, ca: named.cert, servername: 'kubernetes' };
    expect((await getWith(url, { tls, proxyUrl })).status).toBe(200);
    for (const wrong of [{ ca: identity.cert }, { servername: undefined }, { cert: undefined, key: undefined }]) {
      await expect(getWith(url, { tls: { ...tls, ...wrong }, proxyUrl })).rejects.toMatchObject({ kind: 'tls' });
    }
  });

  test('a proxy that refuses, is down or is silent is named, without its password', async () => {
    const url = `https://${await closedPort()}`;
    const [refusing, down, silent] = [
      await serveProxy('me:other'),
      await closedPort(),
      await listen(net.createServer()),
    ];
    await expect(getWith(url, { proxyUrl: `http://me:secret@${refusing.host}` })).rejects.toThrow(
      `(the proxy ${refusing.host} answered HTTP 407)`,
    );
    await expect(getWith(url, { proxyUrl: `http://${down}` })).rejects.toThrow(
      `Could not connect to the proxy ${down}`,
    );
    const agent = await createAgent(url, { proxyUrl: `http://${silent.host}` });
    await expect(get(url, { agent, timeoutMs: 200 })).rejects.toThrow(`through the proxy ${silent.host} (timed out)`);
    await expect(createAgent(url, { proxyUrl: `socks5://${down}` })).rejects.toThrow('The proxy address is not');
  });
});
