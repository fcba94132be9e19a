// The border of a chart: its members have the same owner, and pass the same gate, as any other object.
import { configMap, volumeClaim, widgetCrd, withMetadata } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { holders, PAIRS } from '../../support/holders';
import { widget } from '../../support/samples';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');
const labelled = (by) => withMetadata(data, { labels: { by, [`only-${by}`]: 'yes' } });
const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const ownLabels = ({ metadata }) => Object.keys(metadata.labels).filter((key) => !key.includes('/'));

const MOVES = PAIRS.flatMap((pair) =>
  ['giver', 'taker'].flatMap((first) => [true, false].map((described) => [...pair, first, described])),
);

test.concurrent.each(LONG ? MOVES : [MOVES[0], MOVES[7]])(
  'a volume claim moves from a %s to a %s and back on a rollback, %s first, status known: %s',
  async (from, to, first, described) => {
    const { holder, live, uid, claims } = await holders(world, { described });
    const [giver, taker] = [holder(from, 'Giver'), holder(to, 'Taker')];
    expect(await giver.install([labelled('giver'), configMap('stays')])).toSucceed();
    const original = await uid(data);
    const move = async () => {
      const steps = [() => giver.change([configMap('stays')]), () => taker.install([labelled('taker')])];
      for (const step of first === 'giver' ? steps : steps.reverse()) expect(await step()).toSucceed();
    };
    const expectHeldBy = async (by) => {
      const now = await live(data);
      expect([await uid(data), now.metadata.labels.by, ownLabels(now)]).toEqual([original, by, ['by', `only-${by}`]]);
      expect(now.metadata.annotations ?? {}).not.toHaveProperty(['helm.sh/resource-policy']);
    };

    await move();
    const undo = [() => giver.rollback({ reverseUpdate: !described }), () => taker.undoCreate()];
    for (const step of first === 'giver' ? undo.reverse() : undo) expect(await step()).toSucceed();
    await expectHeldBy('giver');

    await move();
    expect(await giver.cleanup()).toSucceed();
    expect(await giver.delete()).toSucceed();
    await expectHeldBy('taker');
    expect(await taker.delete()).toSucceed();
    expect([await uid(data), await claims()]).toEqual([undefined, []]);
  },
);

test.concurrent('a release deletes only what it created, and says what stayed', async () => {
  const { holder, uid, Namespace } = await holders(world);
  const first = holder('chart');
  expect(await first.install([withMetadata(data, KEEP)])).toSucceed();
  const original = await uid(data);
  expect((await first.delete()).reason).toContain(`Left PersistentVolumeClaim ${Namespace}/data: it is retained`);

  const second = holder('chart', 'Chart', { stack: world.uniqueName() });
  expect(await second.install([data])).toSucceed();
  expect((await second.undoCreate()).reason).toContain('data: the stack did not create it');
  expect(await uid(data)).toBe(original);
});

test.concurrent('a CRD goes only once its objects were really listed', async () => {
  const proxy = await world.faultProxy();
  const { holder, uid, byHand, Namespace } = await holders(world, { function: proxy.function });
  const group = `${Namespace}.example.com`;
  const app = holder('manifest');
  expect(await app.install([widgetCrd(group)])).toSucceed();
  await eventually(() => byHand(widget(group, 'theirs')));
  proxy.hold(({ path }) => path.startsWith(`/apis/${group}/v1/widgets`)).release(404);
  expect((await app.delete()).reason).toContain(`Widget ${Namespace}/theirs depends on it`);
  expect(await uid(widget(group, 'theirs'))).toBeDefined();
});

test.concurrent('slips are refused, and a stale owner is left out', async () => {
  const { resource, uid, live, holding } = await holders(world);
  const app = resource('App');
  const text = (...objects) =>
    objects.flatMap((one) => Object.entries(one).map(([key, value]) => `${key}: ${JSON.stringify(value)}`)).join('\n');
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: '0b0e9c5e-0000-4000-8000-000000000001' },
  ];
  const created = await app.create(holding({ name: 'all', content: text(withMetadata(data, { ownerReferences })) }));
  expect(created.reason).toContain('left out its owner StatefulSet db');
  expect((await live(data)).metadata.ownerReferences).toBeUndefined();
  const original = await uid(data);
  for (const [content, message] of [
    ['\n', 'no objects'],
    ['', 'no objects'],
    ['# gone\n---', 'no objects'],
    [text(data, configMap('a')), 'repeats apiVersion'],
  ]) {
    expect(await app.update(holding({ name: 'all', content }))).toFailWith('Entry all', message);
    expect(await app.rollback()).toSucceed();
  }
  expect(await uid(data)).toBe(original);
});

test.concurrent('a Delete is no false success in another cluster, and says when it finds no claim', async () => {
  const name = world.uniqueName();
  const { holder, uid, claims } = await holders(world, { function: world.function({ name }) });
  const app = holder('manifest');
  expect(await app.install([configMap('a')])).toSucceed();
  world.function({ name, env: { CLUSTER_NAME: 'elsewhere' } });
  expect(await app.delete()).toFailWith('CLUSTER_NAME is now elsewhere');

  world.function({ name });
  await world.kube.delete('v1', 'Secret', 'cfn-kubernetes', `claim-${(await claims())[0].key}`);
  const deleted = await app.delete();
  expect([deleted.reason, deleted.logs]).toEqual([
    expect.stringContaining('No claim was found'),
    expect.stringContaining('No claim'),
  ]);
  expect(await uid(configMap('a'))).toBeDefined();
});
