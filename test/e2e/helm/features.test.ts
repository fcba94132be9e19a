import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartFolder, helmResource, inlineChart, statuses } from '../../support/charts';
import { useWorld } from '../../support/world';

const world = useWorld();
const CRD = ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', undefined] as const;

/** The shop chart, with CRDs in a group of the test's own. */
async function shop(group: string, description = 'first', version?: string) {
  const folder = join(world.cloud.folder, world.uniqueName('chart'));
  cpSync(chartFolder('shop'), folder, { recursive: true });
  for (const file of ['crds/shelf.yaml', 'charts/cache/crds/bucket.yaml', 'templates/app.yaml']) {
    const text = readFileSync(join(folder, file), 'utf8');
    writeFileSync(join(folder, file), text.replaceAll('shop.example.com', group).replace('first', description));
  }
  return inlineChart(world, folder, version);
}

async function scene() {
  const group = `${world.uniqueName()}.example.com`;
  const Namespace = await world.namespace();
  const description = async (plural) =>
    (await world.kube.get(...CRD, `${plural}.${group}`))?.spec.versions[0].schema.openAPIV3Schema.description;
  const base = { Name: 'shop', Namespace, Chart: await shop(group) };
  return { group, Namespace, description, base, release: helmResource(world) };
}

test.concurrent('hooks, CRDs, a subchart and lookup work through install, upgrade, rollback and delete', async () => {
  const { group, Namespace, description, base, release } = await scene();
  const password = async () => (await world.kube.get('v1', 'Secret', Namespace, 'shop')).data.password;
  const hook = () => world.kube.get('batch/v1', 'Job', Namespace, 'shop-migration');
  const Object = { ApiVersion: 'v1', Kind: 'Service', Name: 'shop' };
  const Outputs = { Host: { Object, JsonPath: '{.status.loadBalancer.ingress[0].hostname}' } };

  const created = await release.create({ ...base, Wait: true, Outputs });
  expect(created).toSucceed();
  const service = await world.kube.get('v1', 'Service', Namespace, 'shop');
  expect(created.data.Host).toBe(service.status.loadBalancer.ingress[0].hostname);
  expect(await world.kube.get('apps/v1', 'Deployment', Namespace, 'shop')).toMatchObject({
    status: { readyReplicas: 1 },
  });
  expect(await hook()).toMatchObject({ metadata: { labels: { operation: 'install' } }, status: { succeeded: 1 } });
  expect([await description('shelves'), await description('buckets')]).toEqual(['first', undefined]);
  const { annotations } = (await world.kube.get(...CRD, `shelves.${group}`)).metadata;
  expect(annotations['cfn-kubernetes/chart']).toBe('shop 1.0.0');
  const generated = await password();

  const next = { ...base, Chart: await shop(group, 'second'), Values: { cache: { enabled: true } } };
  expect(await release.update(next, { cleanup: false })).toSucceed();
  expect(await password()).toBe(generated);
  expect(await hook()).toMatchObject({ metadata: { labels: { operation: 'upgrade' } } });
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'shop-cache')).toBeDefined();
  expect([await description('shelves'), await description('buckets')]).toEqual(['second', 'second']);

  expect(await release.rollback()).toSucceed();
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'shop-cache')).toBeUndefined();

  expect(await release.delete()).toSucceed();
  expect(await world.kube.get('apps/v1', 'Deployment', Namespace, 'shop')).toBeUndefined();
  expect(await world.kube.list(`${group}/v1`, 'Shelf', Namespace)).toEqual([]);
  expect(await description('shelves')).toBe('second');
});

test.concurrent('Crds: Create only adds those that are missing, and Skip none', async () => {
  const { group, description, base, release } = await scene();
  expect(await release.create({ ...base, Crds: 'Create' })).toSucceed();
  const next = { ...base, Chart: await shop(group, 'second'), Values: { cache: { enabled: true } } };
  expect(await release.update({ ...next, Crds: 'Skip' })).toSucceed();
  expect([await description('shelves'), await description('buckets')]).toEqual(['first', undefined]);
  expect(await release.update({ ...next, Crds: 'Create' })).toSucceed();
  expect([await description('shelves'), await description('buckets')]).toEqual(['first', 'second']);
});

