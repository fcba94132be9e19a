import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartArchive } from '../../../core/packaging/chart-archive';
import { json } from '../../../scripts/local/network/loopback';
import { chartOf, helmResource, releaseScene } from '../../support/charts';
import { inFlight, standIn, withMetadata } from '../../support/entries';
import { sample, settings, widgetCrd, workload } from '../../support/samples';
import { longDescribe } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();

const release = (more = {}) => releaseScene(world, more);

const hookOn = (events) => settings('hook', {}, { annotations: { 'helm.sh/hook': events } });
const careless = (image) =>
  workload('app', {
    container: { image, fsGroup: 1000, env: ['default', 'mine'].map((value) => ({ name: 'MODE', value })) },
  });

describe('a hook that follows the objects', () => {
  // It counts as ready once the test says so.
  const gate = (group, size) =>
    sample(`${group}/v1`, 'Widget', 'gate', {
      spec: { size },
      status: { conditions: [{ type: 'Ready', status: 'False' }] },
    });

  test.concurrent('runs once they are ready, in an install and an upgrade', async () => {
    const group = `${world.uniqueName()}.test`;
    const crd = widgetCrd(group);
    const { properties } = crd.spec.versions[0].schema.openAPIV3Schema;
    properties.status = properties.spec;
    expect(await world.resource().create({ Objects: [{ name: 'crd', content: JSON.stringify(crd) }] })).toSucceed();
    const { Namespace, resource, of, live } = await release({ Wait: true });
    const hook = hookOn('post-install,pre-upgrade,post-upgrade');
    for (const verb of ['create', 'update']) {
      const wanted = await of(gate(group, verb), hook);
      const { outcome, logged } = inFlight((options) => resource[verb](wanted, options));
      await logged('"waiting"');
      expect(await live(hook)).toBeUndefined();
      await world.kube.patch(`${group}/v1`, 'Widget', Namespace, 'gate', {
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      });
      expect(await outcome).toSucceed();
      expect(await live(hook)).toBeDefined();
    }
  });

  longDescribe('that never become ready', () => {
    const stuck = workload('app', { spec: { replicas: 1 } });
    stuck.spec.template = standIn(stuck.spec.template, 'never-ready');

    test.concurrent('runs at once without Wait', async () => {
      const { resource, of, live } = await release();
      expect(await resource.create(await of(stuck, hookOn('post-install')))).toSucceed();
      expect(await live(hookOn(''))).toBeDefined();
    });

    test.concurrent('never runs with Wait, and the reason names the object', async () => {
      const { resource, of, live } = await release({ Wait: true, ServiceTimeout: 20 });
      const outcome = await resource.create(await of(stuck, hookOn('post-install')));
      expect(outcome).toFailWith(/Deployment \S+\/app: /, 'set Wait to false');
      expect(await live(hookOn(''))).toBeUndefined();
      expect(await resource.undoCreate()).toSucceed();
    });
  });
});

test.concurrent('ServerSide: false installs what Helm 3 accepted, and the refusal names it', async () => {
  const { resource, of, live } = await release();
  expect(await resource.create(await of(careless('app:1')))).toFailWith('Set ServerSide to false');
  expect(await resource.undoCreate()).toSucceed();
  expect(await resource.create({ ...(await of(careless('app:1'))), ServerSide: false })).toSucceed();
  expect((await live(careless(''))).spec.template.spec.containers[0].env.at(-1).value).toBe('mine');
});

