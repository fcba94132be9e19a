import { readFileSync } from 'node:fs';
import { startOperators } from '../../../scripts/local/operators';
import { backupKey, FILES, VELERO } from '../../../scripts/local/operators/velero';
import { sharedPath, testWith } from '../../support/corpus';
import { eventually } from '../../support/eventually';
import { builtTemplate, localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

// One story, in order: a stack's whole life, and then a second stack that is restored from its backup.
const world = useWorld({ privateCluster: true });
jest.setTimeout(240_000);

const template = builtTemplate('quickstart.yaml');
const AllowedCidr = '198.51.100.0/24';
const AppImage = 'registry.example/app:2';

const inApp = (apiVersion, kind, name = 'app') => world.kube.get(apiVersion, kind, 'app', name);
const inCluster = (apiVersion, kind, name) => world.kube.get(apiVersion, kind, undefined, name);
const image = async () => (await inApp('apps/v1', 'Deployment')).spec.template.spec.containers[0].image;
const volume = async () => (await inApp('v1', 'PersistentVolumeClaim')).spec.volumeName;
const login = async () => atob((await inApp('v1', 'Secret')).data.htpasswd);
/** Shortens Kubernetes' ten minutes of patience, in a field that the template leaves alone. */
const allowRollout = (progressDeadlineSeconds) =>
  world.kube.patch('apps/v1', 'Deployment', 'app', 'app', { spec: { progressDeadlineSeconds } });
const position = (stack, logicalId, status) =>
  stack.events.findIndex((event) => event.logicalId === logicalId && event.status === status);

let first, second, switches, backup;
const seen = { volume: '', login: '', veleroObjects: [] };

beforeAll(() => {
  world.own(startOperators(world.cloud));
  async function intercept({ LogicalResourceId }, deliver) {
    const outcome = await deliver();
    if (LogicalResourceId === 'App' && outcome.status === 'FAILED') await allowRollout(600);
    return outcome;
  }
  first = localStack(world, template, { parameters: { AllowedCidr }, intercept });
  const GitOpsSecretArn = world.cloud.secrets.put('git', '{"username": "deployer", "password": "token-for-git"}');
  const GitOpsRepository = 'https://git.example/shop/config.git';
  switches = { AppImage, Observability: 'true', Backups: 'true', GitOpsRepository, GitOpsSecretArn };
});

test('the address range alone gives a running app with a volume, a password and a URL', async () => {
  expect(await first.deploy()).toMatchObject({ status: 'CREATE_COMPLETE', failures: [] });
  expect(first.outputs.AppUrl).toBe('http://app.app.elb.invalid');
  expect((await inApp('apps/v1', 'Deployment')).status.readyReplicas).toBe(1);

  const { spec } = await inCluster('networking.k8s.io/v1', 'IngressClass', 'alb');
  const settings = await inCluster('eks.amazonaws.com/v1', spec.parameters.kind, spec.parameters.name);
  expect(settings.spec).toEqual({ scheme: 'internet-facing', inboundCIDRs: [AllowedCidr] });

  // The API server itself shows that the classes are the defaults.
  const defaulted = async (object) =>
    JSON.parse((await world.kubectl(['create', '--dry-run=server', '-ojson', '-f-'], JSON.stringify(object))).stdout);
  const [claim, ingress] = [await inApp('v1', 'PersistentVolumeClaim'), await inApp('networking.k8s.io/v1', 'Ingress')];
  const metadata = { name: 'other' };
  const unclassed = (object, key) => ({ ...object, metadata, spec: { ...object.spec, [key]: undefined } });
  expect((await defaulted(unclassed(claim, 'storageClassName'))).spec.storageClassName).toBe('encrypted-gp3');
  expect((await defaulted(unclassed(ingress, 'ingressClassName'))).spec.ingressClassName).toBe('alb');

  Object.assign(seen, { volume: await volume(), login: await login() });
  expect(seen.volume).toMatch(/^pvc-/);
  expect(seen.login).toMatch(/^admin:\{PLAIN\}\w{32}$/);
  expect(JSON.stringify(first.deliveries)).not.toContain(seen.login.slice(-32));
});

test('an upgrade with every switch on keeps the volume and the password', async () => {
  await world.kube.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'by-the-app', namespace: 'app' } });
  expect(await first.deploy({ parameters: switches })).toMatchObject({ status: 'UPDATE_COMPLETE', failures: [] });
  expect([await image(), await volume(), await login()]).toEqual([AppImage, seen.volume, seen.login]);
  expect(first.state.resources.Insights.status).toBe('CREATE_COMPLETE');

  const application = await world.kube.get('argoproj.io/v1alpha1', 'Application', 'argocd', 'gitops');
  expect(application.spec.source).toEqual({ repoURL: switches.GitOpsRepository, targetRevision: 'HEAD', path: '.' });
  const repository = await world.kube.get('v1', 'Secret', 'argocd', 'gitops-repository');
  expect(atob(repository.data.password)).toBe('token-for-git');
});

