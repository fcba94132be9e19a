import { eventually } from '../../support/eventually';
import { widget } from '../../support/samples';
import { useWorld } from '../../support/world';
import {
  configMap,
  entry,
  inFlight,
  job,
  object,
  scene,
  service,
  volumeClaim,
  widgetCrd,
  withMetadata,
  workload,
} from '../../support/entries';

const world = useWorld();
const uniqueGroup = () => `${world.uniqueName()}.example.com`;

describe('Patch', () => {
  const patch = (content, more = {}) => entry(content, { mode: 'Patch', ...more });
  const coredns = (spec) => object('apps/v1', 'Deployment', 'coredns', { spec });
  const ofPod = (spec) => ({ template: { spec } });

  test.concurrent('changes some fields, and each goes back when it leaves the patch', async () => {
    const { create, update, resource, put, live } = await scene(world);
    const tolerations = [{ key: 'CriticalAddonsOnly', operator: 'Exists' }];
    const original = await put(workload('Deployment', 'coredns', 'coredns:1', { replicas: 2 }, { tolerations }), 'eks');
    const containers = [
      { name: 'main', image: 'coredns:2', env: [{ name: 'A', value: '1' }] },
      { name: 'side', image: 'side:1' },
    ];
    const changes = { containers, tolerations: [{ operator: 'Exists' }], nodeSelector: { pool: 'system' } };

    expect(await create([patch(coredns({ replicas: 3, ...ofPod(changes) }))])).toSucceed();
    expect((await live(original)).spec).toMatchObject({ replicas: 3, ...ofPod(changes) });
    expect(await update([patch(coredns({ replicas: 1 }), { waitFor: true })])).toSucceed();
    expect((await live(original)).spec).toEqual({ ...original.spec, replicas: 1 });
    expect(await resource.delete()).toSucceed();
    const { metadata, spec } = await live(original);
    expect([metadata.uid, spec]).toEqual([original.metadata.uid, original.spec]);
  });

  test.concurrent('is undone by a rollback and by leaving the list, except where others wrote since', async () => {
    const { create, update, resource, put, live } = await scene(world);
    const theirs = await put(configMap('coredns', { Corefile: 'theirs', other: 'theirs' }));
    const data = async () => (await live(theirs)).data;
    const first = patch(configMap('coredns', { Corefile: 'one', added: 'one' }));
    expect(await create([first])).toSucceed();
    for (const more of [[], [entry(configMap('new'))]]) {
      const second = patch(configMap('coredns', { Corefile: 'two', other: 'two' }));
      expect(await update([second, ...more], {}, { cleanup: false })).toSucceed();
      expect(await data()).toEqual({ Corefile: 'two', other: 'two' });
      expect(await resource.rollback()).toSucceed();
      expect(await data()).toEqual({ Corefile: 'one', added: 'one', other: 'theirs' });
    }
    await put(configMap('coredns', { added: 'later' }), 'colleague');
    expect(await update([])).toSucceed();
    expect(await data()).toEqual({ Corefile: 'theirs', added: 'later', other: 'theirs' });
  });

  test.concurrent('keeps the first values when its resource is renamed', async () => {
    const { create, resource, put, live, Namespace } = await scene(world);
    const theirs = await put(configMap('shared', { a: 'theirs' }));
    const Objects = [patch(configMap('shared', { a: 'ours' }))];
    const renamed = world.resource();
    expect(await create(Objects)).toSucceed();
    expect(await renamed.create({ Namespace, Objects })).toSucceed();
    expect(await resource.delete()).toSucceed();
    expect((await live(theirs)).data).toEqual({ a: 'ours' });
    expect(await renamed.delete()).toSucceed();
    expect((await live(theirs)).data).toEqual({ a: 'theirs' });
  });

  test.concurrent('waits for its object, never creates it, and stays if it is retained', async () => {
    const { create, resource, put, live } = await scene(world);
    const late = configMap('late', { a: 'ours' });
    const creation = inFlight((send) => create([patch(late, { retain: true })], {}, send));
    await creation.logged('cannot be patched');
    expect(await live(late)).toBeUndefined();
    await put(configMap('late', { b: 'theirs' }));
    expect(await creation.outcome).toSucceed();
    expect(await resource.delete()).toSucceed();
    expect((await live(late)).data).toEqual({ a: 'ours', b: 'theirs' });
  });
});

