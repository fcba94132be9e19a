// An update takes away no replica that it did not ask to lose, and no volume before the commit.
import { ageLease } from '../../support/claims';
import { configMap, volumeClaim, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { type Holder, holders } from '../../support/holders';
import { sample } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const TYPES: Holder[] = ['manifest', 'chart'];
const web = (replicas?, image = 'app:1') => workload('Deployment', 'web', image, { replicas });
const db = (replicas, claim = {}, more = {}) =>
  workload('StatefulSet', 'db', 'app:1', {
    replicas,
    podManagementPolicy: 'Parallel',
    volumeClaimTemplates: [volumeClaim('data', claim)],
    persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete', ...more },
  });
/** Without metrics, the real controller only keeps the count within its bounds. */
const autoscaler = ({ apiVersion, kind, metadata: { name } }, minReplicas) =>
  sample('autoscaling/v2', 'HorizontalPodAutoscaler', name, {
    spec: { scaleTargetRef: { apiVersion, kind, name }, minReplicas, maxReplicas: 9 },
  });

async function setUp(options = {}) {
  const scene = await holders(world, options);
  const volumes = () => Promise.all([0, 1, 2].map((n) => scene.uid(volumeClaim(`data-db-${n}`))));
  return {
    ...scene,
    volumes,
    allVolumes: () => eventually(async () => (expect(await volumes()).not.toContain(undefined), volumes())),
    replicas: async (object) => (await scene.live(object)).spec.replicas,
    scale: ({ kind, metadata }, count) => scene.kubectl(['scale', `${kind}/${metadata.name}`, `--replicas=${count}`]),
  };
}

test.concurrent.each([
  ['manifest', {}],
  ['chart', {}],
  ['chart', { ServerSide: false }],
])("an update of a %s leaves an autoscaler's replicas, until the autoscaler leaves: %j", async (type, more) => {
  const { holder, replicas, scale, live } = await setUp();
  const [app, scaler] = [holder(type as Holder), autoscaler(web(), 1)];
  expect(await app.install([web(2), scaler], more)).toSucceed();
  await scale(web(), 4);
  expect(await app.change([web(2, 'app:2'), scaler], more)).toSucceed();
  expect((await live(web())).spec).toMatchObject({
    replicas: 4,
    template: { spec: { containers: [{ image: 'app:2' }] } },
  });
  expect(await app.rollback()).toSucceed();
  expect(await replicas(web())).toBe(4);
  expect(await app.change([web(2)], more)).toSucceed();
  expect(await replicas(web())).toBe(2);
});

test.concurrent.each([
  ['manifest', {}],
  ['chart', {}],
  ['chart', { ServerSide: false }],
])('a %s that hands the count over to an autoscaler keeps its replicas: %j', async (type, more) => {
  const { holder, replicas } = await setUp();
  const app = holder(type as Holder);
  expect(await app.install([web(3)], more)).toSucceed();
  expect(await app.change([web(), autoscaler(web(), 1)], more)).toSucceed();
  expect(await replicas(web())).toBe(3);
});

test.concurrent(
  "a count that the template names for the first time takes none of an autoscaler's replicas",
  async () => {
    const { holder, replicas, scale } = await setUp();
    const [app, scaler] = [holder('manifest'), autoscaler(web(), 1)];
    expect(await app.install([web(), scaler])).toSucceed();
    await scale(web(), 4);
    expect(await app.change([web(2), scaler])).toSucceed();
    expect(await replicas(web())).toBe(4);
  },
);

test.concurrent.each(TYPES)('an update of a %s deletes no volume of a replica that was added by hand', async (type) => {
  const { holder, replicas, scale } = await setUp();
  const app = holder(type);
  expect(await app.install([db(1), configMap('a')])).toSucceed();
  await scale(db(1), 3);
  expect((await app.change([db(1), configMap('a', { v: '2' })])).reason).toContain('keeps the 3 replicas');
  expect(await replicas(db(1))).toBe(3);
});

test.concurrent.each(TYPES)('a scale-down of a %s deletes volumes only in the cleanup', async (type) => {
  const { holder, replicas, volumes, allVolumes } = await setUp({ described: true });
  const app = holder(type);
  expect(await app.install([db(3)])).toSucceed();
  const originals = await allVolumes();
  expect(await app.change([db(1)])).toSucceed();
  expect(await replicas(db(1))).toBe(3);
  expect(await app.rollback()).toSucceed();
  expect([await replicas(db(1)), await volumes()]).toEqual([3, originals]);

  expect(await app.change([db(1)])).toSucceed();
  expect(await app.cleanup()).toSucceed();
  expect(await replicas(db(1))).toBe(1);
  await eventually(async () => expect(await volumes()).toEqual([originals[0], undefined, undefined]));
});

test.concurrent('with rollback off such a scale-down is refused, and Prune: Immediate agrees to it', async () => {
  const { holder, replicas } = await setUp({ described: { disableRollback: true } });
  const app = holder('manifest');
  expect(await app.install([db(3)])).toSucceed();
  expect(await app.change([db(1)])).toFailWith('StatefulSet', 'deletes their volumes');
  expect(await replicas(db(1))).toBe(3);
  expect(await app.change([db(1)], { Prune: 'Immediate' })).toSucceed();
  expect(await replicas(db(1))).toBe(1);
});

test.concurrent('a giver that prunes at once does not scale down what its taker has put off', async () => {
  const { holder, replicas } = await setUp({ described: true });
  const [giver, taker] = [holder('manifest', 'Giver'), holder('manifest', 'Taker')];
  expect(await giver.install([db(3)])).toSucceed();
  expect(await taker.install([db(1)])).toSucceed();
  expect(await giver.change([], { Prune: 'Immediate' })).toSucceed();
  expect(await replicas(db(1))).toBe(3);
});

test.concurrent('a kill while volumes grow changes neither whose the StatefulSet is nor its replicas', async () => {
  const proxy = await world.faultProxy();
  const { holder, byHand, replicas, scale, uid, allVolumes, volumes, Namespace, event, live } = await setUp({
    function: proxy.function,
  });
  const expandable = { provisioner: 'example.com/disk', allowVolumeExpansion: true };
  await world.kube.create(sample('storage.k8s.io/v1', 'StorageClass', Namespace, expandable));
  const set = (storage) =>
    db(1, { storageClassName: Namespace, resources: { requests: { storage } } }, { whenDeleted: 'Delete' });
  const app = holder('manifest');
  await byHand(set('1Gi'));
  expect(await app.install([set('1Gi')], { Adopt: true })).toSucceed();
  await scale(set('1Gi'), 3);
  const [original, originals] = [await uid(set('1Gi')), await allVolumes()];
  await eventually(async () => {
    for (const { status } of await world.kube.list('v1', 'PersistentVolumeClaim', Namespace))
      expect(status.phase).toBe('Bound');
  });

  const properties = { Namespace, Adopt: true, Objects: [{ name: 'entry0', content: JSON.stringify(set('2Gi')) }] };
  const update = event('Update', {
    logicalId: app.logicalId,
    physicalId: app.physicalId,
    properties,
    oldProperties: {},
  });
  const hasDeleted = () =>
    proxy.requests.some(({ method, path }) => method === 'DELETE' && path.includes('/statefulsets/'));
  const hold = proxy.hold(({ method, path }) => method === 'GET' && path.includes('/statefulsets/') && hasDeleted());
  let invocation;
  void hold.reached.then(() => invocation.kill()).then(() => hold.release('reset'));
  expect((await world.send(update, { onStart: (started) => (invocation = started) })).status).toBe('TIMEOUT');
  await eventually(async () => expect(await live(set('1Gi'))).toBeUndefined());
  await ageLease(world, update);
  expect(await world.send(update)).toSucceed();
  expect(await replicas(set('2Gi'))).toBe(3);
  expect(await uid(set('2Gi'))).not.toBe(original);
  expect((await app.delete()).reason).toContain('db: the stack did not create it');
  expect(await volumes()).toEqual(originals);
});
