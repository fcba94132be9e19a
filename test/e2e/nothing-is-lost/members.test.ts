// What happens to a chart's members under Prune, hooks, renames and adoption.
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HELM, chartFolder, inlineChart } from '../../support/charts';
import { configMap, volumeClaim, widgetCrd, withMetadata, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { type Holder, holders } from '../../support/holders';
import { sample, widget } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');
const labelled = (by) => withMetadata(data, { labels: { by, [`only-${by}`]: 'yes' } });
const ownLabels = ({ metadata }) => Object.keys(metadata.labels).filter((key) => !key.includes('/'));

test.concurrent.each(['Immediate', 'Never'])('Prune: %s on a release keeps its id', async (Prune) => {
  const { holder, uid, claims } = await holders(world);
  const release = holder('chart');
  expect(await release.install([data], { Prune })).toSucceed();
  const [id, stays] = [release.physicalId, Prune === 'Never' ? await uid(data) : undefined];
  expect(await release.change([], { Prune })).toSucceed();
  expect([release.physicalId, await uid(data)]).toEqual([id, stays]);
  expect(await release.delete()).toSucceed();
  expect([await uid(data), await claims()]).toEqual([stays, []]);
});

test.concurrent("a chart's Namespace and CRD wait for another stack's objects", async () => {
  const { holder, uid, claims, Namespace } = await holders(world);
  const group = `${Namespace}.example.com`;
  const shared = [sample('v1', 'Namespace', `${Namespace}-b`), widgetCrd(group)];
  const theirs = [withMetadata(data, { namespace: `${Namespace}-b` }), widget(group, 'w')];
  const [release, tenant] = [holder('chart'), holder('manifest', 'Tenant', { stack: world.uniqueName() })];
  expect(await release.install(shared)).toSucceed();
  expect(await tenant.install(theirs)).toSucceed();
  const before = await Promise.all(theirs.map(uid));
  expect((await release.delete()).reason).toContain("until other resources' objects have left it");
  expect(await Promise.all(theirs.map(uid))).toEqual(before);
  expect(await tenant.delete()).toSucceed();
  expect([await Promise.all(shared.map(uid)), await claims()]).toEqual([[undefined, undefined], []]);
});

test.concurrent("a CRD moves to a chart's crds/, and back", async () => {
  const { holder, resource, uid, Namespace } = await holders(world);
  const [manifest, release] = [holder('manifest'), resource('Shop', { type: HELM })];
  const crd = widgetCrd('shop.example.com');
  Object.assign(crd.spec, { names: { kind: 'Shelf', plural: 'shelves' } });
  crd.metadata.name = 'shelves.shop.example.com';
  expect(await manifest.install([crd])).toSucceed();
  const original = await uid(crd);
  expect(
    await release.create({ Name: 'shop', Namespace, Chart: await inlineChart(world, chartFolder('shop')) }),
  ).toSucceed();
  expect(await manifest.delete()).toSucceed();
  expect(await manifest.install([crd])).toSucceed();
  expect(await release.delete()).toSucceed();
  expect(await uid(crd)).toBe(original);
  expect(await manifest.delete()).toSucceed();
  expect(await uid(crd)).toBeUndefined();
});

test.concurrent('a retained volume claim that was restored keeps its Namespace', async () => {
  const Namespace = world.uniqueName();
  const { resource, uid, byHand, kubectl } = await holders(world, { namespace: Namespace });
  const app = resource('App');
  const Objects = [
    { name: 'space', content: sample('v1', 'Namespace', Namespace) },
    { name: 'data', content: data, retain: true },
  ];
  expect(await app.create({ Namespace, Objects })).toSucceed();
  await kubectl(['delete', 'pvc', 'data']);
  const restored = await byHand(data);
  expect((await app.delete()).reason).toContain(`Left Namespace ${Namespace}: PersistentVolumeClaim`);
  expect(await uid(data)).toBe(restored.metadata.uid);
});

test.concurrent("a subchart's volume claim outlives the rollback of the upgrade that turned it off", async () => {
  const { holder, uid } = await holders(world);
  const folder = mkdtempSync(join(world.cloud.folder, 'parent-'));
  cpSync(chartFolder('notes'), join(folder, 'charts/notes'), { recursive: true });
  const dependencies = [{ name: 'notes', version: '*', condition: 'notes.enabled' }];
  const chart = { apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies };
  writeFileSync(join(folder, 'Chart.yaml'), JSON.stringify(chart));
  const Chart = await inlineChart(world, folder);
  const turned = (enabled) => ({ Chart, Values: JSON.stringify({ notes: { enabled, objects: [data] } }) });
  const release = holder('chart');
  expect(await release.install([], turned(true))).toSucceed();
  const original = await uid(data);

  expect(await release.change([], turned(false))).toSucceed();
  expect(await release.rollback()).toSucceed();
  expect([original, await uid(data)]).toEqual([expect.any(String), original]);
  expect(await release.delete()).toSucceed();
  expect(await uid(data)).toBeUndefined();
});

test.concurrent.each(['new release', 'manifest'])(
  'a renamed release that is rolled back by a reverse Update gets its member back from the %s',
  async (taker) => {
    const { holder, live, uid } = await holders(world, { described: true });
    const [release, manifest] = [holder('chart'), holder('manifest')];
    expect(await release.install([labelled('old')])).toSucceed();
    const original = await uid(data);
    if (taker === 'manifest') expect(await manifest.install([labelled('new')])).toSucceed();
    expect(await release.change(taker === 'manifest' ? [] : [labelled('new')], { Name: 'other' })).toSucceed();

    expect(await release.rollback({ reverseUpdate: true })).toSucceed();
    if (taker === 'manifest') expect(await manifest.undoCreate()).toSucceed();
    const restored = await live(data);
    expect([await uid(data), restored.metadata.labels.by, ownLabels(restored)]).toEqual([
      original,
      'old',
      ['by', 'only-old'],
    ]);
    expect(await release.delete()).toSucceed();
    expect(await uid(data)).toBeUndefined();
  },
);

test.concurrent("a hook takes neither someone's object nor data", async () => {
  const { holder, uid, byHand } = await holders(world);
  const asHook = (object) => withMetadata(object, { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } });
  const release = holder('chart');
  expect(await release.install([asHook(data)])).toSucceed();
  const before = [await uid(data), (await byHand(configMap('theirs'))).metadata.uid];
  expect(await release.change([asHook(data), configMap('a')])).toSucceed();
  expect(await release.change([asHook(configMap('theirs'))])).toFailWith('theirs exists already', 'hook');
  expect([await uid(data), await uid(configMap('theirs'))]).toEqual(before);
});

