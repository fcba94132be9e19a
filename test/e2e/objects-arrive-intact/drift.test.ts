// One rule for drift, in charts as in manifests.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartFolder, inlineChart } from '../../support/charts';
import { configMap, job, widgetCrd, withMetadata, workload } from '../../support/entries';
import type { Holder } from '../../support/holders';
import { scheduled } from '../../support/provider-scene';
import { sample } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const Reconcile = true;
const web = (image = 'nginx') => workload('Deployment', 'web', image, { replicas: 3, paused: true });
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;

test.concurrent.each<Holder>(['manifest', 'chart'])(
  'in a %s an edit is drift whoever made it, but not what autoscalers and injectors set',
  async (type) => {
    const { holder, live, run, kubectl, Namespace } = await scheduled(world);
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const scaler = sample('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { scaleTargetRef, maxReplicas: 9 },
    });
    const hook = (more, caBundle) => ({
      name: 'a.example.com',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      clientConfig: { url: 'https://127.0.0.1:1/', caBundle },
      ...more,
    });
    const webhook = (...given) =>
      sample('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', Namespace, {
        webhooks: [hook(...given)],
      });
    const certificate = (key) => sample('v1', 'Secret', 'tls', { data: { key } });
    const shipped = webhook({ failurePolicy: 'Ignore' }, btoa('first'.repeat(50)));
    expect(await holder(type).install([web(), scaler, shipped, certificate('')], { Reconcile })).toSucceed();
    await kubectl(['scale', 'deployment/web', '--replicas=1']);
    await world.kube.apply(webhook({ failurePolicy: 'Fail' }, btoa('second'.repeat(50))), 'injector');
    await world.kube.apply(withMetadata(certificate(btoa('generated')), { namespace: Namespace }), 'injector');
    expect(await run()).toEqual([0, 0]);

    await kubectl(['set', 'image', 'deployment/web', 'main=hotfix', '--field-manager=dashboard']);
    expect(await run()).toEqual([1, 1]);
    expect([imageOf(await live(web())), (await live(web())).spec.replicas]).toEqual(['nginx', 1]);
  },
);

test.concurrent.each<Holder>(['manifest', 'chart'])(
  'in a %s what goes during the comparison is missing, so a Job with a TTL does not run again',
  async (type) => {
    const proxy = await world.faultProxy({ access: {} });
    const { holder, live, run, kubectl } = await scheduled(world, proxy.function);
    const [once, map] = [job('once', 'app:1', { ttlSecondsAfterFinished: 3600 }), configMap('map')];
    expect(await holder(type).install([once, map], { Reconcile })).toSucceed();
    async function runWhileDeleting(object) {
      const dryRun = proxy.hold(({ path }) => path.includes(`/${object}?`) && path.includes('dryRun=All'));
      const counts = run();
      await dryRun.reached;
      await kubectl(['delete', object]);
      dryRun.release();
      return counts;
    }
    expect(await runWhileDeleting('jobs/once')).toEqual([0, 0]);
    expect(await runWhileDeleting('configmaps/map')).toEqual([1, 1]);
    expect([await live(once), await live(map)]).toEqual([undefined, expect.anything()]);
  },
);

test.concurrent.each([true, false])('Ignore sets fields at creation only; ServerSide: %s', async (ServerSide) => {
  const { holder, live, run, kubectl } = await scheduled(world);
  const Ignore = [{ Kind: 'ConfigMap', Name: 'a', Paths: ['.data.theirs'] }];
  const maps = (ours) => ['a', 'b'].map((name) => configMap(name, { theirs: 'first', ours }));
  const [release, terms] = [holder('chart'), { Reconcile, Ignore, ServerSide }];
  expect(await release.install(maps('1'), terms)).toSucceed();
  for (const name of ['a', 'b']) await kubectl(['patch', 'configmap', name, '-p', '{"data":{"theirs":"edited"}}']);
  expect(await run()).toEqual([1, 1]);
  expect(await release.change(maps('2'), terms)).toSucceed();
  expect((await live(configMap('a'))).data).toEqual({ theirs: 'edited', ours: '2' });
  expect(await release.rollback()).toSucceed();
  const data = await Promise.all(maps('').map(async (one) => (await live(one)).data));
  expect(data).toEqual([
    { theirs: 'edited', ours: '1' },
    { theirs: 'first', ours: '1' },
  ]);
});

test.concurrent('the rollback of the update that adds Ignore leaves those fields too', async () => {
  const { holder, live, kubectl } = await scheduled(world);
  const [release, map] = [holder('chart'), (ours) => configMap('a', { theirs: 'first', ours })];
  expect(await release.install([map('1')])).toSucceed();
  await kubectl(['patch', 'configmap', 'a', '-p', '{"data":{"theirs":"edited"}}']);
  expect(await release.change([map('2')], { Ignore: [{ Kind: 'ConfigMap', Paths: '.data.theirs' }] })).toSucceed();
  expect(await release.rollback()).toSucceed();
  expect((await live(map(''))).data).toEqual({ theirs: 'edited', ours: '1' });
});

test.concurrent("a CRD of a chart's crds/ that is gone is drift, and comes back", async () => {
  const { holder, live, run, kubectl, Namespace } = await scheduled(world);
  const [crd, folder] = [widgetCrd(`${Namespace}.example.com`), join(world.cloud.folder, Namespace)];
  cpSync(chartFolder('notes'), folder, { recursive: true });
  mkdirSync(join(folder, 'crds'));
  writeFileSync(join(folder, 'crds/widget.yaml'), JSON.stringify(crd));
  expect(await holder('chart').install([], { Reconcile, Chart: await inlineChart(world, folder) })).toSucceed();
  await kubectl(['delete', 'crd', crd.metadata.name]);
  expect(await run()).toEqual([1, 1]);
  expect(await live(crd)).toBeDefined();
  expect(await run()).toEqual([0, 0]);
});
