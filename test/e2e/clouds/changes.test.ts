import { eventually } from '../../support/eventually';
import { CLOUDS, pool, useOtherClouds } from '../../support/other-clouds';
import { useWorld } from '../../support/world';

const world = useWorld();
const start = useOtherClouds(world);

async function created(cloud, properties = {}, options = {}) {
  const clouds = await start(cloud, options);
  const resource = clouds.resource();
  expect(await resource.create(clouds.properties(properties))).toSucceed();
  const update = (changes) => resource.update(clouds.properties(changes));
  return { clouds, resource, update, pools: () => clouds.live()[0].pools };
}

describe.each(CLOUDS)('%s', (cloud) => {
  test.concurrent('pools are added before others are removed, and a pool of another is left alone', async () => {
    const { clouds, resource, update, pools } = await created(cloud);
    const [cluster] = [...clouds.gke.clusters.values(), ...clouds.doks.clusters.values()];
    cluster.nodePools?.push({ name: 'manual', version: '1.34.1-gke.900', config: { machineType: 'standard' } });
    cluster.node_pools?.push({ id: crypto.randomUUID(), name: 'manual', size: 'standard', count: 0, nodes: [] });

    expect(await update({ NodePools: [pool('manual')] })).toFailWith('Node pool manual exists, but this stack did not');
    expect(await resource.rollback()).toSucceed();
    const larger = { MachineType: 'large' };
    expect(await update({ NodePools: [pool('general', 2, larger)] })).toFailWith(
      'cannot change from standard to large',
    );
    expect(await resource.rollback()).toSucceed();
    expect(clouds.changes()).toEqual(['POST']);

    expect(await update({ NodePools: [pool('large', 1, larger)] })).toSucceed();
    expect(Object.keys(pools())).toEqual(['manual', 'large']);
    expect(clouds.changes().map((change) => change.split(' ')[0])).toEqual(['POST', 'POST', 'DELETE']);
  });

  test.concurrent('the size that the autoscaler chose is kept until autoscaling is turned off', async () => {
    const { clouds, update, pools } = await created(cloud, { NodePools: [pool('general', 4)] });
    const scaling = (MaxCount) => ({ NodePools: [pool('general', 1, { MinCount: 0, MaxCount })] });
    const limits = () => {
      const gke = [...clouds.gke.clusters.values()][0]?.nodePools[0].autoscaling;
      const doks = [...clouds.doks.clusters.values()][0]?.node_pools[0];
      return gke ? gke.enabled && gke.maxNodeCount : doks.auto_scale && doks.max_nodes;
    };
    expect(await update(scaling(5))).toSucceed();
    expect(await update(scaling(6))).toSucceed();
    expect([pools(), limits()]).toEqual([{ general: 4 }, 6]);
    expect(await update({ NodePools: [pool('general', 1)] })).toSucceed();
    expect([pools(), limits()]).toEqual([{ general: 1 }, false]);
  });

  test.concurrent("the cloud's own words on a quota or a version reach the stack, which rolls back", async () => {
    const clouds = await start(cloud);
    const resource = clouds.resource();
    const quota = cloud === 'gcp' ? 'Insufficient quota' : 'exceed your droplet limit';
    const failures = [
      [{ NodePools: [pool('general', 11)] }, quota],
      [{ Version: '1.20' }, /No valid versions|invalid version slug/],
    ];
    for (const [changes, words] of failures) {
      expect(await resource.create(clouds.properties(changes))).toFailWith('Could not create the cluster', words);
      expect(await resource.delete()).toSucceed();
      expect(clouds.live()).toEqual([]);
    }

    await resource.create(clouds.properties());
    for (const [changes, ...words] of [
      [{ NodePools: [pool('general', 11)] }, 'Could not resize node pool general', quota],
      [{ NodePools: [pool('other', 11)] }, 'Could not add node pool other', quota],
      [{ Version: '1.36' }, /one minor version at most|offers 1\.35\.1-do\.0, 1\.35\.1-do\.2/],
      [{ NodePools: [] }, 'NodePools must have at least one pool'],
    ]) {
      expect(await resource.update(clouds.properties(changes))).toFailWith(...words);
      expect(await resource.rollback()).toSucceed();
      expect(clouds.live()).toEqual([{ name: 'prod', version: '1.34', pools: { general: 2 } }]);
    }
  });

  test.concurrent('a wait outlasts an invocation, and the next one goes on without repeating a change', async () => {
    const { clouds, update } = await created(cloud, {}, { timeoutSeconds: 10, recursiveLoop: 'Allow' });
    const handOvers = () => world.cloud.iam.calls.filter(({ resource }) => resource === clouds.provider.arn).length;
    const before = handOvers();
    clouds.backlog.paused = true;
    const updating = update({ Version: '1.35', NodePools: [pool('general', 3)] });
    await eventually(() => expect(handOvers()).toBeGreaterThan(before));
    clouds.backlog.paused = false;

    const outcome = await updating;
    expect(outcome).toSucceed();
    expect(outcome.invocations.length).toBeGreaterThan(1);
    expect(outcome.data.Version).toBe(cloud === 'gcp' ? '1.35.2-gke.1100' : '1.35.1-do.2');
    expect(clouds.changes().slice(1)).toEqual(
      cloud === 'gcp'
        ? ['PUT', 'POST /nodePools/general:setSize', 'PUT /nodePools/general']
        : ['POST /upgrade', 'PUT /node_pools/*'],
    );
  });
});

