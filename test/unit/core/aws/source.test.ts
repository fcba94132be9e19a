import { createHash } from 'node:crypto';
import tls from 'node:tls';
import { gzipSync } from 'node:zlib';
import { describeUrl, download } from '../../../../core/aws/download';
import { readSource } from '../../../../core/aws/source';
import { LIMITS } from '../../../../core/contract/limits';
import { Deadline } from '../../../../core/net/deadline';
import { selfSigned, serve, serveAws, signer } from '../../../support/loopback';

const identity = selfSigned();
const read = (url, sha256?) => readSource(url, sha256, Deadline.after(4000));
const dataUrl = (bytes) => `data:;base64,${Buffer.from(bytes).toString('base64')}`;
const sum = (bytes) => createHash('sha256').update(bytes).digest('hex');

beforeAll(() => {
  const create = tls.createSecureContext;
  jest.spyOn(tls, 'createSecureContext').mockImplementation((options) => create({ ...options, ca: identity.cert }));
});
afterAll(() => jest.restoreAllMocks());

describe('content', () => {
  test.each([
    ['base64', dataUrl('a: é')],
    ['wrapped base64', 'data:text/yaml;BASE64,YTog\r\nw6k%3D\n'],
    ['escapes', 'data:,a:%20%C3%A9'],
    ['plain text', 'data:,a: é'],
    ['a byte order mark', dataUrl('\ufeffa: é')],
    ['UTF-16 LE', dataUrl(Buffer.from('\ufeffa: é', 'utf16le'))],
    ['UTF-16 BE', dataUrl(Buffer.from('\ufeffa: é', 'utf16le').swap16())],
    ['gzip', dataUrl(gzipSync('a: é'))],
  ])('%s', async (_, url) => expect(await read(url)).toBe('a: é'));

  test('line breaks and comments in a data: URL are content', async () => {
    expect(await read('data:,a: 1\nb: 2 # two\nc: 3')).toBe('a: 1\nb: 2 # two\nc: 3');
  });

  test('either checksum is accepted, and a wrong one shows the right one', async () => {
    const packed = gzipSync('a: 1');
    expect(await read(dataUrl(packed), sum(packed))).toBe('a: 1');
    expect(await read(dataUrl(packed), sum('a: 1').toUpperCase())).toBe('a: 1');
    await expect(read(dataUrl(packed), sum('other'))).rejects.toThrow(`has the SHA-256 checksum ${sum(packed)}`);
  });

  test.each([
    ['is larger than the limit', dataUrl(gzipSync(Buffer.alloc(LIMITS.manifestBytes + 1)))],
    ['is damaged gzip', dataUrl(gzipSync('a: 1').subarray(0, 14))],
    ['is not UTF-8 text', dataUrl(Buffer.from('a: é', 'latin1'))],
    ['is not valid base64', 'data:;base64,a: 1'],
    ['has no comma', 'data:abc'],
    ['is not a valid s3://, https:// or data: URL', 'http://127.0.0.1/a'],
    ['is not a valid s3://, https:// or data: URL', './local.yaml'],
    ['names no object', 's3://bucket'],
  ])('refuses what %s', (message, url) => expect(read(url)).rejects.toThrow(message));
});

test.each([
  ['https://me:canary@host.example:8443/a.yaml?canary#canary', 'https://host.example:8443/a.yaml'],
  ['https://me:12/canary@host.example/a', 'https: URL'],
  ['https://me:can/ary@host.example/a', 'The address'],
  ['https://host.example/chart@1.2/a', 'https://host.example/chart@1.2/a'],
  ['s3://bucket/key?canary', 's3://bucket/key'],
  ['data:,canary', 'data: URL'],
])('%s is shown as %s', (url, shown) => expect(describeUrl(url)).toBe(shown));

describe('https', () => {
  const redirect = (response, location) => response.writeHead(302, { location }).end();

  test('credentials and headers follow a redirect only within their origin', async () => {
    const store = await serve((_, response) => response.end('a: 1'), identity);
    const front = await serve(
      ({ url }, response) => redirect(response, url === '/b' ? `${store.url}/c?sig=1` : '/b'),
      identity,
    );
    const options = { deadline: Deadline.after(4000), maxBytes: 10, headers: { 'x-key': 'k' } };
    expect(String(await download(`https://me:p%40ss@${front.host}/a`, options))).toBe('a: 1');
    expect(
      [...front.requests, ...store.requests].map(({ url, headers }) => [url, headers.authorization, headers['x-key']]),
    ).toEqual([
      ['/a', `Basic ${btoa('me:p@ss')}`, 'k'],
      ['/b', `Basic ${btoa('me:p@ss')}`, 'k'],
      ['/c?sig=1', undefined, undefined],
    ]);
  });

  test('a redirect to http, or without end, is refused', async () => {
    const plain = await serve((_, response) => response.end());
    const server = await serve(({ url }, response) => redirect(response, url === '/loop' ? url : plain.url), identity);
    await expect(read(`${server.url}/down`)).rejects.toThrow('redirects to an address that is not https://');
    await expect(read(`${server.url}/loop`)).rejects.toThrow('redirects more than 10 times');
  });

  test('passing faults are retried, and the checksum sees a content encoding as stored', async () => {
    const packed = gzipSync('a: 1');
    const answers = [
      (response) => response.destroy(),
      (response) => response.writeHead(503).end(),
      (response) => response.setHeader('content-encoding', 'gzip').end(packed),
    ];
    const { url } = await serve((_, response) => answers.shift()(response), identity);
    expect(await read(url, sum(packed))).toBe('a: 1');
  });

  test('a refusal is final and hides the query', async () => {
    const { url, host, requests } = await serve((_, response) => response.writeHead(404).end(), identity);
    await expect(read(`${url}/a?canary`)).rejects.toThrow(`${url}/a: ${host} answered HTTP 404. Check the address.`);
    expect(requests).toHaveLength(1);
  });
});

describe('s3', () => {
  const s3Error = (status, code) => ({ status, body: `<Error><Code>${code}</Code><Message>No</Message></Error>` });

  test("finds the bucket's region, and takes the key as written", async () => {
    const moved = { ...s3Error(301, 'PermanentRedirect'), headers: { 'x-amz-bucket-region': 'eu-west-1' } };
    const aws = await serveAws((request) =>
      signer(request).endsWith('eu-west-1') ? { body: gzipSync('a: 1') } : moved,
    );
    expect(await read('s3://bucket/a b/50%+é.gz')).toBe('a: 1');
    expect(aws.requests[1].url).toMatch(/^\/bucket\/a%20b\/50%25%2B%C3%A9\.gz\?/);
  });

  test('errors name the object', async () => {
    const answers = [s3Error(403, 'AccessDenied'), s3Error(404, 'NoSuchKey'), { body: 'eleven long' }];
    await serveAws(() => answers.shift());
    await expect(read('s3://bucket/a')).rejects.toThrow('Check that the object exists, and allow s3:GetObject');
    await expect(read('s3://bucket/a')).rejects.toThrow('s3:GetObject on s3://bucket/a failed: NoSuchKey');
    await expect(download('s3://bucket/a', { deadline: Deadline.after(4000), maxBytes: 10 })).rejects.toThrow(
      'larger than',
    );
  });
});