test.concurrent.each<Holder>(['manifest', 'chart'])(
  "the Delete of a %s names its StatefulSet's volume claims",
  async (type) => {
    const { holder, uid } = await holders(world);
    const app = holder(type);
    expect(await app.install([workload('StatefulSet', 'db', 'app:1', { volumeClaimTemplates: [data] })])).toSucceed();
    await eventually(async () => expect(await uid(volumeClaim('data-db-0'))).toBeDefined());
    expect((await app.delete()).reason).toMatch(/data-db-0: Kubernetes keeps the volume claims of StatefulSet db/);
  },
);

test.concurrent.each([true, false])(
  'Adopt: Own deletes later, but never in a rollback; status known: %s',
  async (described) => {
    const { holder, uid, byHand } = await holders(world, { described });
    const original = (await byHand(data)).metadata.uid;
    const app = holder('manifest');
    expect(await app.install([data], { Adopt: 'Own' })).toSucceed();
    expect(await app.undoCreate()).toSucceed();
    expect(await uid(data)).toBe(original);
    expect(await app.install([data], { Adopt: 'Own' })).toSucceed();
    // Without the status, only a later request shows that the adoption was committed.
    if (!described) expect(await app.change([labelled('later')])).toSucceed();
    expect(await app.delete()).toSucceed();
    expect(await uid(data)).toBeUndefined();
  },
);

test.concurrent("a stack of the same name takes back a chart's kept object, also into a manifest", async () => {
  const { holder, uid, stack, event, holding } = await holders(world);
  const release = holder('chart');
  expect(
    await release.install([withMetadata(data, { annotations: { 'helm.sh/resource-policy': 'keep' } })]),
  ).toSucceed();
  expect(await release.delete()).toSucceed();
  const original = await uid(data);
  const create = event('Create', { properties: holding({ name: 'data', content: data }) });
  expect(await world.send({ ...create, StackId: world.cloud.cloudFormation.stackId(stack) })).toSucceed();
  expect([original, await uid(data)]).toEqual([expect.any(String), original]);
});

test.concurrent('a first install that failed takes back what it retained', async () => {
  const Namespace = world.uniqueName();
  const { resource, uid, stack } = await holders(world, { namespace: Namespace });
  const Objects = [
    { name: 'space', content: sample('v1', 'Namespace', Namespace) },
    { name: 'data', content: data, retain: true },
  ];
  const first = resource('App');
  expect(await first.create({ Namespace, Objects })).toSucceed();
  expect(await first.undoCreate()).toSucceed();
  const original = await uid(data);
  const again = {
    ...world.event('Create', { properties: { Namespace, Objects } }),
    StackId: world.cloud.cloudFormation.stackId(stack),
  };
  expect(await world.send(again)).toSucceed();
  expect([original, await uid(data)]).toEqual([expect.any(String), original]);
});

