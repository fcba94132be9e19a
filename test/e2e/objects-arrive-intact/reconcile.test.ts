import { chartFolder, HELM, inlineChart, statuses } from '../../support/charts';
import { eventually } from '../../support/eventually';
import { useWorld } from '../../support/world';

const world = useWorld();

const configMap = (name, data, options = {}) => ({
  name,
  content: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data },
  ...options,
});

/** A provider of its own, so that a run sees only this test's resources. */
async function setUp(fn = world.function()) {
  const Namespace = await world.namespace();
  const stack = world.uniqueName('stack');
  const description = { status: 'CREATE_COMPLETE', removed: [] as string[] };
  const resources = [];
  world.cloud.stackDescriptions.stacks.set(world.stackId(stack), () => ({
    status: description.status,
    physicalIds: Object.fromEntries(
      resources
        .filter((one) => !description.removed.includes(one.logicalId))
        .map((one) => [one.logicalId, one.physicalId]),
    ),
  }));
  return {
    Namespace,
    description,
    async deploy(logicalId, properties, type?) {
      const resource = world.resource(logicalId, { stack, function: fn, type });
      resources.push(resource);
      expect(await resource.create({ Namespace, Reconcile: true, ...properties })).toSucceed();
      return resource;
    },
    async run() {
      const { logs } = await fn.start({ Reconcile: {} }).report;
      const { _aws, FunctionName, ...metrics } = JSON.parse(logs.trim().split('\n').at(-1));
      expect(_aws.CloudWatchMetrics[0].Metrics.map(({ Name }) => Name)).toEqual(Object.keys(metrics));
      return { logs, counts: [metrics.DriftedObjects, metrics.RepairedObjects, metrics.ReconcileErrors] };
    },
    get: (name, kind = 'ConfigMap', apiVersion = 'v1') => world.kube.get(apiVersion, kind, Namespace, name),
    async kubectl(...args) {
      expect(await world.kubectl(['-n', Namespace, ...args])).toMatchObject({ code: 0 });
    },
  };
}

const setData = (name, data) => ['patch', 'configmap', name, '-p', JSON.stringify({ data })];

test.concurrent('repairs a hand edit and a deleted object, which the stack then still deletes', async () => {
  const { deploy, run, get, kubectl } = await setUp();
  const app = await deploy('App', { Objects: [configMap('edited', { a: '1' }), configMap('deleted', { b: '2' })] });
  await kubectl(...setData('edited', { a: 'by hand', theirs: 'stays' }));
  await kubectl('delete', 'configmap', 'deleted');

  expect((await run()).counts).toEqual([2, 2, 0]);
  expect((await get('edited')).data).toEqual({ a: '1', theirs: 'stays' });
  expect((await get('deleted')).data).toEqual({ b: '2' });
  expect((await run()).counts).toEqual([0, 0, 0]);
  expect(await app.delete()).toSucceed();
  expect(await get('deleted')).toBeUndefined();
});

test.concurrent('follows a rotated secret and a changed hostname, and logs neither secret', async () => {
  const { deploy, run, get, kubectl } = await setUp();
  const SecretId = world.uniqueName('password');
  world.cloud.secrets.put(SecretId, 'first-canary');
  const spec = { type: 'LoadBalancer', ports: [{ port: 80 }] };
  const stringData = { password: '{{secret:Password}}' };
  await deploy('App', {
    Secrets: { Password: { SecretId } },
    Outputs: { Host: { Object: 'web', JsonPath: '{.status.loadBalancer.ingress[0].hostname}' } },
    Objects: [
      { name: 'web', content: { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec } },
      { name: 'login', content: { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData } },
      configMap('links', { url: 'https://{{output:Host}}' }),
    ],
  });
  world.cloud.secrets.put(SecretId, 'second-canary');
  const status = { loadBalancer: { ingress: [{ hostname: 'moved.example' }] } };
  await kubectl('patch', 'service', 'web', '--subresource=status', '--type=merge', '-p', JSON.stringify({ status }));

  const { counts, logs } = await run();
  expect(counts).toEqual([2, 2, 0]);
  expect(atob((await get('login', 'Secret')).data.password)).toBe('second-canary');
  expect((await get('links')).data.url).toBe('https://moved.example');
  expect(logs).not.toMatch(new RegExp(`canary|${btoa('second-canary')}`));
});

