import { asEntries, asText, logLines, sample, settings, widget, widgetCrd, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const newGroup = () => `${world.uniqueName('intact')}.example.com`;

async function deploy(Objects: object[]) {
  const [Namespace, resource] = [await world.namespace(), world.resource()];
  const outcome = await resource.create({ Namespace, Objects });
  expect(outcome).toSucceed();
  const read = ({ apiVersion, kind, metadata }) => world.kube.get(apiVersion, kind, Namespace, metadata.name);
  const update = async (next: object[]) => expect(await resource.update({ Namespace, Objects: next })).toSucceed();
  return { Namespace, outcome, read, update };
}

describe('a mapping gets its types back', () => {
  test('in built-in kinds, with no schema download', async () => {
    const objects = [
      workload('web', {
        spec: { paused: true, strategy: { rollingUpdate: { maxSurge: '25%', maxUnavailable: 1 } } },
        pod: { volumes: [{ name: 'keys', secret: { secretName: '2024', defaultMode: 288, optional: false } }] },
        container: {
          args: ['8080', 'true', '1.10'],
          env: [{ name: 'PORT', value: '80' }],
          ports: [{ containerPort: 80 }],
          readinessProbe: { httpGet: { port: 80 } },
          resources: { limits: { cpu: '2' } },
        },
      }),
      sample('v1', 'Service', 'web', { spec: { ports: [{ port: 80, targetPort: 8080 }] } }, { labels: { v: '1' } }),
      settings('123', { count: '007', on: 'true' }, { annotations: { scrape: 'true' } }),
      sample('networking.k8s.io/v1', 'NetworkPolicy', 'web', {
        spec: {
          podSelector: {},
          ingress: [{ from: [{ podSelector: { matchLabels: { a: '1' } } }], ports: [{ port: 80 }] }],
        },
      }),
      sample('v1', 'LimitRange', 'limits', { spec: { limits: [{ type: 'Container', default: { cpu: '1' } }] } }),
      sample('rbac.authorization.k8s.io/v1', 'Role', 'Team:Reader #1?', {
        rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
      }),
    ];
    const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
    const resource = world.resource('Typed', { function: proxy.function });
    expect(await resource.create({ Namespace, Objects: asEntries(...objects) })).toSucceed();
    for (const object of objects) {
      expect(await world.kube.get(object.apiVersion, object.kind, Namespace, object.metadata.name)).toMatchObject(
        object,
      );
    }
    expect(proxy.requests.filter(({ path }) => path.startsWith('/openapi'))).toEqual([]);
  });

  const SCHEMA = {
    type: 'object',
    properties: {
      size: { type: 'integer', minimum: 1, default: 3, enum: [1, 2, 3] },
      ratio: { type: 'number', maximum: 1.5, exclusiveMaximum: true },
      version: { type: 'string', default: '1', enum: ['1', '1.10', 'true'] },
      port: { 'x-kubernetes-int-or-string': true },
      flags: { type: 'array', items: { type: 'boolean', nullable: true }, maxItems: 3 },
      weights: { type: 'object', additionalProperties: { type: 'integer' } },
      values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    },
  };
  const SPEC = { size: 2, ratio: 0.5, version: '1.10', port: 80, flags: [true], weights: { a: 1 } };

  test('in a CRD, and by that CRD in the same list or in the cluster', async () => {
    const group = newGroup();
    const [crd, first, later] = [widgetCrd(group, SCHEMA), widget(group, '1', SPEC), widget(group, '2', SPEC)];
    const together = await deploy(asEntries(first, crd));
    expect(await together.read(crd)).toMatchObject(crd);
    expect((await together.read(first))!.spec).toEqual(SPEC);
    expect((await (await deploy(asEntries(later))).read(later))!.spec).toEqual(SPEC);
  });

  test('by a CRD that the same update changes', async () => {
    const group = newGroup();
    const { read, update } = await deploy(asEntries(widgetCrd(group, SCHEMA), widget(group, 'a', SPEC)));
    const wider = { ...SCHEMA, properties: { ...SCHEMA.properties, tag: { type: 'string' } } };
    const tagged = widget(group, 'a', { ...SPEC, tag: '7' });
    await update(asEntries(tagged, widgetCrd(group, wider)));
    expect(await read(tagged)).toMatchObject(tagged);
  });

  test('by a logged guess where no schema speaks, which text never gets', async () => {
    const group = newGroup();
    const values = { replicas: '2', debug: 'true', tag: '1.10', account: '123456789012', code: '007' };
    const [mapping, text] = [widget(group, 'mapping', { values }), widget(group, 'text', { values })];
    const { read, outcome } = await deploy(asEntries(widgetCrd(group, SCHEMA), mapping, JSON.stringify(text)));
    expect((await read(mapping))!.spec.values).toEqual({ ...values, replicas: 2, debug: true });
    expect((await read(text))!.spec.values).toEqual(values);
    const guesses = logLines(outcome).flatMap((line) => line.guessed ?? []);
    expect(guesses).toEqual(['spec.values.replicas', 'spec.values.debug']);
  });
});

describe('text', () => {
  const YAML = (group: string) => `# A comment first
---
---
apiVersion: v1
kind: List
items:
  - apiVersion: ${group}/v1
    kind: Widget
    metadata: {name: scalars}
    spec:
      mode: 0440
      hex: 0x1F
      words: [yes, no, on, Off, y, "yes", ~x]
      texts: [2024-01-01, 12:30, =, 1.2.3, 1_000, 1e3, 1.10, 089]
      80: numeric key
      base: &base {a: 1, b: 2}
      merged: {<<: *base, b: 3}
      script: |
        echo "\${HOME}" {{ .Values.x }}
          indented
      folded: >-
        one
        two
      unicode: "é 日本 \\U0001F600 \\u2028 \\u0085 \\x7f \\e"
...
--- # another
{"apiVersion": "${group}/v1", "kind": "Widget", "metadata": {"name": "json"}, "spec": {"port": "80", "n": 80}}
`;

  test.each([
    ['as written', (text: string) => text],
    ['with a byte order mark and CRLF', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ])('is read as kubectl reads it: %s', async (_, save) => {
    const group = newGroup();
    const { Namespace } = await deploy(asEntries(save(YAML(group)), widgetCrd(group)));
    const judged = await world.namespace();
    expect(await world.kubectl(['create', '-n', judged, '-f', '-'], YAML(group))).toMatchObject({ code: 0 });
    const specs = async (namespace) => (await world.kube.list(`${group}/v1`, 'Widget', namespace)).map((w) => w.spec);
    expect(await specs(Namespace)).toEqual(await specs(judged));
    expect(await specs(Namespace)).toMatchObject([{ port: '80' }, { mode: 288, merged: { a: 1, b: 3 } }]);
  });
});

test('what leaves the template leaves the object, and what others added stays', async () => {
  const secret = (stringData: object) => sample('v1', 'Secret', 'login', { stringData });
  const labelled = settings('plain', { a: '1', b: '2' }, { labels: { old: 'yes' } });
  const { Namespace, read, update } = await deploy(asEntries(secret({ user: 'é', pin: '0042' }), labelled));
  await world.kube.patch('v1', 'ConfigMap', Namespace, 'plain', { data: { theirs: '3' } });
  await update(asEntries(secret({ pin: '0042' }), settings('plain', { a: '1' })));
  expect((await read(secret({})))!.data).toEqual({ pin: btoa('0042') });
  expect((await read(labelled))!.data).toEqual({ a: '1', theirs: '3' });
  expect((await read(labelled))!.metadata.labels).toBeUndefined();
});

test('an object keeps its own namespace, and a cluster-scoped one has none', async () => {
  const [other, name] = [await world.namespace(), world.uniqueName()];
  const role = sample('rbac.authorization.k8s.io/v1', 'ClusterRole', name, {}, { namespace: 'no-such-namespace' });
  const { Namespace, read } = await deploy(
    asText(settings('a', { in: 'other' }, { namespace: other }), settings('a'), role),
  );
  expect(await world.kube.get('v1', 'ConfigMap', other, 'a')).toMatchObject({ data: { in: 'other' } });
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'a')).toMatchObject({ data: { mode: 'fast' } });
  expect((await read(role))!.metadata).not.toHaveProperty('namespace');
});

test('an object that takes the name between the check and the write is not overwritten', async () => {
  const [proxy, namespace] = [await world.faultProxy(), await world.namespace()];
  const write = proxy.hold(({ method, path }) => method === 'PATCH' && path.includes('/configmaps/raced'));
  const resource = world.resource('Raced', { function: proxy.function });
  const creation = resource.create({ Namespace: namespace, Objects: asEntries(settings('raced')) });
  await write.reached;
  await world.kube.create(settings('raced', { mode: 'theirs' }, { namespace }));
  write.release();
  expect(await creation).toFailWith('raced', 'exists already');
  expect(await resource.delete()).toSucceed();
  expect(await world.kube.get('v1', 'ConfigMap', namespace, 'raced')).toMatchObject({ data: { mode: 'theirs' } });
});
