// An undo writes what its update wrote and nothing else, so nothing else can fail it.
import { ageLease } from '../../support/claims';
import { configMap, entry, job, volumeClaim, withMetadata, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { holders, PAIRS } from '../../support/holders';
import { sample } from '../../support/samples';
import { undoing, ways } from '../../support/undoing';
import { useWorld } from '../../support/world';

const world = useWorld();
const web = (image, ofPod = {}) => workload('Deployment', 'web', image, { replicas: 1 }, ofPod);
const containerOf = (object) => object?.spec.template.spec.containers[0];
const settings = (v) => configMap('settings', { v });
const withVolumes = (more = {}) =>
  workload('StatefulSet', 'db', 'app:1', {
    replicas: 0,
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: volumeClaim('data').spec }],
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
    ...more,
  });

/** From its return on, the server refuses every write of a Deployment or StatefulSet in the namespace. */
async function forbidWorkloads(namespace: string) {
  const policy = (kind, spec) =>
    world.kube.create(sample('admissionregistration.k8s.io/v1', kind, namespace, { spec }));
  const rule = {
    apiGroups: ['apps'],
    apiVersions: ['v1'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['deployments', 'statefulsets'],
  };
  await policy('ValidatingAdmissionPolicy', {
    matchConstraints: {
      resourceRules: [rule],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    },
    validations: [
      { expression: "request.userInfo.username.startsWith('system:')", message: 'this registry is forbidden' },
    ],
  });
  await policy('ValidatingAdmissionPolicyBinding', { policyName: namespace, validationActions: ['Deny'] });
  const probe = () =>
    world.kubectl(['-n', namespace, 'create', 'deployment', 'probe', '--image=a', '--dry-run=server']);
  await eventually(async () => expect((await probe()).stderr).toContain('forbidden'));
}

test.concurrent.each(ways(1, 2, 5, 7, 8))(
  'what a policy kept the update from writing is left alone: %s, by %s, status known: %s',
  async (...way) => {
    const { Namespace, live, kubectl, install, change, rollback } = await undoing(world, way);
    expect(await install([settings('1'), web('app:1')])).toSucceed();
    await forbidWorkloads(Namespace);
    expect(await change([settings('2'), web('app:2')])).toFailWith('this registry is forbidden');
    await kubectl(['scale', 'deployment/web', '--replicas=3']);
    expect(await rollback()).toSucceed();
    expect([(await live(web(''))).spec.replicas, (await live(settings(''))).data.v]).toEqual([3, '1']);
  },
);

test.concurrent.each(ways(1, 6))(
  'an edit of what the update did not change stays: %s, by %s, status known: %s',
  async (...way) => {
    const { live, kubectl, install, change, rollback } = await undoing(world, way);
    expect(await install([settings('1'), web('app:1')])).toSucceed();
    expect(await change([settings('2'), web('app:1')])).toSucceed();
    await kubectl(['set', 'image', 'deployment/web', 'main=hotfix']);
    expect(await rollback()).toSucceed();
    expect([containerOf(await live(web(''))).image, (await live(settings(''))).data.v]).toEqual(['hotfix', '1']);
  },
);

test.concurrent.each(ways(2, 8, 10).filter(([, by]) => by !== 'a reverse Update'))(
  'what the update left for the cleanup keeps its hotfix, and what it deleted returns: %s, by %s, status known: %s',
  async (...way) => {
    const { live, kubectl, install, change, rollback } = await undoing(world, way);
    expect(await install([settings('1'), web('app:1')])).toSucceed();
    await kubectl(['patch', 'configmap/settings', '-p', '{"data":{"v":"hotfix"}}']);
    expect(await change([])).toSucceed();
    expect(await rollback()).toSucceed();
    expect([containerOf(await live(web(''))).image, (await live(settings(''))).data.v]).toEqual(['app:1', 'hotfix']);
  },
);

test.concurrent.each(['left for the cleanup', 'not changed'])(
  'what the update has %s is put back after a rollback hook has written it',
  async (fate) => {
    const { holder, live } = await holders(world, { described: true });
    const release = holder('chart');
    const hook = withMetadata(settings('maintenance'), { annotations: { 'helm.sh/hook': 'pre-rollback' } });
    expect(await release.install([settings('1'), hook, web('app:1')])).toSucceed();
    expect(await release.change([...(fate === 'not changed' ? [settings('1')] : []), web('app:2')])).toSucceed();
    expect(await release.rollback()).toSucceed();
    expect((await live(settings(''))).data.v).toBe('1');
  },
);

test.concurrent.each(PAIRS)('a move from a %s to a %s that a policy refused is undone', async (from, to) => {
  const { Namespace, holder, live } = await holders(world, { described: true });
  const [giver, taker] = [holder(from, 'Giver'), holder(to, 'Taker')];
  expect(await giver.install([withVolumes()])).toSucceed();
  expect(await taker.install([settings('1')])).toSucceed();
  await forbidWorkloads(Namespace);
  const moved = withVolumes({ minReadySeconds: 1 });
  expect(await taker.change([settings('2'), moved])).toFailWith('this registry is forbidden');
  expect(await taker.rollback()).toSucceed();
  expect([(await live(moved)).spec.minReadySeconds, (await live(settings(''))).data.v]).toEqual([undefined, '1']);
});

test.concurrent("a chart gets back what it had dropped with no field of the taker's", async () => {
  const { holder, live } = await holders(world, { described: true });
  const [giver, taker] = [holder('chart', 'Giver'), holder('manifest', 'Taker')];
  expect(await giver.install([withVolumes({ minReadySeconds: 1 }), settings('1')])).toSucceed();
  expect(await giver.change([settings('1')])).toSucceed();
  expect(await taker.install([withVolumes({ minReadySeconds: 1 })])).toSucceed();
  expect(await taker.undoCreate()).toSucceed();
  expect(await giver.rollback({ reverseUpdate: true })).toSucceed();
  expect(await giver.change([withVolumes(), settings('1')])).toSucceed();
  expect((await live(withVolumes())).spec).not.toHaveProperty('minReadySeconds');
});

test.concurrent.each(ways(0, 6))(
  'a refusal of what the update wrote fails the undo, until it is lifted: %s, by %s, status known: %s',
  async (...way) => {
    const { Namespace, app, live, install, change, rollback } = await undoing(world, way);
    expect(await install([settings('1'), web('app:1')])).toSucceed();
    expect(await change([settings('2'), web('app:2')])).toSucceed();
    await forbidWorkloads(Namespace);
    expect(await rollback()).toFailWith('this registry is forbidden', 'continue the rollback');
    expect((await live(settings(''))).data.v).toBe('1');
    await world.kube.delete(
      'admissionregistration.k8s.io/v1',
      'ValidatingAdmissionPolicyBinding',
      undefined,
      Namespace,
    );
    await eventually(async () => expect(await app.repeatLast()).toSucceed(), 60_000);
    expect(containerOf(await live(web(''))).image).toBe('app:1');
  },
);

test.concurrent.each(ways(1, 3, 6))(
  'an app that was down before fails no undo, and is named: %s, by %s, status known: %s',
  async (...way) => {
    const { live, install, change, rollback } = await undoing(world, way);
    const pod = (image) => workload('Deployment', 'web', image);
    const terms = { Wait: true, ServiceTimeout: 24 };
    expect(await install([pod('app:1')], terms)).toSucceed();
    await world.kube.patch('apps/v1', 'Deployment', (await live(web(''))).metadata.namespace, 'web', {
      spec: { minReadySeconds: 500, replicas: 2 },
    });
    expect(await change([pod('app:2')], { ServiceTimeout: 24 })).toSucceed();
    const undone = await rollback();
    expect(undone).toSucceed();
    expect(undone.said).toMatch(/Not ready: .*Deployment \S+\/web/);
    expect(containerOf(await live(web(''))).image).toBe('app:1');
  },
);

test.concurrent.each(ways(1, 2, 7, 8))(
  'a secret that is gone fails no undo: %s, by %s, status known: %s',
  async (...way) => {
    const { Namespace, live, install, change, rollback } = await undoing(world, way);
    const using = (name) => ({ Secrets: { P: { SecretId: `${Namespace}-${name}` } } });
    const app = (image) =>
      web(image, { containers: [{ name: 'main', image, env: [{ name: 'P', value: '{{secret:P}}' }] }] });
    for (const name of ['old', 'new']) world.cloud.secrets.put(`${Namespace}-${name}`, `the-${name}-password`);
    expect(await install([app('app:1')], using('old'))).toSucceed();
    world.cloud.secrets.delete(`${Namespace}-old`);
    expect(await change([app('app:2')], using('new'))).toSucceed();
    const undone = await rollback();
    expect(undone).toSucceed();
    // Helm's history still has the earlier value.
    const value = way[0] === 'chart' ? 'the-old-password' : 'the-new-password';
    expect(containerOf(await live(web('')))).toMatchObject({ image: 'app:1', env: [{ value }] });
    if (way[0] === 'manifest') expect(undone.said).toContain('Secrets.P cannot be restored');
  },
);

test.concurrent.each(ways(0, 6))(
  'volumes that grew with the replicas stay large: %s, by %s, status known: %s',
  async (...way) => {
    const { Namespace, live, install, change, rollback } = await undoing(world, way);
    await world.kube.create(
      sample('storage.k8s.io/v1', 'StorageClass', Namespace, {
        provisioner: 'a.invalid/b',
        allowVolumeExpansion: true,
      }),
    );
    const db = (replicas, storage) =>
      workload('StatefulSet', 'db', 'app:1', {
        replicas,
        persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
        volumeClaimTemplates: [
          {
            metadata: { name: 'data' },
            spec: { storageClassName: Namespace, accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
          },
        ],
      });
    const volume = () => live(sample('v1', 'PersistentVolumeClaim', 'data-db-0'));
    expect(await install([db(1, '1Gi')], { Wait: true })).toSucceed();
    const { uid } = (await volume()).metadata;
    expect(await change([db(2, '2Gi')], { Wait: true })).toSucceed();
    const undone = await rollback();
    expect(undone).toSucceed();
    expect(undone.said).toContain('it keeps its size of 2Gi');
    expect([(await live(db(0, ''))).spec.replicas, (await volume()).metadata.uid]).toEqual([1, uid]);
  },
);

test.concurrent('two resources that swap their releases get them back, with what one of them dropped', async () => {
  const { holder, uid, live } = await holders(world, { described: true });
  const [one, two] = [holder('chart', 'One'), holder('chart', 'Two')];
  expect(await one.install([volumeClaim('data'), settings('1')])).toSucceed();
  expect(await two.install([])).toSucceed();
  const original = await uid(volumeClaim('data'));
  expect(await two.change([settings('2')], { Name: 'one' })).toSucceed();
  expect(await one.change([volumeClaim('data')], { Name: 'two' })).toSucceed();
  for (const release of [one, two]) expect(await release.rollback({ reverseUpdate: true })).toSucceed();
  expect([await uid(volumeClaim('data')), (await live(settings(''))).data.v]).toEqual([original, '1']);
});

describe('in doubt, no old Job starts', () => {
  const migrate = (image, metadata = {}) =>
    withMetadata(job('migrate', image, { ttlSecondsAfterFinished: 0 }), metadata);

  test.concurrent.each(['manifest', 'chart'] as const)('in a %s', async (type) => {
    const { holder, live } = await holders(world);
    const app = holder(type);
    const ran = (outcome) => (
      expect(outcome).toSucceed(),
      eventually(async () => expect(await live(migrate(''))).toBeUndefined())
    );
    await ran(await app.install([migrate('app:1')]));
    await ran(await app.change([migrate('app:2')]));
    const undone = await app.rollback();
    expect(undone.reason).toContain('migrate: it has run');
    expect(undone.logs).not.toContain('"created"');
  });

  test.concurrent('nor for a new ServiceTimeout, where the stack can be asked', async () => {
    const { holder, live } = await holders(world, { described: true });
    const app = holder('manifest');
    expect(await app.install([migrate('app:1')])).toSucceed();
    await eventually(async () => expect(await live(migrate(''))).toBeUndefined());
    expect((await app.change([migrate('app:1')], { ServiceTimeout: 99 })).reason).toContain('migrate: it has run');
  });

  test.concurrent("nor a chart's upgrade hook", async () => {
    const { holder, live } = await holders(world);
    const release = holder('chart');
    const hook = (image) => withMetadata(job('migrate', image), { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    expect(await release.install([hook('app:1'), settings('1')])).toSucceed();
    expect(await release.change([hook('app:2'), settings('2')])).toSucceed();
    expect((await release.rollback()).reason).toContain('hooks did not run (Job migrate)');
    expect([containerOf(await live(hook(''))).image, (await live(settings(''))).data.v]).toEqual(['app:2', '1']);
  });
});

test.concurrent('a rollback hook that fails is skipped, and named', async () => {
  const { holder, live } = await holders(world, { described: true });
  const release = holder('chart');
  const hook = withMetadata(job('check', 'stand-in/fail'), { annotations: { 'helm.sh/hook': 'pre-rollback' } });
  expect(await release.install([hook, settings('1')])).toSucceed();
  expect(await release.change([hook, settings('2')])).toSucceed();
  expect((await release.rollback()).reason).toContain('its rollback hooks were skipped');
  expect((await live(settings(''))).data.v).toBe('1');
});

describe('an update that never reached its cluster', () => {
  async function setUp() {
    const proxy = await world.faultProxy();
    const scene = await holders(world, { function: proxy.function });
    const app = scene.holder('manifest');
    expect(await app.install([settings('1')], { ServiceTimeout: 14 })).toSucceed();
    return { ...scene, proxy, app, id: app.physicalId };
  }

  test.concurrent.each([true, false])('is undone without it; reverse Update: %s', async (reverseUpdate) => {
    const { proxy, app, id, live, claims } = await setUp();
    proxy.reset(() => 'reset');
    expect((await app.change([settings('2')], { ServiceTimeout: 8 })).status).toBe('FAILED');
    expect(await app.rollback({ reverseUpdate })).toSucceed();
    proxy.reset();
    expect([app.physicalId, (await live(settings(''))).data.v]).toEqual([id, '1']);
    expect(await app.delete()).toSucceed();
    expect([await live(settings('')), await claims()]).toEqual([undefined, []]);
  });

  test.concurrent(
    'but a rollback that has something to undo fails without it, however often it is continued',
    async () => {
      const { proxy, app, live } = await setUp();
      expect(await app.change([settings('2')])).toSucceed();
      proxy.reset(() => 400);
      expect((await app.rollback()).status).toBe('FAILED');
      expect((await app.repeatLast()).status).toBe('FAILED');
      proxy.reset();
      expect(await app.repeatLast()).toSucceed();
      expect((await live(settings(''))).data.v).toBe('1');
    },
  );

  test.concurrent('is undone all the same if an earlier delivery did', async () => {
    const { proxy, app, id, live, event, holding } = await setUp();
    const properties = {
      ...holding(entry(settings('2')), entry(configMap('last'), { dependsOn: ['settings'] })),
      Prune: 'Immediate',
    };
    const common = { logicalId: app.logicalId, properties };
    const update = event('Update', { ...common, physicalId: id, oldProperties: {} });
    const hold = proxy.hold(({ method, path }) => method === 'PATCH' && path.includes('/configmaps/last'));
    let invocation;
    void hold.reached.then(() => invocation.kill()).then(() => hold.release('reset'));
    await world.send(update, { onStart: (started) => (invocation = started) });
    expect((await live(settings(''))).data.v).toBe('2');
    await ageLease(world, update);
    proxy.reset(() => 400);
    const { physicalId } = await world.send(update);
    proxy.reset();
    expect(await world.send(event('Delete', { ...common, physicalId }))).toSucceed();
    expect((await live(settings(''))).data.v).toBe('1');
  });
});
