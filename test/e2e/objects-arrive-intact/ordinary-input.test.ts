// Input that a client-side `kubectl apply` takes and a bare server-side apply may refuse. kubectl is the judge.
import { asEntries, asText, sample, widget, widgetCrd, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const group = `${world.uniqueName('ordinary')}.example.com`;

const container = (fields: object) => workload('x', { container: fields });
const pod = (fields: object) => workload('x', { pod: fields });
const service = (spec: object) => sample('v1', 'Service', 'x', { spec: { ports: [{ port: 80 }], ...spec } });
const budget = (spec: object) => sample('policy/v1', 'PodDisruptionBudget', 'x', { spec });
const env = (...variables: object[]) => container({ env: variables });
const ports = (...names: string[]) => container({ ports: names.map((name) => ({ name, containerPort: 80 })) });
const volume = (source: object) => pod({ volumes: [{ name: 'data', ...source }] });
const statefulSet = (spec: object) => workload('x', { kind: 'StatefulSet', spec: { serviceName: 'x', ...spec } });

const HTTP = { httpGet: { port: 80 } };
const FROM_FIELD = { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };

/** One of several fields that exclude each other takes the place of another. */
const SWITCHES = {
  'strategy-recreate': [workload('x'), workload('x', { spec: { strategy: { type: 'Recreate' } } })],
  'stateful-set-on-delete': [statefulSet({}), statefulSet({ updateStrategy: { type: 'OnDelete' } })],
  'probe-handler': [container({ livenessProbe: HTTP }), container({ livenessProbe: { tcpSocket: { port: 80 } } })],
  'hook-handler': [
    container({ lifecycle: { preStop: HTTP } }),
    container({ lifecycle: { preStop: { sleep: { seconds: 5 } } } }),
  ],
  'value-to-value-from': [env({ name: 'A', value: '1' }), env(FROM_FIELD)],
  'value-from-source': [env(FROM_FIELD), env({ name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } })],
  'value-from-to-value': [env(FROM_FIELD), env({ name: 'A', value: 'b' })],
  'volume-source': [volume({ configMap: { name: 'a' } }), volume({ secret: { secretName: 'a' } })],
  'volume-without-source': [volume({}), volume({ persistentVolumeClaim: { claimName: 'a' } })],
  'disruption-budget': [budget({ minAvailable: 1 }), budget({ maxUnavailable: 1 })],
};

const CHANGES = {
  ...SWITCHES,
  'probe-removed-by-null': [container({ livenessProbe: HTTP }), container({ livenessProbe: null })],
  'service-account-removed': [pod({ serviceAccountName: 'a' }), pod({})],
  'repeated-env': [env({ name: 'A', value: '0' }), env({ name: 'A', value: '1' }, { name: 'A', value: '1' })],
  'port-with-two-names': [ports('http', 'metrics'), ports('http')],
  'port-with-two-names-removed': [ports('http', 'metrics'), container({})],
  'empty-keys': [container({}), container({ env: null, ports: [{ containerPort: 80, protocol: null }], args: [] })],
  'numeric-quantities': [container({}), container({ resources: { limits: { cpu: 0.5, memory: 1e9 } } })],
  'node-port': [service({}), service({ type: 'NodePort' })],
  'load-balancer': [service({}), service({ type: 'LoadBalancer', externalTrafficPolicy: 'Local' })],
  'load-balancer-to-node-port': [service({ type: 'LoadBalancer' }), service({ type: 'NodePort' })],
  'external-name': [service({}), service({ type: 'ExternalName', externalName: 'db.example.com' })],
  'session-affinity': [service({}), service({ sessionAffinity: 'ClientIP' })],
  'empty-cluster-ip': [service({ clusterIP: '' }), service({ clusterIP: '', ports: [{ port: 81, nodePort: null }] })],
  'tcp-and-udp': [
    service({ type: 'NodePort' }),
    service({
      type: 'NodePort',
      ports: ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 80, protocol })),
    }),
  ],
  'text-to-binary': [
    sample('v1', 'ConfigMap', 'x', { data: { a: 'b' } }),
    sample('v1', 'ConfigMap', 'x', { data: null, binaryData: { a: 'Yg==' } }),
  ],
  'custom-nulls': [
    widget(group, 'x', { size: 1, tls: { mode: 'on' }, tags: ['a'] }),
    widget(group, 'x', { size: null, tls: null, tags: null }),
  ],
  'custom-emptied': [widget(group, 'x', { tls: { mode: 'on' } }), widget(group, 'x', { tls: {} })],
};

const WIDGET = {
  type: 'object',
  properties: {
    size: { type: 'integer' },
    optional: { type: 'string', nullable: true },
    tls: { type: 'object', properties: { mode: { type: 'string' } } },
    tags: { type: 'array', items: { type: 'string' } },
    values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  },
};