longDescribe('a chart', () => {
  test.concurrent('that needs client-side apply is upgraded, rolled back and repaired', async () => {
    const { Namespace, resource, of, live } = await release({ ServerSide: false });
    const image = async () => (await live(careless(''))).spec.template.spec.containers[0].image;
    const first = await of(careless('app:1'));
    expect(await resource.create(first)).toSucceed();
    expect(await resource.update(await of(careless('app:2')), { cleanup: false })).toSucceed();
    expect(await image()).toBe('app:2');
    expect(await resource.rollback()).toSucceed();
    expect(await world.kubectl(['set', 'image', 'deployment/app', 'app=by-hand', '-n', Namespace])).toMatchObject({
      code: 0,
    });
    expect(await resource.update({ ...first, ServiceTimeout: 70 })).toSucceed();
    expect(await image()).toBe('app:1');
  });

  test.concurrent.each([
    ['a repeated variable', workload('app', { container: { env: [{ name: 'A' }, { name: 'A' }] } })],
    ['an unknown field in a hook', withMetadata(careless('app:1'), hookOn('pre-upgrade').metadata)],
  ])('with %s is upgraded to once ServerSide is false', async (_, object) => {
    const { resource, of, live } = await release();
    expect(await resource.create(await of(settings('a')))).toSucceed();
    expect(await resource.update(await of(settings('a'), object))).toFailWith('Set ServerSide to false');
    expect(await resource.rollback()).toSucceed();
    expect(await resource.update({ ...(await of(settings('a'), object)), ServerSide: false })).toSucceed();
    expect(await live(object)).toBeDefined();
  });

  test.concurrent('is rolled back client-side after a failed change to server-side', async () => {
    const { resource, of } = await release();
    expect(await resource.create({ ...(await of(careless('app:1'))), ServerSide: false })).toSucceed();
    expect(await resource.update(await of(careless('app:2')))).toSucceed();
    expect(await resource.update({ ...(await of(careless('app:3'))), ServerSide: true })).toFailWith('ServerSide');
    expect(await resource.rollback()).toSucceed();
  });

  test.concurrent('that changes an immutable field gets a remedy that works', async () => {
    const { Namespace, resource, of } = await release();
    const set = (serviceName) => workload('db', { kind: 'StatefulSet', spec: { serviceName } });
    expect(await resource.create(await of(set('a')))).toSucceed();
    expect(await resource.update(await of(set('b')))).toFailWith('Undo the change', '--cascade=orphan');
    expect(await resource.rollback()).toSucceed();
    expect(await world.kubectl(['delete', 'statefulset/db', '--cascade=orphan', '-n', Namespace])).toMatchObject({
      code: 0,
    });
    expect(await resource.update(await of(set('b')))).toSucceed();
  });

  test.concurrent('may render the Namespace that CreateNamespace makes', async () => {
    const [Namespace, resource] = [world.uniqueName(), helmResource(world)];
    const of = async (...objects) => ({
      Name: 'app',
      Namespace,
      CreateNamespace: true,
      Chart: await chartOf(world, settings('a'), ...objects),
    });
    const own = (team) => sample('v1', 'Namespace', Namespace, {}, { labels: { team } });
    const live = () => world.kube.get('v1', 'Namespace', undefined, Namespace);
    expect(await resource.create(await of(own('a')))).toSucceed();
    expect((await live()).metadata.labels.team).toBe('a');
    expect(await resource.update(await of(own('b')), { cleanup: false })).toSucceed();
    expect(await resource.rollback()).toSucceed();
    expect((await live()).metadata.labels.team).toBe('a');
    expect(await resource.update(await of())).toSucceed();
    expect((await live()).status.phase).toBe('Active');
    expect(await resource.update(await of(own('c')))).toSucceed();
    expect((await live()).metadata.labels.team).toBe('c');
    expect(await resource.delete()).toSucceed();
    expect(await live()).toBeUndefined();
  });

  test.concurrent('may have that Namespace as a hook', async () => {
    const [Namespace, resource] = [world.uniqueName(), helmResource(world)];
    const annotations = { 'helm.sh/hook': 'pre-install,pre-upgrade' };
    const of = async (team) => ({
      Name: 'app',
      Namespace,
      CreateNamespace: true,
      Chart: await chartOf(
        world,
        settings('a'),
        sample('v1', 'Namespace', Namespace, {}, { labels: { team }, annotations }),
      ),
    });
    const live = () => world.kube.get('v1', 'Namespace', undefined, Namespace);
    expect(await resource.create(await of('a'))).toSucceed();
    const { uid } = (await live()).metadata;
    expect(await resource.update(await of('b'))).toSucceed();
    expect(await live()).toMatchObject({ metadata: { uid, labels: { team: 'b' } }, status: { phase: 'Active' } });
    expect(await resource.delete()).toSucceed();
    expect(await live()).toBeUndefined();
  });
});

test.concurrent("EKS's suffix fails no kubeVersion, and templates see it", async () => {
  const gitVersion = 'v1.34.1-eks-0a1b2c3';
  const [proxy, Namespace] = await Promise.all([world.faultProxy(), world.namespace()]);
  proxy.reset(({ path }) => (path.startsWith('/version') ? json({ major: '1', minor: '34+', gitVersion }) : undefined));
  async function install(Name, kubeVersion) {
    const folder = mkdtempSync(join(world.cloud.folder, 'chart-'));
    for (const part of ['templates', 'crds']) mkdirSync(join(folder, part));
    writeFileSync(
      join(folder, 'Chart.yaml'),
      JSON.stringify({ apiVersion: 'v2', name: 'made', version: '1.0.0', kubeVersion }),
    );
    writeFileSync(
      join(folder, 'templates/seen.yaml'),
      JSON.stringify(settings(Name, { seen: '{{ .Capabilities.KubeVersion.Version }}' })),
    );
    if (Name === 'fits') writeFileSync(join(folder, 'crds/crd.yaml'), JSON.stringify(widgetCrd(`${Namespace}.test`)));
    // "helm package" would rewrite Chart.yaml in block style.
    const Chart = `data:;base64,${chartArchive(folder, 'Chart').toString('base64')}`;
    return helmResource(world, { function: proxy.function }).create({ Name, Namespace, Chart });
  }
  expect(await install('fits', '>=1.25.0 <1.40.0')).toSucceed();
  expect((await world.kube.get('v1', 'ConfigMap', Namespace, 'fits')).data.seen).toBe(gitVersion);
  expect(await install('newer', '>=1.99.0')).toFailWith('requires kubeVersion: >=1.99.0', 'Use a version of the chart');
});
