import { json } from '../../../scripts/local/network/loopback';
import { chartOf, helmResource, releaseScene } from '../../support/charts';
import { withQuota } from '../../support/quota';
import { sample, settings, widgetCrd, workload } from '../../support/samples';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();

const KEEPS_ITS_PASSWORD = `{{ $old := lookup "v1" "Secret" .Release.Namespace "login" }}
{{ if $old }}{{ toYaml $old }}{{ else }}
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: {{ randAlpha 12 }}
{{ end }}`;

describe.each([true, false])('with ServerSide %s', (ServerSide) => {
  test.concurrent("the server's own fields are left out, from a new revision and from a stored one", async () => {
    const { Namespace, resource, of, live } = await releaseScene(world, { ServerSide });
    const login = () => live(sample('v1', 'Secret', 'login'));
    const version = (v) => of(KEEPS_ITS_PASSWORD, settings('a', { v }));
    expect(await resource.create(await version('1'))).toSucceed();
    const { data, metadata } = await login();
    expect(await resource.update(await version('2'))).toSucceed();
    await world.kube.patch('v1', 'Secret', Namespace, 'login', { metadata: { labels: { seen: 'yes' } } });
    expect(await resource.update(await version('3'), { cleanup: false })).toSucceed();
    expect(await resource.rollback()).toSucceed();
    expect(await login()).toMatchObject({ data, metadata: { uid: metadata.uid } });
    expect((await live(settings('a'))).data.v).toBe('2');
  });

  test.concurrent("a Secret that speaks of Helm's records is not taken for one", async () => {
    const { resource, of, live } = await releaseScene(world, { ServerSide });
    const stringData = {
      script: 'kubectl get secret --field-selector type=helm.sh/release.v1 sh.helm.release.v1.app.v1',
    };
    const secrets = ['script', 'sh.helm.release.v1.notes'].map((name) => sample('v1', 'Secret', name, { stringData }));
    expect(await resource.create(await of(...secrets))).toSucceed();
    expect(await resource.update(await of(settings('a')))).toSucceed();
    expect(await Promise.all(secrets.map(live))).toEqual([undefined, undefined]);
  });
});

test.concurrent('an integer beyond 2^53 keeps its digits in an object that is edited on its way', async () => {
  const group = `${world.uniqueName()}.test`;
  expect(
    await world.resource().create({ Objects: [{ name: 'crd', content: JSON.stringify(widgetCrd(group)) }] }),
  ).toSucceed();
  const { Namespace, resource, of } = await releaseScene(world);
  const widget = `apiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: w, generation: 7}\nspec: {id: 9007199254740993}`;
  expect(await resource.create(await of(widget))).toSucceed();
  const { stdout } = await world.kubectl(['get', `widgets.${group}/w`, '-n', Namespace, '-o', 'jsonpath={.spec.id}']);
  expect(stdout).toBe('9007199254740993');
});

test.concurrent("a conflict over a quota is retried, for an object, a hook and Helm's record", async () => {
  const proxy = await world.faultProxy();
  const { Namespace, resource, of, live } = await releaseScene(world, {}, { function: proxy.function });
  const message = 'Operation cannot be fulfilled on resourcequotas "quota": the object has been modified';
  const status = { kind: 'Status', reason: 'Conflict', message, details: { kind: 'resourcequotas' }, code: 409 };
  const refused = new Set();
  proxy.reset(({ method, path }) => {
    const isFirst = method !== 'GET' && path.includes(Namespace) && !refused.has(path) && refused.add(path);
    return isFirst ? json(status, 409) : undefined;
  });
  const hook = settings('hook', {}, { annotations: { 'helm.sh/hook': 'pre-install' } });
  expect(await resource.create(await of(settings('a'), hook))).toSucceed();
  expect([await live(settings('a')), await live(hook)]).not.toContain(undefined);
  expect(refused.size).toBeGreaterThanOrEqual(3);
});

