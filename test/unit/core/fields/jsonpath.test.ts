import fc from 'fast-check';
import { checkJsonPath, evaluateJsonPath, locate } from '../../../../core/fields/jsonpath';

const root = {
  metadata: { labels: { 'app.kubernetes.io/name': 'web', 'a-b': '{x}', 1: 'one' } },
  spec: { replicas: 0, paused: false, ports: [{ port: 80 }, { port: 443 }, { port: 8080, name: 'a.b' }] },
  status: { host: 'h', empty: '', none: [], conditions: [{ type: 'Ready', status: 'True' }] },
};

test.each([
  ['{.status.host}', 'h'],
  ['.status.host', 'h'],
  ['status.host', 'h'],
  ['{ $.status.host }', 'h'],
  ['{.spec.replicas} {.spec.paused}', '0 false'],
  ['{.spec.ports[*].port}', '80 443 8080'],
  ['{.spec.ports.*.port}', '80 443 8080'],
  ['{..port}', '80 443 8080'],
  ['{.spec.ports[0:2].port}', '80 443'],
  ['{.spec.ports[-1].port}', '8080'],
  ['{.spec.ports[0,2].port}', '80 8080'],
  ['{.spec.ports[?(@.port>443.5)].port}', '8080'],
  ['{.spec.ports[?(@.name)].port}', '8080'],
  ["{.spec.ports[?(@.name == 'a.b')].port}", '8080'],
  ['{.status.conditions[?(@.type=="Ready")].status}', 'True'],
  ['{.metadata.labels.app\\.kubernetes\\.io/name}', 'web'],
  ["{.metadata.labels['app.kubernetes.io/name']}", 'web'],
  ["{.metadata.labels['app\\.kubernetes\\.io/name']}", 'web'],
  ['{.metadata.labels.a-b}{.metadata.labels.1}', '{x}one'],
  ['https://{.status.host}:{.spec.ports[1].port}{"}\\n"}', 'https://h:443}\n'],
  ['{.status.conditions}', '[{"status":"True","type":"Ready"}]'],
  ['https://{.status.missing}', undefined],
  ['{.status.empty}', undefined],
  ['{.status.none}', undefined],
  ['{.status.none[0].ip}', undefined],
  ['{.status.constructor}', undefined],
  ['{.spec.ports.length}', undefined],
])('%s', (expression, printed) => expect(evaluateJsonPath(expression, root)).toBe(printed));

test.each(['', '{}', '{.a', '{.a[}', '{.a[?(@.b="c")]}', '{.a[(@.length-1)]}', '{range .a[*]}{.b}{end}', '{"a"}'])(
  'refuses %j',
  (expression) => expect(() => checkJsonPath(expression)).toThrow(/is not valid/),
);

test.each([
  ...['spec.replicas', '.spec.replicas', '{.spec.replicas}', '/spec/replicas'].map((p) => [p, [['spec', 'replicas']]]),
  ['spec.ports[*].port', [0, 1, 2].map((index) => ['spec', 'ports', index, 'port'])],
  ['spec.ports[?(@.port==443)]', [['spec', 'ports', 1]]],
  ['spec.ports[-1]', [['spec', 'ports', 2]]],
  ['/spec/ports/1/port', [['spec', 'ports', 1, 'port']]],
  ['/metadata/labels/app.kubernetes.io~1name', [['metadata', 'labels', 'app.kubernetes.io/name']]],
  ['/spec/missing/deeper', []],
  ['spec.missing', []],
])('locates %s', (path, found) => expect(locate([path], root)).toEqual(found));

test('a field path is not a template', () => expect(() => locate(['{.a}-{.b}'], root)).toThrow(/one field/));

describe('limits', () => {
  const stars = (count) => `[${Array(count).fill('*')}]`;
  const small = { metadata: { name: 'a', labels: { a: '1', b: '2' } }, data: { a: 'a'.repeat(50) } };
  const wide = { items: Array.from({ length: 2000 }, (_, n) => ({ name: `n${n}`, n })) };

  test.each([
    [`{${stars(200)}${stars(200)}${stars(2000)}}`, small, /longer than the limit of 1000/],
    [`{${stars(150)}${stars(150)}${stars(150)}}`, small, /matches too much: the limit/],
    ['{.items[?($.items[?($.items[*].absent)])]}', wide, /matches too much: the limit/],
    [`{.data${stars(400)}}`, { data: { a: 'a'.repeat(1e6) } }, /matches too much: the limit/],
    ...['match(@, "(a+)+b")', 'search(@, "a")', 'length(@) > 1', 'count(@.*) > 1'].map((call) => [
      `{.data[?(${call})]}`,
      small,
      /have no functions/,
    ]),
  ])('path %# is refused', (path, root, message) => expect(() => evaluateJsonPath(path, root)).toThrow(message));

  test('a search of a whole large or deep object is within them', () => {
    expect(evaluateJsonPath('{..name}', wide).split(' ')).toHaveLength(2000);
    expect(evaluateJsonPath('{.items[?(@.name==$.items[7].name)].n}', wide)).toBe('7');
    const deep = Array.from({ length: 100 }).reduce((inner) => ({ inner }), { name: 'last' });
    expect(evaluateJsonPath('{..name}', deep)).toBe('last');
  });
});

test('a path of plain names means the same as one with brackets', () => {
  const name = fc.constantFrom('a', 'b', 'length', 'constructor');
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, false, '', 'text'),
      fc.array(tie('node'), { maxLength: 2 }),
      fc.dictionary(name, tie('node'), { minKeys: 2, noNullPrototype: true }),
    ),
  }));
  const agree = (names, object) => {
    const read = (path) => [evaluateJsonPath(path, object), locate([path], object)];
    expect(read(`.${names.join('.')}`)).toEqual(read(names.map((one) => `['${one}']`).join('')));
  };
  fc.assert(fc.property(fc.array(name, { minLength: 1, maxLength: 3 }), node, agree), { seed: 1, numRuns: 500 });
});

test('the paths of one entry share the limit on reads in all', () => {
  const object = { list: Array.from({ length: 500 }, () => ({ a: 1 })) };
  expect(locate(Array(20).fill('..a'), object)).toHaveLength(10_000);
  expect(() => locate(Array(1000).fill('..a'), object)).toThrow('500,000 in all');
});
