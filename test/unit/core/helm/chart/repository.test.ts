import { createHash } from 'node:crypto';
import tls from 'node:tls';
import { lookUp } from '../../../../../core/helm/chart/repository';
import { excerptOf } from '../../../../../core/helm/chart/repository-index';
import { Deadline } from '../../../../../core/net/deadline';
import { selfSigned, serve, serveAws } from '../../../../support/loopback';

const entry = (name, version, url = `${name}-${version}.tgz`, more = '') =>
  `  - name: ${name}\n    urls:\n    - ${url}\n    version: ${version}\n${more}`;
const indexOf = (...lists) => `apiVersion: v1\nentries:\n${lists.join('')}generated: "2026-01-01T00:00:00Z"\n`;
const shop = (...entries) => `  shop:\n${entries.join('')}`;
const other = (name) => `  ${name}:\n${entry(name, '9.0.0')}`;

describe('one chart is cut out of an index', () => {
  const two = [entry('shop', '2.0.0'), entry('shop', '1.0.0')];
  const description = '    description: |\n      é\n\n      shop:\n \n# a comment\n  # another\n';
  const versionsIn = (index) => excerptOf(Buffer.from(index), 'shop')?.versions.map(({ version }) => version);

  test.each([
    ['between charts with similar names', indexOf(other('my-shop'), shop(...two), other('shop-2'))],
    ['as the last', indexOf(other('a'), shop(...two))],
    ['at the very end', `entries:\n${shop(...two).trimEnd()}`],
    ['with blank lines and comments', indexOf(shop(two[0], description, two[1]), other('z'))],
    ['with its list indented', indexOf(shop(two.join('').replace(/^ /gm, '   ')), other('z'))],
  ])('%s', (_, index) => expect(versionsIn(index)).toEqual(['2.0.0', '1.0.0']));

  test.each([
    ['that lacks it', indexOf(other('a'))],
    ['in JSON', JSON.stringify({ entries: { shop: [{ name: 'shop', version: '1.0.0' }] } }, null, 2)],
    ['with carriage returns', indexOf(shop(...two)).replaceAll('\n', '\r\n')],
    ['whose anchors are elsewhere', indexOf(shop(two[0], '    keywords: *shared\n'))],
    ['where the name is that of something else', `serverInfo:\n  shop:\n  - a\n${indexOf(shop(...two))}`],
  ])('but not out of one %s', (_, index) => expect(versionsIn(index)).toBeUndefined());
});

describe('looking a chart up', () => {
  const identity = selfSigned();
  const LOGIN = `Basic ${btoa('ci:secret')}`;
  const site = (index?: string) =>
    serve(({ url }, response) => response.end(url.includes('index.yaml') ? index : 'archive'), identity);
  const find = (url, version = '1.0.0') =>
    lookUp({ url, username: 'ci', password: 'secret' }, { chart: 'shop', version }, Deadline.after(4000));
  const seenBy = ({ requests }) => requests.map(({ url, headers }) => [url, headers.authorization]);

  beforeAll(() => {
    const create = tls.createSecureContext;
    jest.spyOn(tls, 'createSecureContext').mockImplementation((options) => create({ ...options, ca: identity.cert }));
  });
  afterAll(() => jest.restoreAllMocks());

  test.each([
    ['/stable', 'files/a.tgz', '/stable/index.yaml', '/stable/files/a.tgz'],
    ['/stable/', '../a.tgz?own', '/stable/index.yaml', '/a.tgz'],
    ['/a%2Fb?sig=1', '/a.tgz', '/a%2Fb/index.yaml?sig=1', '/a.tgz?sig=1'],
  ])('in %s, where it is %s', async (path, reference, ...paths) => {
    const digest = `    digest: ${createHash('sha256').update('archive').digest('hex')}\n`;
    const server = await site(indexOf(shop(entry('shop', '1.0.0-rc.1'), entry('shop', '1.0.0', reference, digest))));
    expect(String((await find(server.url + path)).archive)).toBe('archive');
    expect(seenBy(server)).toEqual(paths.map((one) => [one, LOGIN]));
    expect(server.sockets).toHaveLength(1);
  });

  test("another origin gets neither the repository's login nor its query", async () => {
    const files = await site();
    const server = await site(indexOf(shop(entry('shop', '1.0.0', `${files.url}/a.tgz`))));
    expect(String((await find(`${server.url}?sig=1`)).archive)).toBe('archive');
    expect(seenBy(files)).toEqual([['/a.tgz', undefined]]);
  });

  test.each([
    ['a range', '^1.0.0', [entry('shop', '1.0.0')]],
    ['a version that is spelt otherwise', '1.0.0', [entry('shop', 'v1.0.0')]],
    ['a version that is there twice', '1.0.0', [entry('shop', '1.0.0'), entry('shop', '1.0.0', 'b.tgz')]],
    ['an archive that is not the listed one', '1.0.0', [entry('shop', '1.0.0', 'a.tgz', '    digest: abc\n')]],
    ['an entry in a registry', '1.0.0', [entry('shop', '1.0.0', 'oci://registry.invalid/shop:1.0.0')]],
    ['an entry in S3', '1.0.0', [entry('shop', '1.0.0', 's3://bucket/a.tgz')]],
  ])('Helm is given the chart alone for %s', async (_, version, entries) => {
    const aws = await serveAws(() => ({ body: 'archive' }));
    const server = await site(indexOf(other('a'), shop(...entries), other('z')));
    expect(await find(server.url, version)).toEqual({ index: `apiVersion: v1\nentries:\n${shop(...entries)}` });
    expect(aws.requests).toEqual([]);
  });

  test('a fault is left to Helm at once', async () => {
    const server = await serve((_, response) => response.writeHead(503).end(), identity);
    expect(await find(server.url)).toEqual({});
    expect(server.requests).toHaveLength(1);
  });
});