describe.each(['manifest', 'chart'])('in a %s', (door) => {
  async function resourceOf(Namespace, options = {}) {
    const resource = door === 'chart' ? helmResource(world, options) : world.resource(undefined, options);
    const of = async (object) =>
      door === 'chart'
        ? { Name: 'app', Namespace, Chart: await chartOf(world, object) }
        : { Namespace, Objects: [{ name: 'one', content: JSON.stringify(object) }] };
    return { resource, of };
  }

  test.concurrent.each([
    ['scheduling.k8s.io/v1', 'PriorityClass', { value: 1 }, 'priorityClassName'],
    ['node.k8s.io/v1', 'RuntimeClass', { handler: 'runc' }, 'runtimeClassName'],
  ])('a pod waits until admission knows its %s %s', async (apiVersion, kind, rest, field) => {
    const [Namespace, proxy] = [await world.namespace(), await world.faultProxy()];
    const { resource, of } = await resourceOf(Namespace, { function: proxy.function });
    let attempts = 0;
    // The class is made only after the server has refused the pod, as if admission's cache had been behind.
    proxy.reset(async ({ method, path }) => {
      if (method !== 'GET' && path.includes('/pods') && ++attempts === 2)
        await world.kube.create(sample(apiVersion, kind, Namespace, rest));
    });
    const spec = { [field]: Namespace, restartPolicy: 'Never', containers: [{ name: 'main', image: 'app:1' }] };
    const annotations = { 'helm.sh/hook': 'pre-install' };
    const pod = sample('v1', 'Pod', 'p', { spec }, kind === 'RuntimeClass' ? {} : { annotations });
    expect(await resource.create(await of(pod))).toSucceed();
    expect((await world.kube.get('v1', 'Pod', Namespace, 'p')).spec[field]).toBe(Namespace);
  });

  test.concurrent('an object waits until admission knows that its quota has room', async () => {
    const [Namespace, proxy] = [await world.namespace(), await world.faultProxy()];
    const { resource, of } = await resourceOf(Namespace, { function: proxy.function });
    await withQuota(world, Namespace, { services: '0' });
    let attempts = 0;
    proxy.reset(async ({ method, path }) => {
      if (method !== 'GET' && path.includes('/services') && ++attempts === 2)
        await world.kube.patch('v1', 'ResourceQuota', Namespace, 'q', { spec: { hard: { services: '1' } } });
    });
    const service = sample('v1', 'Service', 'web', { spec: { ports: [{ port: 80 }] } });
    expect(await resource.create(await of(service))).toSucceed();
    expect(await world.kube.get('v1', 'Service', Namespace, 'web')).toBeDefined();
  });

  test.concurrent.each([null, ''])('ports whose protocol is %j can be written again', async (protocol) => {
    const service = (v) =>
      sample('v1', 'Service', 'web', { spec: { ports: [{ name: 'p', port: 80, protocol }] } }, { labels: { v } });
    const web = (image) =>
      workload('web', { container: { image, ports: [{ name: 'p', containerPort: 80, protocol }] } });
    for (const make of [service, web]) {
      const { resource, of } = await resourceOf(await world.namespace());
      expect(await resource.create(await of(make('a')))).toSucceed();
      expect(await resource.update(await of(make('b')), { cleanup: false })).toSucceed();
      expect(await resource.rollback()).toSucceed();
    }
  });

  test.concurrent('an object moves to a version that has a new default', async () => {
    const [group, Namespace] = [`${world.uniqueName()}.test`, await world.namespace()];
    const fields = { size: { type: 'string' }, note: { type: 'string' } };
    const crd = widgetCrd(group, { type: 'object', properties: fields });
    const tiered = widgetCrd(group, {
      type: 'object',
      properties: { ...fields, tier: { type: 'string', default: 'basic' } },
    });
    crd.spec.versions = [
      { ...crd.spec.versions[0], storage: false },
      { ...tiered.spec.versions[0], name: 'v2' },
    ];
    expect(await world.resource().create({ Objects: [{ name: 'crd', content: JSON.stringify(crd) }] })).toSucceed();
    const { resource, of } = await resourceOf(Namespace);
    const widget = (version, size) => sample(`${group}/${version}`, 'Widget', 'w', { spec: { size } });
    expect(await resource.create(await of(widget('v1', 'small')))).toSucceed();
    await world.kube.patch(`${group}/v1`, 'Widget', Namespace, 'w', { spec: { note: 'theirs' } });

    const spec = async () => (await world.kube.get(`${group}/v1`, 'Widget', Namespace, 'w')).spec;
    expect(await resource.update(await of(widget('v2', 'large')), { cleanup: false })).toSucceed();
    expect(await spec()).toEqual({ size: 'large', note: 'theirs' });
    expect(await resource.rollback()).toSucceed();
    expect(await spec()).toEqual({ size: 'small', note: 'theirs' });
  });

  test.concurrent('a CRD drops its conversion webhook, although an injector owns the caBundle', async () => {
    const { resource, of } = await resourceOf(await world.namespace());
    const crd = widgetCrd(`${world.uniqueName()}.test`);
    const webhook = { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://127.0.0.1:1/convert' } };
    const converting = { ...crd, spec: { ...crd.spec, conversion: { strategy: 'Webhook', webhook } } };
    expect(await resource.create(await of(converting))).toSucceed();
    const address = [crd.apiVersion, crd.kind, undefined, crd.metadata.name] as const;
    const caBundle = btoa(world.cloud.controlPlane.tls.ca);
    await world.kube.patch(...address, { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });

    expect(await resource.update(await of(crd))).toSucceed();
    expect((await world.kube.get(...address)).spec.conversion).toEqual({ strategy: 'None' });
    expect(await resource.delete()).toSucceed();
  });
});

test.concurrent(
  'a release of more objects than the function may open files is installed and uninstalled',
  async () => {
    const count = LONG ? 2000 : 1100;
    const { Namespace, resource, of } = await releaseScene(world, { ServiceTimeout: 110 });
    const many = `{{ range until ${count} }}\n---\n${JSON.stringify(settings('n{{ . }}'), null, 1)}\n{{ end }}`;
    const members = () => world.kube.list('v1', 'ConfigMap', Namespace, 'app.kubernetes.io/managed-by=Helm');
    expect(await resource.create(await of(many))).toSucceed();
    expect(await members()).toHaveLength(count);
    expect(await resource.delete()).toSucceed();
    expect(await members()).toEqual([]);
  },
  240_000,
);

test.concurrent("a chart's CRDs are read by name, as a list would cost the server everyone's", async () => {
  const proxy = await world.faultProxy();
  const { resource, of } = await releaseScene(world, {}, { function: proxy.function });
  const crds = [1, 2].map(() => widgetCrd(`${world.uniqueName()}.example.com`));
  expect(await resource.create(await of(...crds))).toSucceed();
  const paths = proxy.requests
    .map(({ path }) => path.split('?')[0])
    .filter((path) => path.includes('/customresourcedef'));
  expect(new Set(paths.map((path) => path.split('/').at(-1)))).toEqual(
    new Set(crds.map(({ metadata }) => metadata.name)),
  );
});

test.concurrent('once a quota has kept refusing one object of a rollback, the others are not tried again', async () => {
  const proxy = await world.faultProxy();
  const { Namespace, resource, of } = await releaseScene(world, {}, { function: proxy.function, described: true });
  const names = ['a', 'b', 'c'];
  const services = (type) =>
    names.map((name) => sample('v1', 'Service', name, { spec: { type, ports: [{ port: 80 }] } }));
  expect(await resource.create(await of(...services('NodePort')))).toSucceed();
  expect(await resource.update(await of(...services('ClusterIP')), { cleanup: false })).toSucceed();
  await withQuota(world, Namespace, { 'services.nodeports': '0' });
  const written: string[] = [];
  proxy.reset(({ method, path }) => void (method !== 'GET' && written.push(path)));
  expect(await resource.rollback()).toFailWith('exceeded quota');
  const attempts = names.map((name) => written.filter((path) => path.includes(`/services/${name}?`)).length);
  expect(attempts.map((count) => count > 5)).toEqual([true, false, false]);
});