test.concurrent('writes nothing, and asks CloudFormation nothing, when nothing differs', async () => {
  const proxy = await world.faultProxy({ access: {} });
  const { deploy, run, get, kubectl } = await setUp(proxy.function);
  const pod = { restartPolicy: 'Never', containers: [{ name: 'job', image: 'busybox' }] };
  const spec = { ttlSecondsAfterFinished: 0, template: { spec: pod } };
  await deploy('App', {
    Objects: [
      configMap('plain', { a: '1' }),
      configMap('once', { a: '1' }, { mode: 'CreateOnly' }),
      configMap('once-deleted', { a: '1' }, { mode: 'CreateOnly' }),
      configMap('ignored', { a: '1' }, { ignore: ['data.a'] }),
      configMap('patched', { a: '1' }),
      { name: 'job', content: { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'job' }, spec } },
    ],
  });
  await deploy('Patch', { Objects: [configMap('patched', { a: '2' }, { mode: 'Patch' })] });
  await deploy('Off', { Reconcile: false, Objects: [configMap('off', { a: '1' })] });
  for (const name of ['once', 'ignored', 'off']) await kubectl(...setData(name, { a: 'by hand' }));
  await kubectl('delete', 'configmap', 'once-deleted');
  await eventually(async () => expect(await get('job', 'Job', 'batch/v1')).toBeUndefined());

  proxy.reset();
  expect((await run()).counts).toEqual([0, 0, 0]);
  expect(proxy.requests.filter(({ path }) => path.includes('dryRun=All'))).toHaveLength(4);
  expect(proxy.requests.filter(({ method, path }) => method !== 'GET' && !path.includes('dryRun=All'))).toEqual([]);
  const calls = world.cloud.iam.calls.filter(({ principal }) => principal === proxy.function.options.roleArn);
  expect(new Set(calls.map(({ action }) => action))).toEqual(new Set(['eks:DescribeCluster']));
});

test.concurrent('puts a patch back', async () => {
  const { deploy, run, get, kubectl } = await setUp();
  await kubectl('create', 'configmap', 'theirs', '--from-literal=a=original');
  await deploy('Patch', { Objects: [configMap('theirs', { a: 'patched' }, { mode: 'Patch' })] });
  await kubectl(...setData('theirs', { a: 'by hand' }));
  expect((await run()).counts).toEqual([1, 1, 0]);
  expect((await get('theirs')).data.a).toBe('patched');
});

test.concurrent('waits while the stack is busy, and revives nothing that it removed', async () => {
  const { Namespace, deploy, run, get, kubectl, description } = await setUp();
  const app = await deploy('App', { Objects: [configMap('stays', { a: '1' }), configMap('removed', { a: '1' })] });
  await deploy('Retained', { Objects: [configMap('retained', { a: '1' })] });
  const properties = { Namespace, Reconcile: true, Objects: [configMap('stays', { a: '2' })] };
  expect(await app.update(properties, { cleanup: false })).toSucceed();
  await kubectl('delete', 'configmap', 'stays', 'removed', 'retained');

  description.status = 'UPDATE_IN_PROGRESS';
  expect((await run()).counts).toEqual([2, 0, 0]);
  expect(await get('stays')).toBeUndefined();

  Object.assign(description, { status: 'UPDATE_COMPLETE', removed: ['Retained'] });
  await run();
  expect((await get('stays')).data.a).toBe('2');
  expect([await get('removed'), await get('retained')]).toEqual([undefined, undefined]);
});

test.concurrent('leaves an object to the resource that wrote it last, and to whoever recreated it', async () => {
  const { deploy, run, get, kubectl } = await setUp();
  await deploy('Old', { Objects: [configMap('moved', { a: 'old' }), configMap('recreated', { a: '1' })] });
  await deploy('New', { Reconcile: false, Objects: [configMap('moved', { a: 'new' })] });
  await kubectl('delete', 'configmap', 'recreated');
  await kubectl('create', 'configmap', 'recreated', '--from-literal=a=theirs');

  expect((await run()).counts).toEqual([1, 0, 0]);
  expect([(await get('moved')).data.a, (await get('recreated')).data.a]).toEqual(['new', 'theirs']);
});