test.concurrent('Read waits for a kind and an object that others create, and never touches them', async () => {
  const { create, resource, put, live, setStatus } = await scene(world);
  const group = uniqueGroup();
  const [theirs, after] = [widget(group, 'theirs'), configMap('after')];
  const entries = [entry(theirs, { mode: 'Read' }), entry(after, { dependsOn: 'theirs' })];
  const creation = inFlight((send) => create(entries, {}, send));
  await creation.logged('does not exist');
  await world.kube.create(widgetCrd(group));
  await eventually(() => put(theirs));
  const { metadata } = await setStatus(theirs, { conditions: [{ type: 'Ready', status: 'False' }] });
  await creation.logged('condition Ready is False');
  expect(await live(after)).toBeUndefined();
  const ready = await setStatus({ ...theirs, metadata }, { conditions: [{ type: 'Ready', status: 'True' }] });
  expect(await creation.outcome).toSucceed();
  expect(await resource.delete()).toSucceed();
  expect(await live(theirs)).toEqual(ready);
});

test.concurrent(
  'CreateOnly runs once, whatever happens to the object, the template or what it waited for',
  async () => {
    const { create, update, put, live, Namespace } = await scene(world);
    await put(configMap('input'));
    const seed = configMap('seed');
    const entries = (word, ...more) => [
      entry(configMap('input'), { mode: 'Read' }),
      entry(configMap('seed', { word }), { mode: 'CreateOnly', dependsOn: 'input' }),
      ...more,
    ];
    const Outputs = { Word: { Object: 'seed', JsonPath: '.data.word' } };
    expect(await create(entries('first'), { Outputs })).toSucceed();
    await put(configMap('seed', { word: 'edited' }));
    expect((await update(entries('second'), { Outputs })).data).toEqual({ Word: 'edited' });

    for (const name of ['seed', 'input']) await world.kube.delete('v1', 'ConfigMap', Namespace, name);
    expect((await update(entries('third', entry(configMap('more'))), { Outputs })).data).toEqual({ Word: 'edited' });
    expect(await update(entries('fourth'), { Wait: true })).toSucceed();
    expect(await live(seed)).toBeUndefined();
  },
);

test.concurrent('ignore sets a field at creation, and then leaves it to others', async () => {
  const { create, update, live, Namespace } = await scene(world);
  const web = (image, spec) => entry(workload('Deployment', 'web', image, spec), { ignore: ['spec.replicas'] });
  const spec = async () => (await live(web('', {}).content)).spec;
  expect(await create([web('app:1', { replicas: 2 })])).toSucceed();
  expect(await update([web('app:1', {})])).toSucceed();
  expect((await spec()).replicas).toBe(2);
  await world.kubectl(['scale', 'deployment/web', '--replicas=0', '-n', Namespace]);
  expect(await update([web('app:2', { replicas: 3 })])).toSucceed();
  expect(await spec()).toMatchObject({ replicas: 0, template: { spec: { containers: [{ image: 'app:2' }] } } });
});

