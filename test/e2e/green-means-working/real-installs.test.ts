import { gzipSync } from 'node:zlib';
import { Controller } from '../../../scripts/local/kubelet/controller';
import { sharedCorpus, testWith } from '../../support/corpus';
import { localStack } from '../../support/stack';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';
import { configMap, entry, HOSTNAME, inFlight, object, scene, volumeClaim, withMetadata } from '../../support/entries';

const world = useWorld({ privateCluster: true });
const ServiceTimeout = 300;
jest.setTimeout(600_000);

const textOf = (name) =>
  sharedCorpus(name)
    ?.map(({ text }) => text)
    .join('\n---\n');
const upload = (text) => world.cloud.s3.put('manifests', world.uniqueName(), gzipSync(text));
async function countExisting(text, ...flags) {
  const { stdout } = await world.kubectl(['get', '-f', '-', '-o', 'name', ...flags], text);
  return stdout.split('\n').filter(Boolean).length;
}
const get = (apiVersion, kind, namespace, name) => world.kube.get(apiVersion, kind, namespace, name);
const crdsOf = async (group) =>
  (await world.kube.list('apiextensions.k8s.io/v1', 'CustomResourceDefinition')).filter(({ metadata }) =>
    metadata.name.endsWith(group),
  );

const argo = textOf('argo-cd');
testWith(LONG && argo)('Argo CD installs as one resource, updates and deletes', async () => {
  const resource = world.resource();
  const properties = (text) => ({
    ServiceTimeout,
    Namespace: 'argocd',
    CreateNamespace: true,
    Wait: true,
    Objects: [{ name: 'argo', source: upload(text) }],
  });
  const server = () => get('apps/v1', 'Deployment', 'argocd', 'argocd-server');

  const created = await resource.create(properties(argo));
  expect(created).toSucceed();
  expect(await countExisting(argo, '-n', 'argocd')).toBe(59);
  expect((await server()).status.availableReplicas).toBe(1);
  // Argo CD keeps its own keys in a Secret that the manifest leaves empty.
  await world.kube.patch('v1', 'Secret', 'argocd', 'argocd-secret', { stringData: { 'server.secretkey': 'key' } });

  const updated = await resource.update(properties(argo!.replaceAll('argocd:v3.5.1', 'argocd:v3.5.2')));
  expect(updated).toSucceed();
  expect(await server()).toMatchObject({ status: { observedGeneration: 2, updatedReplicas: 1, replicas: 1 } });
  expect((await get('v1', 'Secret', 'argocd', 'argocd-secret')).data).toEqual({ 'server.secretkey': btoa('key') });

  const deleted = await resource.delete();
  expect(deleted).toSucceed();
  expect([await get('v1', 'Namespace', undefined, 'argocd'), await crdsOf('argoproj.io')]).toEqual([undefined, []]);
});

const [previous, current] = [textOf('ingress-nginx-prev'), textOf('ingress-nginx')];
testWith(previous && current)('ingress-nginx upgrades with Wait, rolls back, and outputs its hostname', async () => {
  const [Name, Namespace] = ['ingress-nginx-controller', 'ingress-nginx'];
  const Host = { Object: { ApiVersion: 'v1', Kind: 'Service', Name, Namespace }, JsonPath: HOSTNAME };
  const template = (text) => ({
    Resources: {
      Ingress: { Properties: { Wait: true, Outputs: { Host }, Objects: [{ name: 'ingress', content: text }] } },
    },
    Outputs: { Host: { Value: { 'Fn::GetAtt': 'Ingress.Host' } } },
  });
  const running = async () => {
    const pods = await world.kube.list('v1', 'Pod', Namespace, 'app.kubernetes.io/component=controller');
    const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    return staying.map(({ metadata, status }) => `${metadata.labels['app.kubernetes.io/version']} ${status.phase}`);
  };
  const outputs = { Host: `${Name}.${Namespace}.elb.invalid` };
  const stack = localStack(world, template(previous));
  expect(await stack.deploy()).toMatchObject({ failures: [] });
  expect([await running(), stack.outputs]).toEqual([['1.14.0 Running'], outputs]);

  // No image can be pulled, so the two Jobs of the new version are still there when the rollback comes.
  const unreachable = current!
    .replace(/image: .*/g, 'image: stand-in/pull-failure')
    .replace('  minReadySeconds: 0\n', '$&  progressDeadlineSeconds: 3\n');
  expect(await stack.update(template(unreachable))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    failures: [{ reason: expect.stringMatching(/^Deployment .*could not be pulled/) }],
  });
  expect([await running(), stack.outputs]).toEqual([['1.14.0 Running'], outputs]);

  expect(await stack.update(template(current))).toMatchObject({ failures: [] });
  expect([await running(), stack.outputs]).toEqual([['1.15.1 Running'], outputs]);
  expect(await stack.delete()).toMatchObject({ failures: [] });
  expect(await get('v1', 'Namespace', undefined, Namespace)).toBeUndefined();
});

