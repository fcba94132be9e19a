import { deleteObject, judgeAlone, judgeUnclaimed } from '../../../../../core/engine/write/gate';
import { object } from '../../../../support/facts';
import { inShop, MemoryCluster, memoryStack } from '../../../../support/memory-cluster';
import { configMap, volumeClaim } from '../../../../support/scene';

const RETAINED = { 'cfn-kubernetes/retained': 'true' };
const OCCASIONS = ['drop', 'upgrade', 'recreate', 'resize'] as const;

/** For each occasion, what the gate says of the one object of the resource `App`. */
async function verdicts({ cluster, claims }) {
  const claim = (await claims()).find(({ logicalId }) => logicalId === 'App');
  const judged = await cluster.session((session) =>
    Promise.all(OCCASIONS.map((occasion) => judgeAlone(session, claim, claim.items[0], occasion))),
  );
  expect(judged.map(({ permit }) => !!permit)).toEqual(judged.map(({ verdict }) => verdict.action === 'delete'));
  return judged.map(({ verdict }) => verdict.action).join();
}

const relabel = (cluster, metadata) => {
  const live = cluster.get('ConfigMap', 'a');
  cluster.put({ ...live, metadata: { ...live.metadata, ...metadata } });
};

test.each([
  ['nothing else is known', () => {}, 'delete,delete on commit,delete,delete'],
  ['its label retains it', ({ cluster }) => relabel(cluster, { labels: RETAINED }), 'keep,keep,keep,keep'],
  ['another has taken its name', ({ cluster }) => relabel(cluster, { uid: 'other' }), 'keep,keep,keep,keep'],
  [
    'another resource wants it',
    ({ send }) => send('Create', 'Other', inShop(configMap('a'))),
    'hand over,hand over,delete,delete',
  ],
  [
    'another resource retains it',
    ({ send }) => send('Create', 'Other', inShop(configMap('a', {}, { retain: true }))),
    'hand over,hand over,keep,keep',
  ],
])('every occasion gets the same facts about an object when %s', async (_, change, expected) => {
  const stack = memoryStack();
  await stack.send('Create', 'App', inShop(configMap('a')));
  await change(stack);
  expect(await verdicts(stack)).toBe(expected);
});

test('what holds data is neither recreated nor dropped by an upgrade', async () => {
  const stack = memoryStack();
  await stack.send('Create', 'App', inShop(volumeClaim('a')));
  expect(await verdicts(stack)).toMatch(/^delete,delete on commit,keep,/);
});

test.each([
  ['ConfigMap', {}, 'rerun', true],
  ['ConfigMap', { labels: RETAINED }, 'rerun', false],
  ['PersistentVolumeClaim', {}, 'rerun', false],
  ['PersistentVolumeClaim', {}, 'discard', true],
  ['Namespace', { namespace: undefined }, 'discard', false],
] as const)('a hook that is a %s with %j, at a %s, may go: %s', async (kind, metadata, occasion, mayGo) => {
  const cluster = new MemoryCluster();
  const live = cluster.put(object(metadata, kind));
  expect(!!(await cluster.session((session) => judgeUnclaimed(session, live, occasion))).permit).toBe(mayGo);
});

test('a permit deletes only the object that was judged', async () => {
  const cluster = new MemoryCluster();
  const live = cluster.put(object());
  await cluster.session(async (session) => {
    const { permit } = await judgeUnclaimed(session, live, 'rerun');
    cluster.put(object({ uid: 'later' }));
    expect(await deleteObject(session, permit)).toBe(false);
  });
  expect(cluster.get('ConfigMap', 'data').metadata.uid).toBe('later');
});