test.concurrent('at ServiceTimeout the reason says what is awaited, and the rollback deletes the cluster', async () => {
  const clouds = await start('gcp');
  const resource = clouds.resource();
  clouds.backlog.paused = true;
  const outcome = await resource.create(clouds.properties({ ServiceTimeout: 15 }));
  expect(outcome).toFailWith('GKE cluster prod: Time ran out while waiting to create the cluster');

  // GKE takes no Delete while it still creates.
  const deleting = world.send(clouds.event('Delete', { physicalId: outcome.physicalId }));
  await eventually(() =>
    expect(clouds.exchanges.map(({ answer }) => answer.body).join()).toContain('incompatible operation'),
  );
  clouds.backlog.paused = false;
  expect(await deleting).toSucceed();
  expect(clouds.live()).toEqual([]);
});

test.concurrent('GKE gets a new channel and a new version in a request each', async () => {
  const { clouds, update } = await created('gcp');
  expect(await update({ Version: '1.35.0', ReleaseChannel: 'RAPID' })).toSucceed();
  expect([...clouds.gke.clusters.values()]).toMatchObject([
    {
      releaseChannel: { channel: 'RAPID' },
      currentMasterVersion: '1.35.0-gke.300',
      nodePools: [{ version: '1.35.0-gke.300' }],
    },
  ]);
});

test.concurrent("DOKS has high availability only when asked, and keeps others' tags, labels and taints", async () => {
  const { clouds, resource, update } = await created('digitalocean', { Version: '1.36' });
  const [cluster] = clouds.doks.clusters.values();
  const manual = { labels: { team: 'shop' }, taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] };
  Object.assign(cluster.node_pools[0], manual).tags.push('billing');
  cluster.tags.push('billing');
  expect(cluster.ha).toBe(false);

  expect(await update({ HighAvailability: true, NodePools: [pool('general', 3)] })).toSucceed();
  const tags = expect.arrayContaining(['billing']);
  expect(cluster).toMatchObject({ ha: true, tags, node_pools: [{ ...manual, tags, count: 3 }] });
  expect(await update({})).toSucceed();
  expect(cluster.ha).toBe(true);

  cluster.name = 'renamed-by-hand';
  expect(await resource.delete()).toSucceed();
  expect(clouds.live()).toEqual([]);
});

test.concurrent('DOKS is read page by page, within its rate limit', async () => {
  const clouds = await start('digitalocean');
  for (let index = 0; index < 200; index++) clouds.createByHand(`other-${index}`);
  clouds.createByHand('taken');
  clouds.doks.rateLimits = [{ requests: 1, perMs: 1500 }];
  expect(await clouds.resource().create(clouds.properties({ Name: 'taken' }))).toFailWith('did not create it');
  // It waits as long as it is told to, so it is refused once at most.
  expect(clouds.exchanges.map(({ answer }) => answer.status).join()).toMatch(/^200,(429,)?200$/);
});

test.concurrent("a DOKS cluster that ends in error fails the Create with DigitalOcean's message", async () => {
  const clouds = await start('digitalocean');
  clouds.intercept = (_, serve) => {
    const answer = serve();
    for (const cluster of clouds.doks.clusters.values()) cluster.status = { state: 'error', message: 'no capacity' };
    return answer;
  };
  expect(await clouds.resource().create(clouds.properties())).toFailWith('in state error: no capacity');
});

test.concurrent('DOKS takes the newest patch on its way to the next minor version, and to no other', async () => {
  const { clouds, resource, update } = await created('digitalocean', { Version: '1.34.1' });
  expect(await update({ Version: '1.36' })).toFailWith('offers 1.34.3-do.1', 'one minor version at a time');
  expect(await resource.rollback()).toSucceed();
  expect(clouds.changes()).toEqual(['POST']);

  expect(await update({ Version: '1.35' })).toMatchObject({ status: 'SUCCESS', data: { Version: '1.35.1-do.2' } });
  expect(clouds.changes()).toEqual(['POST', 'POST /upgrade', 'POST /upgrade']);
});