test("the schedule's backup holds the app, and none of the provider's records", async () => {
  backup = await eventually(async () => {
    const [found] = await world.kube.list(VELERO, 'Backup');
    expect(found?.status).toEqual({ phase: 'Completed' });
    return found.metadata.name;
  });
  const content = JSON.parse(world.cloud.s3.objects(first.outputs.BackupBucket).get(backupKey(backup)));
  expect(await world.kube.list('v1', 'Secret', 'cfn-kubernetes')).not.toEqual([]);
  expect(content.secrets.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).toEqual(['app/app']);
});

test('an upgrade to an image that cannot be pulled says so, and rolls back', async () => {
  await allowRollout(5);
  expect(await first.deploy({ parameters: { ...switches, AppImage: 'stand-in/pull-failure' } })).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    failures: [{ logicalId: 'App', reason: expect.stringMatching(/^Deployment app\/app: .*could not be pulled/) }],
  });
  expect([await image(), await volume()]).toEqual([AppImage, seen.volume]);
  expect((await inApp('apps/v1', 'Deployment')).status.readyReplicas).toBe(1);
});

test('deletion waits for the load balancer while its class, role and network exist, and keeps the bucket', async () => {
  const { BackupBucket } = first.outputs;
  const finalize = (finalizers) =>
    world.kube.patch('networking.k8s.io/v1', 'Ingress', 'app', 'app', { metadata: { finalizers } });
  await finalize(['ingress.eks.amazonaws.com/resources']);
  const deletion = first.delete();
  await eventually(
    async () => expect((await inApp('networking.k8s.io/v1', 'Ingress')).metadata).toHaveProperty('deletionTimestamp'),
    120_000,
  );
  expect(await inCluster('networking.k8s.io/v1', 'IngressClass', 'alb')).toBeDefined();
  expect(first.state.resources.App).toBeDefined();
  for (const id of ['Cluster', 'ClusterRole', 'PublicRoute', 'PrivateRoute', 'Provider', 'ProviderAccess']) {
    expect([id, position(first, id, 'DELETE_IN_PROGRESS')]).toEqual([id, -1]);
  }
  await finalize(null);

  expect(await deletion).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
  expect(await inCluster('v1', 'Namespace', 'app')).toBeUndefined();
  const kept = first.events.filter(({ status }) => status === 'DELETE_SKIPPED').map(({ logicalId }) => logicalId);
  expect(kept.sort()).toEqual(['BackupBucket', 'BackupBucketPolicy', 'ClusterLogs', 'ProviderLogs']);
  backup = { name: backup, bucket: BackupBucket, uri: `s3://${BackupBucket}/backups/${backup}/` };
});

