import { randomUUID } from 'node:crypto';
import { eventually } from '../../support/eventually';
import { builtTemplate, localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

const NAMESPACE = 'product-example';
const get = (kind, name, apiVersion = 'v1') => world.kube.get(apiVersion, kind, NAMESPACE, name);
const list = (kind, apiVersion = 'v1', selector?) => world.kube.list(apiVersion, kind, NAMESPACE, selector);

/** What a customer would notice. */
async function state() {
  const [api, database, claim] = await Promise.all([
    get('Deployment', 'api', 'apps/v1'),
    get('Pod', 'database-0'),
    get('PersistentVolumeClaim', 'data-database-0'),
  ]);
  return {
    maxRows: (await get('ConfigMap', 'api')).data.PGRST_DB_MAX_ROWS,
    apiPods: api.spec.template,
    databasePod: database.metadata.uid,
    volume: claim.metadata.uid,
    size: claim.spec.resources.requests.storage,
    jobs: (await list('Job', 'batch/v1')).map(({ metadata }) => metadata.name),
  };
}

test('a product is installed, survives a failed upgrade, is upgraded, gets a new password and is deleted', async () => {
  const [v1, v2] = ['v1', 'v2'].map((version) => builtTemplate(`examples/product/${version}.yaml`));
  const stack = localStack(world, v1, { parameters: { Replicas: '1', Mirror: 'mirror.example/hub' } });
  expect(await stack.deploy()).toMatchObject({ status: 'CREATE_COMPLETE', failures: [] });
  const installed = await state();
  expect(installed).toMatchObject({ maxRows: '100', size: '1Gi', jobs: ['migration-1'] });
  expect([...new Set((await list('Pod')).map(({ spec }) => spec.containers[0].image))].sort()).toEqual([
    'mirror.example/hub/library/nginx:1.27',
    'mirror.example/hub/library/postgres:17.2',
    'mirror.example/hub/postgrest/postgrest:v12.2.3',
  ]);

  // The chart is the last resource, and its new version needs this name.
  const inTheWay = { name: 'storefront-banner', namespace: NAMESPACE };
  await world.kube.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: inTheWay });
  expect(await stack.update(v2)).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    failures: [{ logicalId: 'Storefront' }],
  });
  expect(await state()).toEqual({ ...installed, size: '2Gi' });

  await world.kube.delete('v1', 'ConfigMap', NAMESPACE, inTheWay.name);
  expect(await stack.update(v2)).toMatchObject({ status: 'UPDATE_COMPLETE', failures: [] });
  const upgraded = await state();
  expect(upgraded).toEqual({
    ...installed,
    maxRows: '500',
    size: '2Gi',
    jobs: ['migration-2'],
    apiPods: expect.anything(),
  });
  expect(upgraded.apiPods).not.toEqual(installed.apiPods);

  const PasswordVersion = randomUUID();
  const secretName = /:secret:(.*)-\w{6}$/.exec(stack.state.resources.Password.physicalId)[1];
  world.cloud.secrets.put(secretName, 'pa"ss/w@rd', undefined, PasswordVersion);
  expect(await stack.update(v2, { parameters: { PasswordVersion } })).toMatchObject({ succeeded: true });
  expect(atob((await get('Secret', 'database')).data.url)).toBe('postgres://shop:pa%22ss%2Fw%40rd@database/shop');
  const renewed = await state();
  expect(renewed.volume).toBe(installed.volume);
  expect(renewed.apiPods).not.toEqual(upgraded.apiPods);
  expect(renewed.databasePod).not.toBe(upgraded.databasePod);

  expect(await stack.delete()).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
  expect(stack.deliveries.at(-1).reason).toContain('data-database-0');
  await eventually(async () => expect(await list('Pod')).toEqual([]));
  expect((await list('PersistentVolumeClaim')).map(({ metadata }) => metadata.uid)).toEqual([installed.volume]);
  await world.kube.delete('v1', 'Namespace', undefined, NAMESPACE);
}, 180_000);