describe('a restore with Velero', () => {
  const crds = textOf('velero-crds');
  const velero = (kind, name, rest = {}) => object('velero.io/v1', kind, name, rest);
  const entries = (backupName, waitForBackup = true) => [
    entry(velero('Backup', backupName), { mode: 'Read', waitFor: { jsonPath: '.status.phase', equals: 'Completed' } }),
    entry(velero('Restore', 'restore', { spec: { backupName } }), {
      mode: 'CreateOnly',
      dependsOn: waitForBackup ? [backupName] : [],
      waitFor: {
        jsonPath: '.status.phase',
        equals: 'Completed',
        failsOn: ['Failed', 'PartiallyFailed', 'FailedValidation'],
      },
    }),
  ];
  const backup = (name) => velero('Backup', name, { spec: {}, status: { phase: 'Completed' } });
  const ENDINGS = {
    nightly: { phase: 'Completed' },
    corrupt: { phase: 'Failed', failureReason: 'error downloading backup' },
    partial: { phase: 'PartiallyFailed', errors: 3 },
  };
  const runs: string[] = [];
  const stopped = new AbortController();

  /** Like Velero, it rewrites the spec, and fails for good when the Backup is not there yet. */
  async function restore({ metadata: { namespace, name }, spec, status }) {
    const change = (patch) => world.kube.patch('velero.io/v1', 'Restore', namespace, name, patch);
    if (status?.phase === 'InProgress') return change({ status: ENDINGS[spec.backupName] });
    if (status?.phase) return;
    runs.push(namespace);
    return (await get('velero.io/v1', 'Backup', namespace, spec.backupName))
      ? change({ spec: { excludedResources: ['nodes'] }, status: { phase: 'InProgress' } })
      : change({ status: { phase: 'FailedValidation', validationErrors: ['Error retrieving backup: not found'] } });
  }

  beforeAll(async () => {
    if (!crds) return;
    expect(await world.resource().create({ Objects: [{ name: 'crds', source: upload(crds) }] })).toSucceed();
    new Controller(world.kube, stopped.signal, restore).watch('velero.io/v1', 'Restore');
  });
  afterAll(() => stopped.abort());

  testWith(crds)('waits for a late Backup, runs once, and not again when Backup and Restore have expired', async () => {
    const { create, update, put, live, Namespace } = await scene(world);
    const app = (word) => entry(configMap('app', { word }), { dependsOn: 'restore' });
    const creation = inFlight((send) => create([...entries('nightly'), app('one')], {}, send));
    await creation.logged('does not exist');
    expect(await live(velero('Restore', 'restore'))).toBeUndefined();
    await put(backup('nightly'));
    expect(await creation.outcome).toSucceed();
    const done = await live(velero('Restore', 'restore'));
    expect(done).toMatchObject({ spec: { excludedResources: ['nodes'] }, status: { phase: 'Completed' } });

    expect(await update([...entries('nightly'), app('two')])).toSucceed();
    expect(await live(done)).toEqual(done);
    await world.kube.delete('velero.io/v1', 'Restore', Namespace, 'restore');
    await world.kube.delete('velero.io/v1', 'Backup', Namespace, 'nightly');
    expect(await update([...entries('nightly'), app('three')])).toSucceed();
    expect((await live(configMap('app'))).data).toEqual({ word: 'three' });
    expect([await live(done), runs.filter((one) => one === Namespace)]).toEqual([undefined, [Namespace]]);
  });

  testWith(crds).each([
    ['corrupt', true, 'is Failed (error downloading backup)'],
    ['partial', true, 'is PartiallyFailed (errors: 3)'],
    ['absent', false, 'is FailedValidation (Error retrieving backup: not found)'],
  ])('fails with its own reason when the backup is %s', async (name, exists, reason) => {
    const { create, put, Namespace } = await scene(world);
    if (exists) await put(backup(name));
    expect(await create(entries(name, exists))).toFailWith(`Restore ${Namespace}/restore: .status.phase ${reason}`);
  });
});

