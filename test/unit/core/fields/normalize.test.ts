import { normalize } from '../../../../core/fields/normalize';

const object = (apiVersion, kind, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', ...metadata },
  ...rest,
});
const podSpec = (spec) => normalize(object('v1', 'Pod', { spec: { containers: [], ...spec } })).spec;
const container = (fields) => podSpec({ containers: [fields] }).containers[0];
const env = (...pairs) => pairs.map((pair) => ({ name: pair.split('=')[0], value: pair.split('=')[1] }));

test('a saved object loses what its server wrote, and the input is left alone', () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}', kept: 'x' };
  const metadata = { uid: 'u', resourceVersion: '1', managedFields: [], generation: 2, annotations };
  const saved = object('example.com/v1', 'Widget', { status: { a: 1 } }, metadata);
  const before = JSON.stringify(saved);
  expect(normalize(saved)).toEqual(object('example.com/v1', 'Widget', {}, { annotations: { kept: 'x' } }));
  expect(JSON.stringify(saved)).toBe(before);
});

test('a custom kind keeps its status, nulls and repeats', () => {
  const spec = { a: null, containers: [{ env: env('A=1', 'A=2') }] };
  const widget = object('example.com/v1', 'Widget', { spec, status: { a: 1 } });
  expect(normalize(widget)).toEqual(widget);
});

test('a built-in kind loses its status', () => {
  expect(normalize(object('v1', 'Service', { status: {} }))).toEqual(object('v1', 'Service', {}));
});

test('stringData becomes data, and wins', () => {
  const secret = object('v1', 'Secret', { data: { a: 'eA==', b: 'eA==' }, stringData: { b: 'é', c: null } });
  expect(normalize(secret)).toEqual(object('v1', 'Secret', { data: { a: 'eA==', b: 'w6k=', c: '' } }));
  expect(() => normalize(object('v1', 'Secret', { stringData: { pin: 1234 } }))).toThrow(
    'stringData.pin must be text. Put it in quotes.',
  );
});

test('only an aggregated ClusterRole loses its rules', () => {
  const role = (rest) => normalize(object('rbac.authorization.k8s.io/v1', 'ClusterRole', { rules: [], ...rest }));
  expect(role({ aggregationRule: {} })).not.toHaveProperty('rules');
  expect(role({}).rules).toEqual([]);
});

test("null fields go, but not a user's own keys or a CRD's defaults", () => {
  expect(container({ name: 'c', livenessProbe: null })).toEqual({ name: 'c' });
  expect(normalize(object('v1', 'ConfigMap', { data: { a: null } })).data).toEqual({ a: null });
  const spec = { versions: [{ schema: { openAPIV3Schema: { default: null } } }] };
  expect(normalize(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', { spec })).spec).toEqual(spec);
});

test('defaults that would outlive their cause are spelt out', () => {
  expect(podSpec({ serviceAccountName: 'x', volumes: [{ name: 'v' }] })).toMatchObject({
    serviceAccount: 'x',
    volumes: [{ name: 'v', emptyDir: {} }],
  });
});

describe('repeated env names', () => {
  test.each([
    [env('A=1', 'B=2', 'A=3'), env('B=2', 'A=3')],
    [env('A=1', 'B=$(A)', 'A=1'), env('A=1', 'B=$(A)')],
    [env('A=1', 'B=2', 'A=$(B)'), env('B=2', 'A=$(B)')],
    [env('A=1', 'B=$$(A)', 'A=2'), env('B=$$(A)', 'A=2')],
  ])('%j', (given, kept) => expect(container({ env: given }).env).toEqual(kept));

  test.each([[env('A=1', 'A=$(A):2')], [env('A=1', 'B=$(A)', 'A=2')]])('refuses %j', (given) => {
    expect(() => container({ env: given })).toThrow('spec.containers[0].env[0] is defined again');
  });
});

test('other repeats are merged', () => {
  const ports = [{ containerPort: 53 }, { containerPort: 53, protocol: 'TCP' }, { containerPort: 53, protocol: 'UDP' }];
  expect(container({ ports }).ports).toEqual(ports.slice(1));
  const hostAliases = ['a', 'b'].map((name) => ({ ip: '10.0.0.1', hostnames: [name] }));
  expect(podSpec({ hostAliases, imagePullSecrets: [{ name: 's' }, null, { name: 's' }] })).toMatchObject({
    hostAliases: [{ ip: '10.0.0.1', hostnames: ['a', 'b'] }],
    imagePullSecrets: [{ name: 's' }],
  });
  expect(hostAliases[0].hostnames).toEqual(['a']);
  expect(normalize(object('x.io/v1', 'X', {}, { finalizers: ['f', 'f'] })).metadata.finalizers).toEqual(['f']);
});

test('a TCP port may have two names, but not three', () => {
  const ports = ['http', 'metrics', 'health'].map((name) => ({ name, containerPort: 80 }));
  expect(container({ ports: ports.slice(0, 2) }).ports).toEqual([ports[0], { ...ports[1], protocol: '' }]);
  expect(() => container({ ports })).toThrow('ports[2] has the same containerPort and protocol');
});
