import { parseManifest } from '../../../../core/objects/parse';

const named = (name, kind = 'ConfigMap') => ({ apiVersion: 'v1', kind, metadata: { name } });

test('flattens nested lists, and gives the items of a typed list its kind', () => {
  const typed = { apiVersion: 'v1', kind: 'SecretList', items: [{ metadata: { name: 'b' } }] };
  const list = { kind: 'List', items: [named('a'), typed, { kind: 'List', items: null }] };
  expect(parseManifest(JSON.stringify(list))).toEqual([named('a'), named('b', 'Secret')]);
});

test('a custom kind may end in List', () => {
  expect(parseManifest(named('a', 'AllowList'))).toEqual([named('a', 'AllowList')]);
});

test('drops an empty namespace, and leaves its input alone', () => {
  const content = { ...named('a'), metadata: { name: 'system:Node', namespace: '' } };
  expect(parseManifest(content)).toEqual([named('system:Node')]);
  expect(content.metadata.namespace).toBe('');
});

test.each([
  ['settings.yaml', /is a single value, not a Kubernetes object/],
  ['- a', /is a list/],
  [`${JSON.stringify(named('a'))}\n---\nkind: Pod`, /Document 2 has no apiVersion/],
  [{ apiVersion: 'v1', kind: 'List', items: [{ metadata: { name: 'a' } }] }, /items\[0\] has no kind/],
  [{ kind: 'List', items: 'a' }, /items must be a list/],
  [{ ...named('a'), apiVersion: '../v1' }, /apiVersion must be/],
  [named('a', 'Config Map'), /kind must be one word/],
  [{ ...named('a'), metadata: 'a' }, /has no metadata.name/],
  [{ ...named('a'), metadata: { generateName: 'a-' } }, /could not be found again/],
  [named(12), /metadata.name must be text/],
  ...['.', '..', 'a/b', 'a%2Fb'].map((name) => [named(name), /metadata.name may not be/]),
  [{ ...named('a'), metadata: { name: 'a', namespace: '..' } }, /metadata.namespace may not be/],
  [{ ...named('a'), data: JSON.parse('['.repeat(200) + ']'.repeat(200)) }, /nesting is deeper/],
])('refuses case %#', (content, message) => expect(() => parseManifest(content)).toThrow(message));

const head = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n';
test.each([
  ['a lost separator', head + head, /repeats apiVersion at line 4/],
  ['a second metadata', `${head}metadata: { name: b }`, /repeats metadata at line 4/],
  ['JSON', '{"apiVersion":"v1","kind":"Secret","kind":"ConfigMap","metadata":{"name":"a"}}', /repeats kind/],
  ['a lost dash in a List', `kind: List\nitems:\n- ${(head + head).replaceAll('\n', '\n  ')}`, /repeats apiVersion/],
])('refuses a document that would hide an object: %s', (_, text, message) => {
  expect(() => parseManifest(text)).toThrow(message);
});

test('a key may override a merged one, and repeat where it names no object', () => {
  const text = `x: &base { kind: Secret }\n<<: *base\n${head}data: { kind: a, kind: b }`;
  expect(parseManifest(text)).toMatchObject([{ kind: 'ConfigMap', data: { kind: 'b' } }]);
});