test('a patch moves the default StorageClass, and its removal moves it back', async () => {
  const { create, resource, put, live } = await scene(world);
  const storageClass = (name, isDefault, rest = {}) =>
    withMetadata(object('storage.k8s.io/v1', 'StorageClass', name, rest), {
      annotations: { 'storageclass.kubernetes.io/is-default-class': isDefault },
    });
  const provisioner = 'disks.example.com';
  const standard = await put(storageClass('standard', 'true', { provisioner }));
  const entries = [
    entry(storageClass('standard', 'false'), { mode: 'Patch' }),
    entry(storageClass('fast', 'true', { provisioner })),
  ];
  expect(await create([...entries, entry(volumeClaim('data'))], { Wait: true })).toSucceed();
  expect(await live(standard)).toMatchObject(storageClass('standard', 'false'));
  expect((await live(volumeClaim('data'))).spec.storageClassName).toBe('fast');
  expect(await resource.delete()).toSucceed();
  expect((await live(standard)).metadata.annotations).toEqual(standard.metadata.annotations);
});

test('an APIService is awaited until it is available', async () => {
  const { create, resource, Namespace } = await scene(world);
  const spec = { group: 'metrics.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 100 };
  const api = (more) =>
    object('apiregistration.k8s.io/v1', 'APIService', 'v1.metrics.example.com', { spec: { ...spec, ...more } });
  const unserved = api({ service: { namespace: Namespace, name: 'missing' }, insecureSkipTLSVerify: true });
  const creation = inFlight((send) => create([entry(unserved)], { Wait: true }, send));
  await creation.logged('it is not available (ServiceNotFound');
  // Without a Service the API server serves it itself.
  await world.kube.patch(unserved.apiVersion, 'APIService', undefined, unserved.metadata.name, {
    spec: { service: null, insecureSkipTLSVerify: null },
  });
  expect(await creation.outcome).toSucceed();
  // While it exists, no namespace finishes deleting.
  expect(await resource.delete()).toSucceed();
});

const prometheus = textOf('kube-prometheus');
testWith(LONG && prometheus)('kube-prometheus installs as one resource, updates and deletes', async () => {
  const resource = world.resource(undefined, { function: world.function() });
  const properties = (text) => ({ ServiceTimeout, Objects: [{ name: 'monitoring', source: upload(text) }] });
  const instance = () => get('monitoring.coreos.com/v1', 'Prometheus', 'monitoring', 'k8s');

  const created = await resource.create(properties(prometheus));
  expect(created).toSucceed();
  expect(await countExisting(prometheus)).toBe(131);
  expect((await instance()).spec.replicas).toBe(2);

  const updated = await resource.update(properties(prometheus!.replaceAll('\n  replicas: 2\n', '\n  replicas: 1\n')));
  expect(updated).toSucceed();
  expect((await instance()).spec.replicas).toBe(1);

  const deleted = await resource.delete();
  expect(deleted).toSucceed();
  expect(await get('apiregistration.k8s.io/v1', 'APIService', undefined, 'v1beta1.metrics.k8s.io')).toBeUndefined();
  expect([await get('v1', 'Namespace', undefined, 'monitoring'), await crdsOf('coreos.com')]).toEqual([undefined, []]);
});
