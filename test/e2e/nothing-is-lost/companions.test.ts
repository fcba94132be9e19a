// A deletion is judged by all that goes with it.
import { configMap, volumeClaim, widgetCrd, withMetadata, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { type Holder, holders } from '../../support/holders';
import { sample, widget } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');
const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const ownedBy = (object, { apiVersion, kind, metadata: { name, uid } }) =>
  withMetadata(object, { ownerReferences: [{ apiVersion, kind, name, uid }] });
const database = (whenDeleted) =>
  workload('StatefulSet', 'db', 'app:1', {
    replicas: 2,
    podManagementPolicy: 'Parallel',
    volumeClaimTemplates: [data],
    persistentVolumeClaimRetentionPolicy: { whenDeleted },
  });

/** A scene whose namespace is the stack's to create. */
async function inOwnNamespace() {
  const scene = await holders(world, { namespace: world.uniqueName() });
  return { ...scene, space: sample('v1', 'Namespace', scene.Namespace) };
}

test.concurrent.each([
  ['a volume claim', data],
  ['a workload', workload('Deployment', 'theirs')],
  [
    'a release',
    sample('v1', 'Secret', 'sh.helm.release.v1.x.v1', {}, { labels: { owner: 'helm', status: 'deployed' } }),
  ],
])("a Namespace stays for %s of someone else's, and a stack of the same name takes it back", async (_, theirs) => {
  const { holder, uid, byHand, space, stack, Namespace } = await inOwnNamespace();
  const app = holder('manifest');
  expect(await app.install([space, configMap('a')])).toSucceed();
  const original = (await byHand(theirs)).metadata.uid;
  const deleted = await app.delete();
  expect(deleted).toSucceed();
  expect(deleted.reason).toContain(`Left Namespace ${Namespace}: ${theirs.kind} ${Namespace}/${theirs.metadata.name}`);
  expect([await uid(theirs), await uid(configMap('a'))]).toEqual([original, undefined]);

  const properties = { Objects: [{ name: 'space', content: space }] };
  const StackId = world.cloud.cloudFormation.stackId(stack);
  expect(await world.send({ ...world.event('Create', { properties }), StackId })).toSucceed();
});

test.concurrent(
  "a Namespace goes with the volume claims of the stack's StatefulSet, and with a stray ConfigMap",
  async () => {
    const { holder, uid, byHand, space } = await inOwnNamespace();
    const [base, app] = [holder('manifest', 'Base'), holder('chart')];
    expect(await base.install([space])).toSucceed();
    expect(await app.install([database('Retain')])).toSucceed();
    await byHand(configMap('stray'));
    await eventually(async () => expect(await uid(volumeClaim('data-db-1'))).toBeDefined());
    expect(await app.delete()).toSucceed();
    expect(await base.delete()).toSucceed();
    expect(await uid(space)).toBeUndefined();
  },
);

test.concurrent(
  "a CRD stays for an object that someone else's owner keeps, and goes with one that the stack's owned",
  async () => {
    for (const isOurs of [false, true]) {
      const { holder, uid, byHand, live, Namespace } = await holders(world);
      const [crd, made] = [widgetCrd(`${Namespace}.example.com`), widget(`${Namespace}.example.com`, 'made')];
      const app = holder('manifest');
      expect(await app.install([crd, configMap('ours')])).toSucceed();
      const owner = isOurs ? await live(configMap('ours')) : await byHand(configMap('theirs'));
      await eventually(() => byHand(ownedBy(made, owner)));
      expect(await app.delete()).toSucceed();
      expect(await uid(crd)).toEqual(isOurs ? undefined : expect.any(String));
      if (!isOurs) expect(await uid(made)).toBeDefined();
    }
  },
);

test.concurrent.each<Holder>(['manifest', 'chart'])(
  "the garbage collector does not take a retained claim along with the StatefulSet of a %s, but takes the set's own",
  async (type) => {
    const { holder, resource, uid, live, Namespace } = await holders(world);
    const [first, second] = [volumeClaim('data-db-0'), volumeClaim('data-db-1')];
    const [volumes, app] = [resource('Volumes'), holder(type)];
    expect(await volumes.create({ Namespace, Objects: [{ name: 'data', content: first, retain: true }] })).toSucceed();
    expect(await app.install([database('Delete')])).toSucceed();
    await eventually(async () => {
      for (const claim of [first, second]) expect((await live(claim))?.metadata.ownerReferences).toHaveLength(1);
    });
    const original = await uid(first);
    expect(await app.delete()).toSucceed();
    expect(await volumes.delete()).toSucceed();
    await eventually(async () => {
      expect(await uid(second)).toBeUndefined();
      expect((await live(first)).metadata.ownerReferences.map(({ kind }) => kind)).toEqual(['Namespace']);
    });
    expect(await uid(first)).toBe(original);
  },
);

test.concurrent("an adopted Secret outlasts the stack's object that has come to own it, through a chain", async () => {
  const { holder, uid, live, byHand } = await holders(world);
  const [app, login] = [holder('manifest'), sample('v1', 'Secret', 'login')];
  expect(await app.install([configMap('owner')])).toSucceed();
  const middle = await byHand(ownedBy(sample('v1', 'ServiceAccount', 'middle'), await live(configMap('owner'))));
  const original = (await byHand(ownedBy(login, middle))).metadata.uid;
  expect(await holder('manifest', 'Login').install([login], { Adopt: true })).toSucceed();
  expect(await app.delete()).toSucceed();
  await eventually(async () =>
    expect((await live(login)).metadata.ownerReferences).toMatchObject([{ kind: 'Namespace' }]),
  );
  expect([await uid(login), await uid(middle)]).toEqual([original, undefined]);
});

test.concurrent("Helm's keep policy holds in a manifest", async () => {
  const { holder, uid } = await holders(world);
  const app = holder('manifest');
  expect(await app.install([withMetadata(data, KEEP)])).toSucceed();
  expect((await app.delete()).reason).toContain('data: it is retained');
  expect(await uid(data)).toBeDefined();
});

test.concurrent.each([
  ['the claim', { claim: true }, ['claim', 'volume']],
  ['the volume', { volume: true }, ['claim', 'volume']],
  ['neither', {}, []],
])('of a bound claim and its volume, with %s retained, both stay or both go', async (_, retain, staying) => {
  const { resource, Namespace } = await holders(world);
  const volume = sample('v1', 'PersistentVolume', Namespace, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      persistentVolumeReclaimPolicy: retain.volume ? 'Delete' : 'Retain',
      csi: { driver: 'disk.example.com', volumeHandle: Namespace },
    },
  });
  const contents = { claim: volumeClaim('data', { storageClassName: '', volumeName: Namespace }), volume };
  const Objects = Object.entries(contents).map(([name, content]) => ({
    name,
    content,
    retain: !!retain[name],
    dependsOn: name === 'claim' ? ['volume'] : [],
  }));
  const now = async () => ({
    claim: await world.kube.get('v1', 'PersistentVolumeClaim', Namespace, 'data'),
    volume: await world.kube.get('v1', 'PersistentVolume', undefined, Namespace),
  });
  const app = resource('App');
  expect(await app.create({ Namespace, Objects })).toSucceed();
  await eventually(async () => expect((await now()).claim.status.phase).toBe('Bound'));
  expect(await app.delete()).toSucceed();
  const left = Object.entries(await now()).filter(([, live]) => live && !live.metadata.deletionTimestamp);
  expect(left.map(([name]) => name)).toEqual(staying);
});
