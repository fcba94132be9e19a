import { chartFolder, helmResource, inlineChart, notesOf, statuses } from '../../support/charts';
import { eventually } from '../../support/eventually';
import { useWorld } from '../../support/world';

const world = useWorld();
let Chart;
beforeAll(async () => (Chart = await inlineChart(world)));

async function scene() {
  const Namespace = await world.namespace();
  return {
    Namespace,
    saying: (text, more = {}) => ({ Name: 'app', Namespace, Chart, Values: { text }, ...more }),
    notes: (name = 'app') => notesOf(world, Namespace, name),
    byHand: (verb, text) => world.helm([verb, 'app', chartFolder('notes'), '-n', Namespace, '--set', `text=${text}`]),
  };
}

test.concurrent('renaming the logical id keeps the release, and rolling that back restores its values', async () => {
  const { Namespace, saying, notes } = await scene();
  const [first, second, third] = [helmResource(world), helmResource(world), helmResource(world)];
  expect(await first.create(saying('a'))).toSucceed();
  const { uid } = await notes();

  expect(await second.create(saying('a'))).toSucceed();
  expect(await first.delete()).toSucceed();
  expect(await statuses(world, Namespace, 'app')).toEqual(['deployed']);

  expect(await third.create(saying('b'))).toSucceed();
  expect(await notes()).toMatchObject({ uid, text: 'b' });
  expect(await third.delete()).toSucceed();
  expect(await notes()).toMatchObject({ uid, text: 'a' });

  expect(await second.delete()).toSucceed();
  expect(await notes()).toBeUndefined();
});

test.concurrent('a new name or namespace is installed first, and the old release goes at cleanup', async () => {
  const { saying, notes } = await scene();
  const release = helmResource(world);
  expect(await release.create(saying('a'))).toSucceed();
  const { uid } = await notes();

  expect(await release.update(saying('b', { Name: 'renamed' }), { cleanup: false })).toSucceed();
  expect([await notes(), await notes('renamed')]).toMatchObject([{ text: 'a' }, { text: 'b' }]);
  expect(await release.rollback({ reverseUpdate: true })).toSucceed();
  expect([await notes(), await notes('renamed')]).toMatchObject([{ uid, text: 'a' }, undefined]);

  const Namespace = world.uniqueName();
  expect(await release.update(saying('c', { Namespace, CreateNamespace: true }))).toSucceed();
  expect([await notes(), await notesOf(world, Namespace, 'app')]).toMatchObject([undefined, { text: 'c' }]);
  expect(await release.delete()).toSucceed();
  expect(await world.kube.get('v1', 'Namespace', undefined, Namespace)).toBeUndefined();
});

test.concurrent('a new cluster gets the release first, and the old one loses it at cleanup', async () => {
  const { Namespace, saying, notes } = await scene();
  const other = await world.secondCluster();
  const release = helmResource(world);
  expect(await release.create(saying('a'))).toSucceed();
  expect(
    await release.update(saying('b', { Cluster: other.name, CreateNamespace: true }), { cleanup: false }),
  ).toSucceed();
  expect(await notes()).toMatchObject({ text: 'a' });
  expect(await release.cleanup()).toSucceed();
  expect(await notes()).toBeUndefined();
  expect(await other.kube.get('v1', 'ConfigMap', Namespace, 'app')).toMatchObject({ data: { text: 'b' } });
});

test.concurrent(
  "someone else's release is refused and survives the rollback; adopted, it is never deleted",
  async () => {
    const { Namespace, saying, notes } = await scene();
    // As Helm 3 installs it.
    await world.helm(['install', 'app', chartFolder('notes'), '-n', Namespace, '--server-side=false']);
    const theirs = await notes();
    const release = helmResource(world);
    expect(await release.create(saying('a'))).toFailWith(
      `Helm release ${Namespace}/app`,
      "is not this stack's",
      'Adopt',
    );
    expect(await release.delete()).toSucceed();
    expect(await notes()).toEqual(theirs);

    expect(await release.create(saying('a', { Adopt: true }))).toSucceed();
    expect(await helmResource(world, { stack: 'other' }).create(saying('b'))).toFailWith(
      `held by resource ${release.logicalId}`,
    );
    expect(await release.delete()).toSucceed();
    expect(await notes()).toMatchObject({ uid: theirs.uid, text: 'a' });
    expect(await release.create(saying('a'))).toFailWith("is not this stack's");
  },
);