const named = (name: string, object) => ({ ...object, metadata: { name } });
const judged: string[] = [];

beforeAll(async () => {
  expect(await world.resource().create({ Objects: asEntries(widgetCrd(group, WIDGET)), Wait: true })).toSucceed();
  for (const side of [0, 1]) {
    judged[side] = await world.namespace();
    const items = Object.entries(CHANGES).map(([name, pair]) => named(name, pair[side]));
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const { code, stderr } = await world.kubectl(['apply', '-n', judged[side], '-f', '-'], list);
    expect(code === 0 ? '' : stderr).toBe('');
  }
});

const ALLOCATED = /^(metadata|status|clusterIPs?|nodePort|healthCheckNodePort)$/;

async function contentOf({ apiVersion, kind, metadata }, namespace: string) {
  const live = await world.kube.get(apiVersion, kind, namespace, metadata.name);
  return JSON.parse(JSON.stringify(live), (key, value) => {
    // Where kubectl stores a variable twice, the last counts.
    if (key === 'env') return Object.fromEntries(value.map((variable) => [variable.name, variable]));
    return ALLOCATED.test(key) ? undefined : value;
  });
}

async function visit(name: string, Namespace: string, sides: number[], properties = {}) {
  const resource = world.resource();
  for (const side of sides) {
    const object = named(name, CHANGES[name][side]);
    const next = { Namespace, Objects: asText(object), ...properties };
    expect(await (resource.physicalId ? resource.update(next) : resource.create(next))).toSucceed();
    expect(await contentOf(object, Namespace)).toEqual(await contentOf(object, judged[side]));
  }
}

test.each(Object.keys(CHANGES))('%s, there and back, gives what kubectl creates', async (name) => {
  await visit(name, await world.namespace(), [0, 1, 0]);
});

test.each(Object.keys(SWITCHES))('%s, where another tool wrote the field that has to go', async (name) => {
  const namespace = await world.namespace();
  await world.kube.create({ ...SWITCHES[name][0], metadata: { name, namespace } });
  await visit(name, namespace, [1, 0], { Adopt: true });
});

test('a switch of strategy leaves an ignored field alone', async () => {
  const [Namespace, resource] = [await world.namespace(), world.resource()];
  const [before, after] = SWITCHES['strategy-recreate'].map((content) => ({
    Namespace,
    Objects: [{ name: 'x', content, ignore: ['/spec/replicas'] }],
  }));
  expect(await resource.create(before)).toSucceed();
  await world.kube.patch('apps/v1', 'Deployment', Namespace, 'x', { spec: { replicas: 1 } });
  expect(await resource.update(after)).toSucceed();
  const { spec } = (await world.kube.get('apps/v1', 'Deployment', Namespace, 'x'))!;
  expect(spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
});

test('a null that the schema allows is kept, beside one that it does not', async () => {
  const [Namespace, spec] = [await world.namespace(), { optional: null, values: { a: null } }];
  const Objects = asText(widget(group, 'x', { ...spec, size: null }));
  expect(await world.resource().create({ Namespace, Objects })).toSucceed();
  expect((await world.kube.get(`${group}/v1`, 'Widget', Namespace, 'x'))!.spec).toEqual(spec);
});

test('a port with two names does not restart pods when it is applied again', async () => {
  const Namespace = await world.namespace();
  const [resource, Objects] = [world.resource(), asEntries(ports('http', 'metrics'))];
  expect(await resource.create({ Namespace, Objects })).toSucceed();
  expect(await resource.update({ Namespace, Objects, Adopt: true })).toSucceed();
  expect((await world.kube.get('apps/v1', 'Deployment', Namespace, 'x'))!.metadata.generation).toBe(1);
});

test('objects saved from a cluster are created anew, and updated', async () => {
  const saved = await world.kubectl([
    ...['get', '-n', judged[0], '-o', 'yaml', '--show-managed-fields'],
    ...['deployment/probe-handler', 'statefulset/stateful-set-on-delete', `widgets.${group}/custom-nulls`],
  ]);
  expect(saved.stdout).toMatch(/managedFields:[^]*resourceVersion:[^]*uid:[^]*status:/);
  const Namespace = await world.namespace();
  const [resource, Objects] = [world.resource(), asEntries(saved.stdout.replaceAll(judged[0], Namespace))];
  expect(await resource.create({ Objects })).toSucceed();
  expect(await resource.update({ Objects, Namespace })).toSucceed();
  const object = named('probe-handler', workload('x'));
  expect(await contentOf(object, Namespace)).toEqual(await contentOf(object, judged[0]));
});