test.concurrent.each<Holder>(['manifest', 'chart'])(
  'with rollback off a %s keeps its id, and its data until the stack has committed',
  async (type) => {
    const { holder, uid, claims } = await holders(world, { described: { disableRollback: true } });
    const app = holder(type);
    expect(await app.install([data, configMap('a'), configMap('b')])).toSucceed();
    const [id, original] = [app.physicalId, await uid(data)];
    expect(await app.change([configMap('b', { 'not a key': 'x' })])).toFailWith('not a key');
    expect((await app.change([data, configMap('b')])).status).toBe('SUCCESS');
    expect((await app.change([configMap('b')])).reason).toContain('no cleanup follows');
    expect([app.physicalId, await uid(data)]).toEqual([id, original]);
    await app.cleanup();
    expect(await app.change([configMap('b', { v: '2' })])).toSucceed();
    expect([app.physicalId, await uid(data)]).toEqual([id, undefined]);
    expect(await app.delete()).toSucceed();
    expect(await claims()).toEqual([]);
  },
);

test.concurrent('a hook that deletes itself afterwards does not overwrite what has its name', async () => {
  const { holder, live, byHand } = await holders(world);
  const annotations = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const theirs = await byHand(configMap('theirs', { a: '1' }));
  expect(await holder('chart').install([withMetadata(configMap('theirs'), { annotations })])).toFailWith(
    'theirs exists already',
  );
  expect(await live(theirs)).toEqual(theirs);
});

test.concurrent('a member that became a hook is a member again after a rollback', async () => {
  const { holder, live } = await holders(world, { described: true });
  const release = holder('chart');
  expect(await release.install([configMap('c', { v: '1' })])).toSucceed();
  expect(
    await release.change([
      withMetadata(configMap('c', { v: '2' }), { annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
    ]),
  ).toSucceed();
  expect(await release.rollback()).toSucceed();
  expect((await live(configMap('c'))).data).toEqual({ v: '1' });
});

test.concurrent('the owner of a volume claim goes only on commit', async () => {
  const { holder, uid, byHand } = await holders(world);
  const [release, db] = [holder('chart'), workload('StatefulSet', 'db', 'app:1', { replicas: 0 })];
  expect(await release.install([db])).toSucceed();
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: await uid(db) };
  const { metadata } = await byHand(withMetadata(data, { ownerReferences: [owner] }));
  expect(await release.change([])).toSucceed();
  expect(await release.rollback()).toSucceed();
  expect([await uid(db), await uid(data)]).toEqual([owner.uid, metadata.uid]);
});

test.concurrent('what Helm added by hand goes with an upgrade or a Delete, unless it holds data', async () => {
  const { holder, uid, Namespace } = await holders(world);
  const release = holder('chart');
  const upgradeByHand = (...objects) =>
    world.helm([
      'upgrade',
      'chart',
      chartFolder('notes'),
      '-n',
      Namespace,
      '--set-json',
      `objects=${JSON.stringify(objects)}`,
    ]);
  expect(await release.install([])).toSucceed();
  expect(await upgradeByHand(configMap('first'), data)).toMatchObject({ code: 0 });
  expect((await release.change([configMap('own')])).reason).toContain('data: the stack did not create it');
  expect(await release.cleanup()).toSucceed();
  expect(await upgradeByHand(configMap('second'))).toMatchObject({ code: 0 });
  expect(await release.delete()).toSucceed();
  expect(await Promise.all([configMap('first'), configMap('second'), data].map(uid))).toEqual([
    undefined,
    undefined,
    expect.any(String),
  ]);
});

test.concurrent(
  'a member that followed its renamed release, with rollback off, is not taken for a stranger',
  async () => {
    const { holder, uid } = await holders(world, { described: { disableRollback: true } });
    const [app, claim] = [holder('chart'), volumeClaim('data')];
    expect(await app.install([claim])).toSucceed();
    expect(await app.change([claim], { Name: 'renamed' })).toSucceed();
    const deleted = await app.delete();
    expect(deleted).toSucceed();
    // A stranger is labelled as retained, which would keep it if this Delete were killed and sent again.
    expect(deleted.logs).not.toContain('it is not the object that the stack had');
    expect(await uid(claim)).toBeUndefined();
  },
);