test.concurrent('an upgrade by hand is overwritten, but a reinstall by hand is not ours', async () => {
  const { Namespace, saying, notes, byHand } = await scene();
  const release = helmResource(world);
  expect(await release.create(saying('a'))).toSucceed();
  await byHand('upgrade', 'theirs');
  await world.kube.patch('v1', 'ConfigMap', Namespace, 'app', { data: { text: 'edited' } });
  expect(await release.update(saying('a', { Wait: true }))).toSucceed();
  expect(await notes()).toMatchObject({ text: 'a' });

  await world.kubectl(['delete', 'configmap', 'app', '-n', Namespace]);
  expect((await release.update(saying('a', { Reconcile: true }))).data.Revision).toBe('3');
  expect(await notes()).toMatchObject({ text: 'a' });

  await world.helm(['uninstall', 'app', '-n', Namespace]);
  await byHand('install', 'theirs');
  expect(await release.update(saying('b'))).toFailWith('recreated outside the stack');
  expect(await release.rollback()).toSucceed();
  expect(await release.delete()).toSucceed();
  expect(await notes()).toMatchObject({ text: 'theirs' });
});

test.concurrent("an object that is not the release's is neither taken nor deleted, even with Adopt", async () => {
  const { Namespace, saying } = await scene();
  const theirs = await world.kube.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'app', namespace: Namespace },
  });
  const release = helmResource(world);
  expect(await release.create(saying('a', { Adopt: true }))).toFailWith('ConfigMap "app"', 'cannot be imported');
  expect(await release.delete()).toSucceed();
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'app')).toEqual(theirs);
});

test.concurrent('an uninstall waits for finalizers while the controller runs, and spares what Helm keeps', async () => {
  const { Namespace, saying, notes } = await scene();
  const INGRESS = ['networking.k8s.io/v1', 'Ingress', Namespace, 'web'] as const;
  const spec = { defaultBackend: { service: { name: 'web', port: { number: 80 } } } };
  const objects = [
    {
      apiVersion: INGRESS[0],
      kind: 'Ingress',
      metadata: { name: 'web', finalizers: ['ingress.k8s.aws/resources'] },
      spec,
    },
    ...['marked', 'moved'].map((name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name } })),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'slow', finalizers: ['example.com/slow'] } },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'kept', annotations: { 'helm.sh/resource-policy': 'keep' } },
    },
  ];
  const release = helmResource(world);
  expect(await release.create(saying('a', { Values: { objects } }))).toSucceed();
  await world.kubectl(['annotate', '-n', Namespace, 'secret', 'marked', 'helm.sh/resource-policy=keep']);
  await world.kubectl([
    'annotate',
    '-n',
    Namespace,
    'secret',
    'moved',
    'meta.helm.sh/release-name=other',
    '--overwrite',
  ]);
  const options = { type: 'Custom::HelmRelease', logicalId: release.logicalId, physicalId: release.physicalId };
  const hurried = world.event('Delete', { ...options, properties: saying('a', { ServiceTimeout: 12 }) });
  expect(await world.send(hurried)).toFailWith('ingress.k8s.aws/resources', 'load balancer');
  expect(await notes()).toBeDefined();

  await world.kube.patch(...INGRESS, { metadata: { finalizers: null } });
  const deleting = release.delete();
  await eventually(async () => expect(await statuses(world, Namespace, 'app')).toEqual(['uninstalled']));
  await world.kube.patch('v1', 'Secret', Namespace, 'slow', { metadata: { finalizers: null } });
  expect(await deleting).toSucceed();
  expect((await world.kube.list('v1', 'Secret', Namespace)).map(({ metadata }) => metadata.name)).toEqual([
    'kept',
    'marked',
    'moved',
  ]);
});