describe('recreate', () => {
  const recreate = true;
  const selecting = (tier, image = 'app:1') => {
    const deployment = workload('Deployment', 'web', image, { replicas: 0 });
    deployment.spec.selector.matchLabels.tier = deployment.spec.template.metadata.labels.tier = tier;
    return deployment;
  };
  const roleRef = (name) => ({ apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name });

  test.concurrent.each([
    ["a Deployment's selector", selecting],
    ["a StatefulSet's service", (serviceName) => workload('StatefulSet', 'it', 'app:1', { serviceName, replicas: 0 })],
    ["a Job's template", (image) => job('it', image)],
    ["a Service's address", (word) => service('it', word === 'one' ? {} : { clusterIP: 'None' })],
    ['an immutable ConfigMap', (word) => ({ ...configMap('it', { word }), immutable: true })],
    ["a Secret's type", (type) => object('v1', 'Secret', 'it', { type })],
    [
      "a binding's role",
      (role) => object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'it', { roleRef: roleRef(role) }),
    ],
  ])('is named by the error, and then replaces the object: %s', async (_, version) => {
    const { create, update, resource, live } = await scene(world);
    const uid = async () => (await live(version('one'))).metadata.uid;
    expect(await create([entry(version('one'))])).toSucceed();
    const first = await uid();
    expect(await update([entry(version('two'))])).toFailWith('Set recreate to true on entry');
    expect(await resource.rollback()).toSucceed();
    expect(await uid()).toBe(first);
    expect(await update([entry(version('two'), { recreate })], {}, { cleanup: false })).toSucceed();
    expect(await uid()).not.toBe(first);
    expect(await resource.rollback()).toSucceed();
    expect(await resource.delete()).toSucceed();
    expect(await live(version('one'))).toBeUndefined();
  });

  test.concurrent('deletes nothing for a change that is allowed or an object that is invalid', async () => {
    const { create, update, live } = await scene(world);
    const attempt = (content) => update([entry(content, { recreate })]);
    expect(await create([entry(selecting('one'), { recreate })])).toSucceed();
    const { uid } = (await live(selecting('one'))).metadata;
    expect(await attempt(selecting('one', 'app:2'))).toSucceed();
    expect(await attempt(withMetadata(selecting('one'), { labels: { a: 'field is immutable' } }))).toFailWith('labels');
    expect(await attempt(selecting('two', ''))).toFailWith('image: Required value');
    expect((await live(selecting('one'))).metadata.uid).toBe(uid);
  });

  const volume = (name, path) =>
    object('v1', 'PersistentVolume', name, {
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        storageClassName: name,
        hostPath: { path },
      },
    });
  test.concurrent.each([
    ['PersistentVolumeClaim', (name, changed) => volumeClaim(name, { storageClassName: changed ? 'fast' : 'slow' })],
    ['PersistentVolume', (name, changed) => volume(name, changed ? '/b' : '/a')],
    [
      'CustomResourceDefinition',
      (name, changed) => widgetCrd(`${name}.example.com`, changed ? 'Cluster' : 'Namespaced'),
    ],
  ])('never applies to a %s', async (kind, version) => {
    const { create, update, live, Namespace } = await scene(world);
    expect(await create([entry(version(Namespace, false), { recreate })])).toSucceed();
    const { uid } = (await live(version(Namespace, false))).metadata;
    expect(await update([entry(version(Namespace, true), { recreate })])).toFailWith(`A ${kind} holds data`);
    const { metadata } = await live(version(Namespace, false));
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
  });

  test.concurrent('is implied for a Job that ended and awaits its TTL', async () => {
    const { create, update, live } = await scene(world);
    const migration = (image) => entry(job('migration', image, { ttlSecondsAfterFinished: 3600 }));
    const image = async () => (await live(migration('').content)).spec.template.spec.containers[0].image;
    const ended = () =>
      eventually(async () => expect((await live(migration('').content)).status.completionTime).toBeDefined());
    expect(await create([migration('app:1')], { Wait: true })).toSucceed();
    await ended();
    expect(await update([migration('stand-in/delay:600000')])).toSucceed();
    expect(await image()).toBe('stand-in/delay:600000');
    expect(await update([migration('app:3')])).toFailWith('Set recreate to true');
  });
});