test.concurrent("a CRD of someone else's needs Adopt, and an older chart never replaces a newer one's", async () => {
  const { group, description, base, release } = await scene();
  const theirs = readFileSync(join(chartFolder('shop'), 'crds/shelf.yaml'), 'utf8');
  await world.kubectl(['create', '-f', '-'], theirs.replaceAll('shop.example.com', group).replace('first', 'theirs'));
  expect((await release.create(base)).logs).toContain('this chart did not write it');
  expect(await description('shelves')).toBe('theirs');
  expect(await release.update({ ...base, Adopt: true, Chart: await shop(group, 'newer', '1.10.0') })).toSucceed();
  expect(await release.update({ ...base, Adopt: true, Chart: await shop(group, 'older', '1.9.0') })).toSucceed();
  expect(await description('shelves')).toBe('newer');
});

test.concurrent('a release whose CRD has gone can still be deleted', async () => {
  const { group, Namespace, base, release } = await scene();
  expect(await release.create(base)).toSucceed();
  await world.kubectl(['delete', 'crd', `shelves.${group}`]);
  expect(await release.delete()).toSucceed();
  expect(await world.kube.get('apps/v1', 'Deployment', Namespace, 'shop')).toBeUndefined();
});

test.concurrent("values that the chart's schema refuses change nothing", async () => {
  const { Namespace, description, base, release } = await scene();
  expect(await release.create({ ...base, Values: { replicas: 0 } })).toFailWith('replicas', 'Correct Values');
  expect(await description('shelves')).toBeUndefined();
  expect(await statuses(world, Namespace, 'shop')).toEqual([]);
});

test.concurrent('a failed hook is named, and the corrected install runs its install hooks again', async () => {
  const { Namespace, base, release } = await scene();
  const failed = await release.create({ ...base, Values: { migration: { image: 'stand-in/fail' } } });
  expect(failed).toFailWith(`its hook Job ${Namespace}/shop-migration failed`, /exit/);
  expect(await release.update(base)).toSucceed();
  const hook = await world.kube.get('batch/v1', 'Job', Namespace, 'shop-migration');
  expect(hook).toMatchObject({ metadata: { labels: { operation: 'install' } }, status: { succeeded: 1 } });
  expect(await release.delete()).toSucceed();
  expect(await statuses(world, Namespace, 'shop')).toEqual([]);
});

test.concurrent("a hook that hangs is stopped before the deadline, with its pod's reason", async () => {
  const { Namespace, base, release } = await scene();
  const Values = { migration: { image: 'stand-in/pull-failure' } };
  const outcome = await release.create({ ...base, Values, ServiceTimeout: 25 });
  expect(outcome).toFailWith('shop-migration had not finished', 'could not be pulled');
  expect(await statuses(world, Namespace, 'shop')).toEqual(['failed']);
  expect(await release.delete()).toSucceed();
});

test.concurrent("readiness is awaited across invocations, and a timeout gives the pod's reason", async () => {
  const Namespace = await world.namespace();
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'stand-in/crash-loop' }] } };
  const spec = { selector: { matchLabels: labels }, template };
  const outcome = await helmResource(world, { function: world.function({ timeoutSeconds: 18 }) }).create({
    Name: 'app',
    Namespace,
    Chart: await inlineChart(world),
    Values: { objects: [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec }] },
    Wait: true,
    ServiceTimeout: 28,
  });
  expect(outcome).toFailWith(`Helm release ${Namespace}/app: Deployment ${Namespace}/web`, 'keeps exiting');
  expect(outcome.invocations.length).toBeGreaterThan(1);
  expect(outcome.replies).toHaveLength(1);
  expect(await statuses(world, Namespace, 'app')).toEqual(['deployed']);
});
