import { Deadline, OutOfTime } from '../../../../core/net/deadline';
import { inShop, memoryStack } from '../../../support/memory-cluster';
import { configMap, entry } from '../../../support/scene';

const INVALID = { code: 422, message: 'it is invalid' };
const states = async (claims) =>
  (await claims()).map(({ state, items }) => `${state} ${items.map(({ address }) => address.name)}`).sort();

test('a Create stores its claim before any object, and returns its id and outputs', async () => {
  const { cluster, send, claims } = memoryStack();
  const Outputs = { Text: { Object: 'a', JsonPath: '{.data.text}' } };
  const created = await send('Create', 'App', { ...inShop(configMap('a', { text: 'one' })), Outputs });
  expect(created).toEqual({ physicalId: (await claims())[0].physicalId, outputs: { Text: 'one' }, notices: [] });
  expect(cluster.writes).toEqual(['PATCH secrets/claim', 'PATCH configmaps/a', 'PATCH secrets/claim']);
});

test('a failure before the claim answers with an id that needs no cleanup', async () => {
  const { cluster, send } = memoryStack();
  cluster.put({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'shop' } });
  const { physicalId, error } = await send('Create', 'App', inShop(configMap('a')));
  expect([physicalId, error.message, cluster.writes]).toEqual([
    expect.stringMatching(/-unclaimed$/),
    expect.stringContaining('exists already'),
    [],
  ]);
});

test('a failure after the claim answers with the new id, whose Delete undoes the update', async () => {
  const { cluster, send, claims } = memoryStack();
  const first = inShop(configMap('a', { text: 'one' }));
  const held = await send('Create', 'App', first);
  const { uid } = cluster.get('ConfigMap', 'a').metadata;
  cluster.refuse = ({ name }) => name === 'c' && INVALID;
  const second = inShop(configMap('a', { text: 'two' }), configMap('b'), configMap('c', {}, { dependsOn: ['a', 'b'] }));
  const failed = await send('Update', 'App', second, { physicalId: held.physicalId, oldProperties: first });
  expect(failed.error.message).toMatch(/^ConfigMap shop\/c: it is invalid/);
  expect(await states(claims)).toEqual(['applied a', 'applying a,b,c']);

  expect((await send('Delete', 'App', second, { physicalId: failed.physicalId })).error).toBeUndefined();
  expect(await states(claims)).toEqual(['applied a']);
  expect([cluster.get('ConfigMap', 'a'), cluster.get('ConfigMap', 'b')]).toMatchObject([
    { metadata: { uid }, data: { text: 'one' } },
    undefined,
  ]);
});

test('work that ignores its deadline is cut off, and still answers with the id that it claimed', async () => {
  const { door, send, claims } = memoryStack();
  const stalled = new AbortController();
  let resume;
  Object.assign(door, {
    cutOff: Object.assign(Deadline.after(60_000), { signal: stalled.signal }),
    rollOut: () => new Promise((resolve) => [(resume = resolve), stalled.abort()]),
  });
  const { physicalId, error } = await send('Create', 'App', inShop(configMap('a')));
  expect([physicalId, error instanceof OutOfTime]).toEqual([(await claims())[0].physicalId, true]);
  resume();
});

test('a Delete returns what stayed', async () => {
  const { send } = memoryStack();
  const { physicalId } = await send('Create', 'App', inShop(configMap('a'), configMap('b', {}, { retain: true })));
  expect((await send('Delete', 'App', {}, { physicalId })).notices).toEqual(['Left ConfigMap shop/b: it is retained.']);
});

test.each(['ConfigMap', 'Endpoints'])('a retained %s keeps its Namespace', async (kind) => {
  const { cluster, send } = memoryStack();
  const { physicalId } = await send(
    'Create',
    'App',
    inShop(entry('v1', 'Namespace', 'shop'), entry('v1', kind, 'a', {}, { retain: true })),
  );
  const { notices } = await send('Delete', 'App', {}, { physicalId });
  expect(notices).toContain(`Left Namespace shop: ${kind} shop/a depends on it.`);
  expect(cluster.get('Namespace', 'shop')).toBeDefined();
});
