import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '../../../core/contract/limits';
import { useWorld } from '../../support/world';
import { configMap, entry, scene, service } from '../../support/entries';

const world = useWorld();
let files;
let trusting;
beforeAll(async () => {
  files = await world.fileServer();
  trusting = { function: world.function({ env: files.env }) };
});

const manifest = (name, word) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  word: ${word}\n`;
const checksum = (bytes) => createHash('sha256').update(bytes).digest('hex');

test('every scheme is read, plain or gzip, and as editors save it', async () => {
  const { create, live } = await scene(world, trusting);
  const schemes = {
    s3: (name, bytes) => world.cloud.s3.put('elsewhere', `a folder/${name}`, bytes, 'eu-west-1'),
    https: (name, bytes) => files.put(`/${name}`, bytes),
    data: (_, bytes) => `data:application/yaml;base64,${bytes.toString('base64')}`,
  };
  const encodings = {
    plain: (text) => Buffer.from(text),
    gzip: (text) => gzipSync(text),
    windows: (text) => Buffer.from(`\uFEFF# Saved\n---\n${text}---\n\n`.replaceAll('\n', '\r\n')),
  };
  const entries = Object.entries(schemes).flatMap(([scheme, publish]) =>
    Object.entries(encodings).map(([encoding, encode]) => {
      const name = `${scheme}-${encoding}`;
      const bytes = encode(manifest(name, name));
      return { name, source: publish(name, bytes), sha256: checksum(bytes) };
    }),
  );
  expect(await create(entries)).toSucceed();
  for (const { name } of entries) expect((await live(configMap(name))).data).toEqual({ word: name });
});

test('a wrong checksum, an oversized archive or a page that is no manifest is refused before any write', async () => {
  const { create, live } = await scene(world, trusting);
  const attempt = (body, sha256?) =>
    create([entry(configMap('first')), { name: 'app', source: files.put('/bad', body), sha256 }]);
  const text = manifest('app', 'changed');
  expect(await attempt(text, checksum('other'))).toFailWith(
    'Entry app: ',
    `has the SHA-256 checksum ${checksum(text)}`,
  );
  expect(await attempt(gzipSync(Buffer.alloc(LIMITS.manifestBytes + 1, '#')))).toFailWith(
    'once decompressed, is larger than the limit',
  );
  expect(await attempt('<!DOCTYPE html>\n<html>Sign in</html>')).toFailWith('Entry app: ', 'not a Kubernetes object');
  expect(await attempt('')).toFailWith('Entry app: its source holds no objects');
  expect(await live(configMap('first'))).toBeUndefined();
});

test.each([
  ['with', checksum],
  ['without', () => undefined],
])('rollback and delete need no source, %s a checksum', async (_, sha256Of) => {
  const { create, update, resource, live } = await scene(world, trusting);
  const word = async () => (await live(configMap('app')))?.data.word;
  const version = (name) => {
    const text = manifest('app', name);
    return { name: 'app', source: files.put(`/${name}`, text), sha256: sha256Of(text) };
  };
  expect(await create([version('one')])).toSucceed();
  files.remove('/one');

  const broken = entry(service('broken', { type: 'Wrong' }));
  for (const [more, reverseUpdate] of [
    [[], false],
    [[broken], false],
    [[broken], true],
  ] as const) {
    await update([version('two'), ...more], {}, { cleanup: false });
    expect(await word()).toBe('two');
    files.remove('/two');
    expect(await resource.rollback({ reverseUpdate })).toSucceed();
    expect(await word()).toBe('one');
  }
  expect(await update([{ name: 'app', source: `${files.url}/missing` }])).toFailWith('HTTP 404');
  expect(await resource.rollback()).toSucceed();
  expect(await resource.delete()).toSucceed();
  expect(await word()).toBeUndefined();
});

test('an update downloads again unless a checksum pins the content', async () => {
  const { create, update, live } = await scene(world, trusting);
  const [pinned, floating] = ['pinned', 'floating'].map((name) => ({
    name,
    source: files.put(`/${name}`, manifest(name, 'one')),
  }));
  const entries = [{ ...pinned, sha256: checksum(manifest('pinned', 'one')) }, floating];
  expect(await create(entries)).toSucceed();
  for (const { name } of entries) files.put(`/${name}`, manifest(name, 'two'));
  expect(await update(entries, { Wait: true })).toSucceed();
  expect([(await live(configMap('pinned'))).data, (await live(configMap('floating'))).data]).toEqual([
    { word: 'one' },
    { word: 'two' },
  ]);
});

test("errors and logs show neither a URL's credentials nor its query", async () => {
  const { create } = await scene(world, trusting);
  const signed = (url) => `${url.replace('//', '//user:canary-password@')}?token=canary-token`;
  const failures = [
    [{ source: signed(files.put('/denied', () => ({ status: 403, body: 'canary-token' }))) }, '/denied: '],
    [{ source: signed(files.put('/changed', 'a: b')), sha256: checksum('') }, '/changed has the SHA-256'],
    [{ source: signed(files.put('/broken', 'a: [')) }, 'Cannot read the YAML'],
    [{ source: signed(files.url).replace('https', 'http') }, 'must be an s3://, https:// or data: URL'],
  ];
  for (const [given, reason] of failures) {
    const outcome = await create([{ name: 'app', ...given }]);
    expect(outcome).toFailWith(reason);
    expect(outcome.reason + outcome.logs).not.toContain('canary');
  }
});
