import { FORWARD, UNDO } from '../../../../../core/engine/claims/claim';
import { writeObject } from '../../../../../core/engine/write/object';
import { entryRoute, memberRoute } from '../../../../../core/engine/write/routes';
import { claim, item, object } from '../../../../support/facts';
import { inShop, MemoryCluster, memoryStack } from '../../../../support/memory-cluster';
import { configMap, entry } from '../../../../support/scene';

const invalid = (message) => ({ code: 422, message, details: { causes: [{ field: 'spec', message }] } });
const IMMUTABLE = invalid('Forbidden: field is immutable');

/** Updates the resource `App` in place from the first entry to the second, with `meanwhile` in between. */
async function update(first, second, meanwhile) {
  const stack = memoryStack();
  const { physicalId } = await stack.send('Create', 'App', inShop(first));
  await meanwhile(stack);
  stack.cluster.writes.length = 0;
  const { error } = await stack.send('Update', 'App', inShop(second), { physicalId });
  return { ...stack, error };
}

describe('recreate', () => {
  const [first, second] = ['one', 'two'].map((text) => configMap('a', { text }, { recreate: true }));
  const immutable = ({ cluster }) =>
    (cluster.refuse = ({ method, name, live }) => method === 'PATCH' && name === 'a' && !!live && IMMUTABLE);

  test('records the replacement before it deletes the object, and that it is to be new before it creates it', async () => {
    const { cluster, error } = await update(first, second, immutable);
    expect(error).toBeUndefined();
    expect(cluster.writes.slice(1, -1)).toEqual([
      'PATCH secrets/claim',
      'DELETE configmaps/a',
      'PATCH secrets/claim',
      'PATCH configmaps/a',
    ]);
  });

  test('spares an object that only its label retains', async () => {
    const { cluster, error } = await update(first, second, (stack) => {
      const live = stack.cluster.get('ConfigMap', 'a');
      stack.cluster.put({ ...live, metadata: { ...live.metadata, labels: { 'cfn-kubernetes/retained': 'true' } } });
      immutable(stack);
    });
    expect([error.message, cluster.get('ConfigMap', 'a').data]).toEqual([
      expect.stringContaining('It is retained'),
      { text: 'one' },
    ]);
  });
});

test('a StatefulSet that another resource retains is not replaced for larger volumes', async () => {
  const set = (storage, options?) =>
    entry(
      'apps/v1',
      'StatefulSet',
      'db',
      {
        spec: {
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { resources: { requests: { storage } } } }],
        },
      },
      options,
    );
  const { cluster, error } = await update(set('1Gi'), set('2Gi'), async ({ cluster, send }) => {
    await send('Create', 'Other', inShop(set('1Gi', { retain: true })));
    cluster.refuse = ({ name, body, live }) =>
      name === 'db' && !!live && JSON.stringify(body).includes('2Gi') && IMMUTABLE;
  });
  expect(error.message).toContain('needs it replaced, but it is retained');
  expect(cluster.writes).not.toContain('DELETE statefulsets/db');
});

test("an object that takes the name during a write is refused as someone else's", async () => {
  const { cluster, send } = memoryStack();
  cluster.refuse = ({ name }) =>
    name.startsWith('claim-') && !cluster.get('ConfigMap', 'data') && !cluster.put(object());
  const { error } = await send('Create', 'App', inShop(configMap('data', { text: 'ours' })));
  expect([error.message, cluster.get('ConfigMap', 'data').data]).toEqual([
    expect.stringContaining('exists already'),
    undefined,
  ]);
});

describe.each([
  ['an entry', entryRoute],
  ['a member', memberRoute],
])('by the route of %s', (_, routeFor) => {
  const sized = (storage) =>
    object({ uid: undefined }, 'PersistentVolumeClaim', { spec: { resources: { requests: { storage } } } });

  async function writeSmaller(direction) {
    const cluster = new MemoryCluster();
    const live = cluster.put({ ...sized('2Gi'), metadata: object().metadata });
    cluster.refuse = ({ body }) =>
      JSON.stringify(body).includes('1Gi') && invalid('can not be less than previous value');
    const volume = item('data', { origin: 'created', uid: 'u1' }, 'PersistentVolumeClaim');
    const write = { claim: claim([volume]), item: volume, object: sized('1Gi'), live, adopt: false, direction };
    return cluster.session((session) =>
      writeObject(session, write, routeFor(session, write)).then(() => session.notices),
    );
  }

  test('an undo keeps the size that cannot go back, and says so', async () => {
    expect(await writeSmaller(UNDO)).toMatchObject([{ text: 'it keeps its size of 2Gi, as a volume cannot shrink' }]);
  });

  test('an update does not settle for that', () => expect(writeSmaller(FORWARD)).rejects.toThrow('can not be less'));
});
