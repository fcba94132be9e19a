import { checkJsonPath, evaluateJsonPath, locate } from '../../../../core/objects/jsonpath';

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
])('locates %s', (path, found) => expect(locate(path, root)).toEqual(found));

test('a field path is not a template', () => expect(() => locate('{.a}-{.b}', root)).toThrow(/one field/));
