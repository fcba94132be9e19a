import { configMap, job, volumeClaim, widgetCrd, withMetadata, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { type Holder, holders } from '../../support/holders';
import { sample, widget } from '../../support/samples';
import { LONG } from '../../support/tier';
import { undoing, ways } from '../../support/undoing';
import { useWorld } from '../../support/world';

const world = useWorld();
const web = (image) => workload('Deployment', 'web', image);
const imageOf = (object) => object?.spec.template.spec.containers[0].image;
const asked = (stack) =>
  world.cloud.iam.calls.filter(
    ({ action, resource }) => action === 'cloudformation:DescribeStacks' && resource === world.stackId(stack),
  ).length;

test.concurrent.each(ways(3, 6))(
  'what cannot go back stays, is named, and stops nothing: %s, by %s, status known: %s',
  async (...way) => {
    const { Namespace, live, uid, install, change, again, rollback } = await undoing(world, way);
    await world.kube.create(
      sample('storage.k8s.io/v1', 'StorageClass', Namespace, {
        provisioner: 'a.invalid/b',
        allowVolumeExpansion: true,
      }),
    );
    const data = (storage) =>
      volumeClaim('data', { storageClassName: Namespace, resources: { requests: { storage } } });
    const group = `${Namespace}.example.com`;
    const [v1] = widgetCrd(group).spec.versions;
    const crd = (...versions) => ({ ...widgetCrd(group), spec: { ...widgetCrd(group).spec, versions } });
    expect(await install([data('1Gi'), crd(v1), web('app:1')])).toSucceed();
    await eventually(async () => expect((await live(data(''))).status.phase).toBe('Bound'));
    const original = await uid(data(''));

    expect(
      await change([data('2Gi'), crd({ ...v1, storage: false }, { ...v1, name: 'v2' }), web('app:2')]),
    ).toSucceed();
    const undone = await rollback();
    expect(undone).toSucceed();
    if (way[1] !== 'both')
      expect(undone.reason).toMatch(/(?=.*data: it keeps its size of 2Gi)(?=.*stored in \(v1, v2\))/);
    expect([imageOf(await live(web(''))), await uid(data('')), await live(configMap('added'))]).toEqual([
      'app:1',
      original,
      undefined,
    ]);
    expect((await live(crd())).spec.versions).toMatchObject([
      { name: 'v1', storage: true },
      { name: 'v2', storage: false },
    ]);
    await world.kube.create(widget(group, 'w', {}, { namespace: Namespace }));

    expect(await again([data('1Gi'), crd(v1), web('app:3')])).toSucceed();
    expect(await again([data('512Mi'), crd(v1), web('app:3')])).toFailWith('can not be less than');
  },
);

test.concurrent.each(ways(0))('an undo starts no Job that has run: %s, by %s, status known: %s', async (...way) => {
  const { live, install, change, rollback } = await undoing(world, way);
  const migrate = (image) => job('migrate', image, { ttlSecondsAfterFinished: 0 });
  expect(await install([migrate('app:1')])).toSucceed();
  await eventually(async () => expect(await live(migrate(''))).toBeUndefined());
  expect(await change([migrate('stand-in/never-ready')])).toSucceed();
  const running = await live(migrate(''));
  expect(await rollback()).toSucceed();
  expect((await live(migrate(''))).metadata.uid).toBe(running.metadata.uid);
});

test.concurrent.each([
  ['cannot start', 'stand-in/pull-failure', 'SUCCESS'],
  ['is running', 'stand-in/never-ready', 'FAILED'],
])('an update meets a Job with a TTL that %s', async (_, image, status) => {
  const { holder, Namespace } = await holders(world);
  const app = holder('manifest');
  const migrate = (image) => job('migrate', image, { ttlSecondsAfterFinished: 0 });
  expect(await app.install([migrate(image)])).toSucceed();
  await eventually(async () =>
    expect(await world.kube.list('v1', 'Pod', Namespace)).toMatchObject([{ status: { containerStatuses: [{}] } }]),
  );
  expect(await app.change([migrate('app:2')])).toMatchObject({ status });
});

test.concurrent.each(ways(2))(
  'an undo waits, and replaces a broken pod: %s, by %s, status known: %s',
  async (...way) => {
    const { live, install, change, rollback } = await undoing(world, way);
    const db = (image) => workload('StatefulSet', 'db', image);
    expect(await install([db('stand-in/delay:1500')], { Wait: true })).toSucceed();
    expect(await change([db('stand-in/pull-failure')])).toSucceed();
    const pod = () => live(sample('v1', 'Pod', 'db-0'));
    await eventually(async () => expect((await pod()).spec.containers[0].image).toBe('stand-in/pull-failure'));
    expect(await rollback()).toSucceed();
    expect(await pod()).toMatchObject({
      spec: { containers: [{ image: 'stand-in/delay:1500' }] },
      status: { conditions: expect.arrayContaining([expect.objectContaining({ type: 'Ready', status: 'True' })]) },
    });
  },
);

test.concurrent.each(ways(1))(
  'any other refusal fails an undo, after the rest: %s, by %s, status known: %s',
  async (...way) => {
    const { live, install, change, rollback } = await undoing(world, way);
    expect(await install([configMap('frozen', { v: '1' }), web('app:1')])).toSucceed();
    expect(await change([{ ...configMap('frozen', { v: '2' }), immutable: true }, web('app:2')])).toSucceed();
    const undone = await rollback();
    expect(undone).toFailWith('frozen', 'immutable', 'continue the rollback');
    expect(undone.reason).not.toMatch(/template\.|Set recreate/);
    expect(imageOf(await live(web('')))).toBe('app:1');
    if (way[1] === 'a Delete') expect(await live(configMap('added'))).toBeUndefined();
  },
);

describe.each(LONG ? [true, false] : [false])('a retry is no rollback; status known: %s', (described) => {
  test.concurrent('it replaces no Job, and passes no object by', async () => {
    const { holder, uid, byHand, kubectl, stack } = await holders(world, { described });
    const app = holder('manifest');
    const having = (v, image = 'stand-in/never-ready') => [configMap('c', { v }), job('j', image)];
    expect(await app.install(having('1'))).toSucceed();
    const running = await uid(job('j', ''));
    expect(await app.change(having('2'))).toSucceed();
    expect(asked(stack)).toBe(0);
    expect(await app.rollback()).toSucceed();
    expect(asked(stack)).toBe(1);

    await kubectl(['delete', 'configmap', 'c']);
    await byHand(configMap('c'));
    expect(await app.change(having('2'))).toFailWith("is not this stack's");
    expect(await app.rollback()).toSucceed();
    await kubectl(['delete', 'configmap', 'c']);
    for (let attempt = 0; attempt < 2; attempt++)
      expect(await app.change(having('1', 'app:2'))).toFailWith('Set recreate');
    expect(await uid(job('j', ''))).toBe(running);
  });

  test.concurrent("it runs the chart's hooks", async () => {
    const { holder, live } = await holders(world, { described });
    const release = holder('chart');
    const hook = (v) => withMetadata(configMap('hook', { v }), { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    expect(await release.install([hook('1')])).toSucceed();
    expect(await release.change([hook('2')])).toSucceed();
    const first = await live(hook(''));
    expect(await release.rollback()).toSucceed();
    // Where it may be a return on purpose, no hook is skipped.
    expect((await live(hook(''))).data.v).toBe(described ? '2' : '1');
    expect(await release.change([hook('2')])).toSucceed();
    expect((await live(hook(''))).data.v).toBe('2');
    expect((await live(hook(''))).metadata.uid).not.toBe(first.metadata.uid);
  });

  test.concurrent('it reads a download again', async () => {
    const server = await world.fileServer();
    const { resource, holding, get } = await holders(world, {
      described,
      function: world.function({ env: server.env }),
    });
    const serving = (path, b) =>
      holding({ name: 'file', source: server.put(path, JSON.stringify(configMap('c', { b }))) });
    const app = resource('App');
    expect(await app.create(serving('/1', 'one'))).toSucceed();
    expect(await app.update(serving('/2', 'tw'), { cleanup: false })).toSucceed();
    serving('/1', 'changed since');
    expect(await app.rollback()).toSucceed();
    expect((await get('c')).data.b).toBe('one');
    expect(await app.update(serving('/2', 'two'))).toSucceed();
    expect((await get('c')).data.b).toBe('two');
  });
});

test.concurrent.each<Holder>(LONG ? ['manifest', 'chart'] : ['manifest'])(
  'a %s that has lost its claim is updated and rolled back',
  async (type) => {
    const { holder, live, claims } = await holders(world);
    const app = holder(type);
    expect(await app.install([configMap('c', { v: '1' })])).toSucceed();
    await world.kube.delete('v1', 'Secret', 'cfn-kubernetes', `claim-${(await claims())[0].key}`);
    expect((await app.change([configMap('c', { v: '2' })])).reason).toContain('claim was lost');
    expect(await app.rollback()).toSucceed();
    expect((await live(configMap('c'))).data.v).toBe('1');
  },
);

test.concurrent('a damaged claim stops no other resource, and keeps its objects', async () => {
  const { holder, uid, claims } = await holders(world);
  const [first, second, third] = ['First', 'Second', 'Third'].map((id) => holder('manifest', id));
  for (const one of [first, second]) expect(await one.install([configMap('shared')])).toSucceed();
  expect(await third.install([configMap('third')])).toSucceed();
  const damage = async (logicalId, patch) =>
    world.kube.patch(
      'v1',
      'Secret',
      'cfn-kubernetes',
      `claim-${(await claims()).find((head) => head.logicalId === logicalId).key}`,
      patch,
    );
  await damage('First', { data: { claim: btoa('not gzip') } });
  const { metadata } = await damage('Third', { metadata: { annotations: { 'cfn-kubernetes/head': '{}' } } });
  expect(await second.delete()).toSucceed();
  expect(await uid(configMap('shared'))).toBeDefined();
  expect(await first.delete()).toFailWith('is damaged', 'delete Secret cfn-kubernetes/claim-');
  await world.kube.delete('v1', 'Secret', 'cfn-kubernetes', metadata.name);
});