test.concurrent('counts a resource that fails, and repairs the others', async () => {
  const { deploy, run, get, kubectl } = await setUp();
  const SecretId = world.uniqueName('password');
  world.cloud.secrets.put(SecretId, 'soon-gone');
  await deploy('Broken', { Secrets: { P: { SecretId } }, Objects: [configMap('broken', { a: '{{secret:P}}' })] });
  await deploy('Fine', { Objects: [configMap('fine', { a: '1' })] });
  world.cloud.secrets.delete(SecretId);
  await kubectl(...setData('fine', { a: 'by hand' }));

  const { counts, logs } = await run();
  expect(counts).toEqual([1, 1, 1]);
  expect(logs).toContain('resource Broken');
  expect((await get('fine')).data.a).toBe('1');
});

test.concurrent('a Delete that arrives during a repair leaves nothing behind', async () => {
  const proxy = await world.faultProxy();
  const { deploy, run, get, kubectl } = await setUp(proxy.function);
  const app = await deploy('App', { Objects: [configMap('revived', { a: '1' })] });
  await kubectl('delete', 'configmap', 'revived');

  let deleted;
  proxy.reset(async ({ method, path }) => {
    if (method !== 'PATCH' || !path.includes('/configmaps/revived') || deleted) return;
    deleted = app.delete();
    // The Delete has announced itself and is waiting for its turn.
    const announces = ({ body }) =>
      body.includes('Operation on') && body.match(/\d{4}-\d\d-\d\dT[\d:]+\//g)?.length === 2;
    await eventually(() => expect(proxy.requests.some(announces)).toBe(true));
  });
  await run();
  expect(await deleted).toSucceed();
  expect(await get('revived')).toBeUndefined();
});

test.concurrent('repairs a release that was upgraded, edited or uninstalled by hand', async () => {
  const { Namespace, deploy, run, get, kubectl } = await setUp();
  const injected = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'tls' }, stringData: { ca: 'placeholder' } };
  const Values = { text: 'wanted', objects: [injected] };
  const app = await deploy('App', { Name: 'app', Chart: await inlineChart(world), Values }, HELM);
  await kubectl(
    'patch',
    'secret',
    'tls',
    '--field-manager=injector',
    '-p',
    JSON.stringify({ data: { ca: btoa('ca') } }),
  );
  expect((await run()).counts).toEqual([0, 0, 0]);

  await kubectl(...setData('app', { text: 'by hand' }));
  expect((await run()).counts).toEqual([1, 1, 0]);
  expect([(await get('app')).data.text, await statuses(world, Namespace, 'app')]).toEqual(['wanted', ['deployed']]);

  for (const command of [
    ['upgrade', 'app', chartFolder('notes'), '--set=text=by-hand'],
    ['uninstall', 'app'],
  ]) {
    expect(await world.helm([...command, '-n', Namespace])).toMatchObject({ code: 0 });
    expect((await run()).counts).toEqual([1, 1, 0]);
    expect((await get('app')).data.text).toBe('wanted');
  }
  expect((await run()).counts).toEqual([0, 0, 0]);
  expect(await app.delete()).toSucceed();
  expect(await get('app')).toBeUndefined();
});

test.concurrent('a run lists the claims twice at most, however many it repairs', async () => {
  const proxy = await world.faultProxy();
  const { deploy, run, kubectl } = await setUp(proxy.function);
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) await deploy(name.toUpperCase(), { Objects: [configMap(name, { name })] });
  const listings = async (counts) => {
    proxy.reset();
    expect((await run()).counts).toEqual(counts);
    return proxy.requests.filter(({ path }) => /secrets\?labelSelector/.test(path)).length;
  };
  expect(await listings([0, 0, 0])).toBe(1);
  await kubectl('delete', 'configmap', 'a', 'b');
  for (const name of ['c', 'd']) await kubectl(...setData(name, { name: 'by hand' }));
  expect(await listings([4, 4, 0])).toBe(2);
});

test.concurrent('a scheduled run hides NoEcho values too, although it gets no event', async () => {
  const { deploy, run, kubectl } = await setUp();
  await deploy('App', { NoEcho: ['zq7xk2vpw9lm'], Objects: [configMap('zq7xk2vpw9lm', {})] });
  await kubectl('delete', 'configmap', 'zq7xk2vpw9lm');
  const { logs, counts } = await run();
  expect(counts).toEqual([1, 1, 0]);
  expect(logs).not.toContain('zq7xk2vpw9lm');
});
