import { gzipSync } from 'node:zlib';
import { desiredObjects } from '../../../../../core/engine/apply/desired';
import { readValues } from '../../../../../core/engine/write/render';
import { desiredRelease } from '../../../../../core/helm/desired';
import { Deadline } from '../../../../../core/net/deadline';
import { substitute } from '../../../../../core/secrets/placeholders';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const configMap = (name, more) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c${name}}\n${more}`;
/** 10 to the power of `levels` copies of the seed. */
const multiplied = (seed, levels) =>
  [`x0: &x0 ${seed}`, ...times(levels, (n) => `x${n + 1}: &x${n + 1} [${Array(10).fill(`*x${n}`)}]`)].join('\n');
const gzipped = (text) => ({ source: `data:application/gzip;base64,${gzipSync(text).toString('base64')}` });
const itemsOf = async (entries, more = {}, wereApplied?) =>
  desiredObjects({ Objects: entries.map((entry, n) => ({ name: `e${n}`, ...entry })), ...more }).items(
    new Map(),
    Deadline.after(60_000),
    wereApplied,
  );
const P = 'p'.repeat(40_000);

describe('one budget bounds the whole event', () => {
  test.each([
    [
      'aliases in many entries',
      () => times(100, (n) => ({ content: configMap(n, multiplied('a'.repeat(1000), 4)) })),
      /^Entry e5: With its aliases expanded, .* limit of 64 MiB/,
    ],
    [
      'a parameter that aliases multiply',
      () => [{ content: configMap(0, multiplied('"a{{parameter:P}}"', 4)) }],
      /With parameter P filled in, .* limit of 64 MiB/,
    ],
    [
      'a parameter in many mappings',
      () =>
        times(30, (n) => ({
          content: { apiVersion: 'v1', kind: 'A', metadata: { name: `a${n}` }, a: '{{parameter:P|url}}'.repeat(70) },
        })),
      /With parameter P filled in/,
    ],
    ['many archives', () => Array(3).fill(gzipped(`${configMap(0, '#')}${' '.repeat(23e6)}`)), /^Entry e2: .* 64 MiB/],
    ['dense JSON', () => [gzipped(`[${'{},'.repeat(1.3e6)}{}]`)], /limit of 2,500,000 values/],
    ['dense YAML', () => [gzipped(`a: [${'a,'.repeat(1.3e6)}]`)], /limit of 1,200,000 keys/],
    ['short lines', () => [gzipped(`a: |\n${' a\n'.repeat(1.3e6)}`)], /limit of 1,200,000 lines/],
    ['escapes', () => [gzipped(`a: "${'\\n'.repeat(1.3e6)}"`)], /limit of 1,200,000 lines and escapes/],
    ['one large object', () => [gzipped(configMap(0, `a: ${'a'.repeat(4e6)}`))], /ConfigMap c0 .* limit of 3 MiB/],
    ['empty documents', () => [gzipped('---\n'.repeat(1e6))], /limit of 50,000 documents/],
    ['empty objects', () => [gzipped('{}'.repeat(1e6))], /limit of 50,000 documents/],
  ])('%s', (_, entries, message) => expect(itemsOf(entries(), { Parameters: { P } })).rejects.toThrow(message));

  test('aliases in many layers of values', () => {
    const Values = Array(100).fill(multiplied('a'.repeat(1000), 4));
    expect(() => desiredRelease({ Name: 'a', Chart: 'data:,', Values })).toThrow(/^Values\[5\]: With its aliases/);
  });

  test('a secret in many objects, before any is written', async () => {
    const items = await itemsOf(times(200, (n) => ({ content: configMap(n, multiplied('"{{secret:S}}"', 1)) })));
    const session = {
      client: { each: (all, work) => Promise.all(all.map(work)) },
      options: { readSecret: async () => P, redactor: { add() {} } },
    };
    await expect(readValues(session, { items, secrets: { S: {} }, outputs: {} })).rejects.toThrow(/limit of 64 MiB/);
  });

  test('an output in one object', () => {
    expect(() => substitute(Array(100).fill('{{output:O}}'), () => P)).toThrow(/With output O .* limit of 3 MiB/);
  });
});

test('a near placeholder is refused, unless a rollback brings it back', async () => {
  const Secrets = { P: { SecretId: 'p' } };
  const entries = [{ content: configMap(0, 'data: {a: "{{ secret:P }}"}') }];
  await expect(itemsOf(entries, { Secrets })).rejects.toThrow(/^Entry e0: ConfigMap c0: data.a has a malformed/);
  expect(await itemsOf(entries, { Secrets }, true)).toHaveLength(1);

  const release = desiredRelease({ Name: 'a', Chart: 'data:,', Secrets, Values: { a: '{{secret:P|yaml}}' } });
  await expect(release.items()).rejects.toThrow(/^Values.a has a malformed placeholder of secret P/);
  expect(await release.items(undefined, undefined, true)).toHaveLength(1);
});

test('text that a value has broken points to Parameters, which keeps it whole', () => {
  const titled = (title, Parameters = {}) => {
    const content = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {title: '${title}'}}`;
    return desiredObjects({ Objects: [{ name: 'c', content }], Parameters });
  };
  expect(() => titled("O'Neil")).toThrow(/Cannot read the YAML.*'\{\{parameter:Name\}\}'/);
  expect(titled('{{parameter:Title}}', { Title: "O'Neil" }).inline).toHaveLength(1);
});