test('a new stack waits for the backup, restores it before the app, and adopts what came back', async () => {
  // The API server is the same one, but a new cluster would not know of the backup yet.
  await world.kube.delete(VELERO, 'Backup', 'velero', backup.name);
  await world.kubectl(['delete', 'podvolumebackups', '--all', '--namespace=velero']);
  second = localStack(world, template, { parameters: { AllowedCidr, RestoreFromBackup: backup.uri } });
  expect(await second.deploy()).toMatchObject({ status: 'CREATE_COMPLETE', failures: [] });
  expect(position(second, 'Restore', 'CREATE_COMPLETE')).toBeLessThan(position(second, 'App', 'CREATE_IN_PROGRESS'));

  expect(await inApp('v1', 'ConfigMap', 'by-the-app')).toBeDefined();
  expect((await inApp('v1', 'PersistentVolumeClaim')).metadata).toMatchObject({
    labels: { 'velero.io/backup-name': backup.name },
    annotations: { 'cfn-kubernetes/stack': second.state.stackId, [FILES]: backup.name },
  });
  expect((await inApp('networking.k8s.io/v1', 'Ingress')).metadata.labels).toBeUndefined();
  expect(await image()).toBe(template.template.Parameters.AppImage.Default);
  expect(await login()).not.toBe(seen.login);
  const lists = ['Restore', 'Schedule', 'BackupStorageLocation'].map((kind) => world.kube.list(VELERO, kind));
  seen.veleroObjects = (await Promise.all(lists)).flat();
});

test('it is not restored again, even if the Restore is gone and another backup is named', async () => {
  const [restore] = await world.kube.list(VELERO, 'Restore');
  await world.kube.delete(VELERO, 'Restore', 'velero', restore.metadata.name);
  await world.kube.delete('v1', 'ConfigMap', 'app', 'by-the-app');
  await eventually(async () => expect(await world.kube.list(VELERO, 'Restore')).toEqual([]));
  const other = (await world.kube.list(VELERO, 'Backup')).find((one) => one.metadata.name !== backup.name);

  const RestoreFromBackup = backup.uri.replace(backup.name, other.metadata.name);
  expect(await second.deploy({ parameters: { RestoreFromBackup } })).toMatchObject({ failures: [] });
  expect(position(second, 'Restore', 'UPDATE_COMPLETE')).toBeGreaterThan(0);
  expect(await world.kube.list(VELERO, 'Restore')).toEqual([]);
  expect(await inApp('v1', 'ConfigMap', 'by-the-app')).toBeUndefined();
});

test('deleting the restored stack removes its load balancer and its volume', async () => {
  expect(await second.delete()).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
  expect(await world.kube.list('networking.k8s.io/v1', 'Ingress')).toEqual([]);
  expect(await inCluster('v1', 'Namespace', 'app')).toBeUndefined();
  await eventually(async () => expect(await world.kube.list('v1', 'PersistentVolume')).toEqual([]));
});

test("the templates' own policies allowed every call to AWS", () => {
  const calls = new Set(world.cloud.iam.calls.map(({ action, allowed }) => `${action} ${allowed}`));
  expect([...calls].sort()).toEqual([
    'cloudformation:DescribeStackEvents true',
    'cloudformation:DescribeStacks true',
    'eks:DescribeCluster true',
    'secretsmanager:GetSecretValue true',
  ]);
});

const realCrds = sharedPath('corpus/velero-crds');
testWith(realCrds)("Velero's own definitions accept the objects", async () => {
  const files = ['restores', 'schedules', 'backupstoragelocations'].map((name) => `${realCrds}/velero.io_${name}.yaml`);
  const crds = files.map((file) => readFileSync(file, 'utf8')).join('\n---\n');
  expect(await world.kubectl(['apply', '--server-side', '--force-conflicts', '-f-'], crds)).toMatchObject({ code: 0 });
  const dryRun = (objects) => {
    const items = objects.map(({ apiVersion, kind, spec }) => ({
      apiVersion,
      kind,
      spec,
      metadata: { name: 'trial' },
    }));
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    return world.kubectl(['create', '--dry-run=server', '--validate=strict', '-f-'], list);
  };
  expect(seen.veleroObjects).toHaveLength(4);
  const misspelt = seen.veleroObjects.map((object) => ({ ...object, spec: { ...object.spec, misspelt: true } }));
  await eventually(async () => expect((await dryRun(misspelt)).stdout).toBe(''));
  expect(await dryRun(seen.veleroObjects)).toMatchObject({ code: 0, stderr: '' });
});
