// A cluster that is gone, forbidden or unreachable is in clusters/connections.test.ts.
import { eventually } from '../../support/eventually';
import { asEntries, sample, settings, widget, widgetCrd, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();

async function created(objects: object[], properties = {}) {
  const [Namespace, resource] = [await world.namespace(), world.resource()];
  expect(await resource.create({ Namespace, Objects: asEntries(...objects), ...properties })).toSucceed();
  return { Namespace, resource };
}

test('succeeds when an object is gone already, and when it comes again', async () => {
  const { Namespace, resource } = await created([settings('gone'), settings('there')]);
  await world.kube.delete('v1', 'ConfigMap', Namespace, 'gone');
  expect(await resource.delete()).toSucceed();
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'there')).toBeUndefined();
  expect(await resource.delete()).toSucceed();
});

test('succeeds when the kind is gone, and finds an object under the version that is served now', async () => {
  const [gone, moved] = ['gone', 'moved'].map((name) => `${world.uniqueName(name)}.example.com`);
  for (const group of [gone, moved]) await world.kube.create(widgetCrd(group));
  const { Namespace, resource } = await created([widget(gone, 'w'), widget(moved, 'w')]);
  const crd = (group) =>
    ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', undefined, `widgets.${group}`] as const;
  const [v1] = widgetCrd(moved)['spec'].versions;
  await world.kube.patch(...crd(moved), {
    spec: {
      versions: [
        { ...v1, served: false },
        { ...v1, name: 'v2', storage: false },
      ],
    },
  });
  await world.kube.delete(...crd(gone));
  await eventually(async () => {
    expect(await world.kube.get(...crd(gone))).toBeUndefined();
    expect(await world.kube.get(`${moved}/v2`, 'Widget', Namespace, 'w')).toBeDefined();
  });
  expect(await resource.delete()).toSucceed();
  expect(await world.kube.get(`${moved}/v2`, 'Widget', Namespace, 'w')).toBeUndefined();
});

test.each([
  ['a misspelt property', { Object: [] }],
  ['broken YAML', { Objects: asEntries('a: [') }],
  ['a cluster that is no name', { Objects: [], Cluster: ['a'] }],
  ['a cluster that never existed', { Objects: [], Cluster: 'absent' }],
  ['a kind that never existed', { Objects: asEntries(sample('v1', 'Nothing', 'a')) }],
  ['a name that the server refuses', { Objects: asEntries(settings('Not_A_Name')) }],
])('succeeds after a Create that failed for %s', async (_, properties) => {
  const resource = world.resource();
  expect(await resource.create(properties)).toFailWith();
  expect(await resource.delete()).toSucceed();
});

test('removes what a failed Create had written', async () => {
  const [Namespace, resource] = [await world.namespace(), world.resource()];
  const Objects = asEntries(settings('a'), workload('b', { spec: { replicas: -1 } }));
  expect(await resource.create({ Namespace, Objects })).toFailWith('spec.replicas');
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'a')).toBeDefined();
  expect(await resource.delete()).toSucceed();
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'a')).toBeUndefined();
});

test("takes a Job's pods with it", async () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image: 'job' }] } };
  const { Namespace, resource } = await created([sample('batch/v1', 'Job', 'once', { spec: { template } })], {
    Wait: true,
  });
  expect(await world.kube.list('v1', 'Pod', Namespace)).toHaveLength(1);
  expect(await resource.delete()).toSucceed();
  await eventually(async () => expect(await world.kube.list('v1', 'Pod', Namespace)).toEqual([]));
});

test('fails in time, naming the finalizer that holds an object, and succeeds once that is off', async () => {
  const [Namespace, resource] = [await world.namespace(), world.resource('Held')];
  const properties = { Namespace, Objects: asEntries(settings('held', {}, { finalizers: ['example.com/hold'] })) };
  expect(await resource.create(properties)).toSucceed();
  const hurried = {
    logicalId: 'Held',
    physicalId: resource.physicalId,
    properties: { ...properties, ServiceTimeout: 10 },
  };
  expect(await world.send(world.event('Delete', hurried))).toFailWith(/^ConfigMap \S+\/held: .*example\.com\/hold/);
  await world.kube.patch('v1', 'ConfigMap', Namespace, 'held', { metadata: { finalizers: null } });
  expect(await resource.delete()).toSucceed();
});
