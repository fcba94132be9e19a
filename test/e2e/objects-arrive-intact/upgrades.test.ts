import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartFolder, helmResource, inlineChart } from '../../support/charts';
import { configMap, entry, job, object, scene, workload } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();
const longTest = LONG ? test.concurrent : test.skip;

const asText = (content, options = {}) => ({ ...entry(content, options), content: JSON.stringify(content) });

test.concurrent('RestartOnChange rolls what reads a change, only then, and back', async () => {
  const { create, update, resource, live } = await scene(world);
  const SecretId = world.uniqueName('password');
  world.cloud.secrets.put(SecretId, 'hunter2');
  const reader = (name, volume) =>
    workload('Deployment', name, 'app:1', { replicas: 0 }, { volumes: [{ name: 'v', ...volume }] });
  const readers = [
    reader('of-map', { configMap: { name: 'settings' } }),
    reader('of-secret', { secret: { secretName: 'login' } }),
  ];
  const objects = (level, ...more) => [
    ...readers.map((one) => entry(one)),
    // It is written late, and the workload waits for it.
    entry(configMap('settings', { level }), { dependsOn: 'login' }),
    entry(object('v1', 'Secret', 'login', { stringData: { password: '{{secret:P}}' } })),
    ...more,
  ];
  const options = (version = {}) => ({ RestartOnChange: true, Secrets: { P: { SecretId, ...version } } });
  const templates = () => Promise.all(readers.map(async (one) => (await live(one)).spec.template));

  expect(await create(objects('info'), options())).toSucceed();
  const [map, secret] = await templates();
  const hashes = ['hunter2', btoa('hunter2')].map((text) =>
    createHash('sha256').update(text).digest('hex').slice(0, 16),
  );
  expect(JSON.stringify(secret)).not.toMatch(new RegExp(['hunter2', btoa('hunter2'), ...hashes].join('|')));

  // The new object makes it a replacement, which is undone by a Delete.
  expect(await update(objects('debug', entry(configMap('new'))), options(), { cleanup: false })).toSucceed();
  expect(await templates()).toEqual([expect.not.objectContaining(map), secret]);
  expect(await resource.rollback()).toSucceed();
  expect(await templates()).toEqual([map, secret]);

  world.cloud.secrets.put(SecretId, 'hunter3');
  expect(await update(objects('info'), options({ VersionStage: 'AWSPREVIOUS' }))).toSucceed();
  expect(await templates()).toEqual([map, secret]);
  expect(await update(objects('info'), options({ VersionStage: 'AWSCURRENT' }))).toSucceed();
  expect(await templates()).toEqual([map, expect.not.objectContaining(secret)]);
});

test.concurrent(
  'a parameter that is a whole scalar takes its type from the schema, also in a stored download',
  async () => {
    const { create, update, resource, live } = await scene(world);
    const env = [{ name: 'COUNT', value: '{{parameter:Count}}' }];
    const spec = { replicas: '{{parameter:Count}}', paused: '{{parameter:Paused}}' };
    const api = workload('Deployment', 'api', 'app:1', spec, { containers: [{ name: 'main', image: 'app:1', env }] });
    const Objects = [{ name: 'api', source: `data:;base64,${btoa(JSON.stringify(api))}` }];
    const expectCount = async (count) =>
      expect((await live(api)).spec).toMatchObject({
        replicas: count,
        paused: true,
        template: { spec: { containers: [{ env: [{ value: String(count) }] }] } },
      });

    expect(await create(Objects, { Parameters: { Count: 2, Paused: true } })).toSucceed();
    await expectCount(2);
    expect(await update(Objects, { Parameters: { Count: 'many', Paused: true } })).toFailWith('.spec.replicas');
    expect(await resource.rollback()).toSucceed();
    await expectCount(2);
  },
);

describe('a larger volumeClaimTemplates', () => {
  async function database(allowVolumeExpansion, more = {}) {
    const storageClassName = world.uniqueName('class');
    const metadata = { name: storageClassName };
    await world.kube.create({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata,
      provisioner: 'example.com/disk',
      allowVolumeExpansion,
    });
    const claimOf = (storage) => ({
      metadata: { name: 'data' },
      spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    });
    return (storage, other = {}) =>
      workload('StatefulSet', 'db', 'db:1', { volumeClaimTemplates: [claimOf(storage)], ...more, ...other });
  }
  const uidsIn = async (namespace) => {
    const kept = await Promise.all(
      ['Pod', 'PersistentVolumeClaim'].map((kind) => world.kube.list('v1', kind, namespace)),
    );
    return kept.flat().map(({ metadata }) => metadata.deletionTimestamp ?? metadata.uid);
  };
  const sizesIn = async (namespace) =>
    (await world.kube.list('v1', 'PersistentVolumeClaim', namespace)).map(
      ({ spec }) => spec.resources.requests.storage,
    );

  test.concurrent(
    'grows the claims under pods that others scaled and restarted, and a rollback leaves them large',
    async () => {
      const { Namespace, create, update, resource, live } = await scene(world);
      const persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Delete' };
      const set = await database(true, { persistentVolumeClaimRetentionPolicy, podManagementPolicy: 'Parallel' });
      expect(await create([asText(set('1Gi'))])).toSucceed();
      const edits = { replicas: 2, template: { metadata: { annotations: { restartedAt: 'noon' } } } };
      await world.kube.patch('apps/v1', 'StatefulSet', Namespace, 'db', { spec: edits });
      await eventually(
        async () =>
          expect((await live(set('1Gi'))).status).toMatchObject({
            readyReplicas: 2,
            updatedReplicas: 2,
            currentReplicas: 2,
          }),
        60_000,
      );
      const before = await uidsIn(Namespace);

      expect(await update([asText(set('2Gi'))], { Wait: true }, { cleanup: false })).toSucceed();
      expect((await live(set('2Gi'))).spec).toMatchObject({
        ...edits,
        volumeClaimTemplates: set('2Gi').spec.volumeClaimTemplates,
      });
      const undone = await resource.rollback();
      expect(undone).toSucceed();
      expect(undone.reason).toMatch(/data-db-0, .*data-db-1: it keeps its size of 2Gi/);
      expect([await uidsIn(Namespace), await sizesIn(Namespace)]).toEqual([before, ['2Gi', '2Gi']]);
      expect(await resource.delete()).toSucceed();
      expect(await live(set('1Gi'))).toBeUndefined();
    },
  );

  longTest('names the claim whose class cannot expand', async () => {
    const { Namespace, create, update, live } = await scene(world);
    const set = await database(false);
    expect(await create([asText(set('1Gi'))], { Wait: true })).toSucceed();
    const [{ metadata }, before] = [await live(set('1Gi')), await uidsIn(Namespace)];
    const why = 'cannot grow from 1Gi to 2Gi, as its StorageClass does not have allowVolumeExpansion';
    expect(await update([asText(set('2Gi'))])).toFailWith('data-db-0', why);
    expect((await live(set('1Gi'))).metadata.uid).toBe(metadata.uid);

    const forced = await update([asText(set('2Gi'), { recreate: true })]);
    expect(forced).toSucceed();
    expect(forced.reason).toContain(`data-db-0: it ${why}`);
    expect([await uidsIn(Namespace), await sizesIn(Namespace)]).toEqual([before, ['1Gi']]);
  });

  longTest('grows the claims when another field needs recreate too, and never shrinks them', async () => {
    const { Namespace, create, update } = await scene(world);
    const set = await database(true);
    expect(await create([asText(set('2Gi'))], { Wait: true })).toSucceed();
    expect(await update([asText(set('1Gi'))])).toFailWith('cannot shrink from 2Gi to 1Gi');
    expect(await update([asText(set('3Gi', { serviceName: 'other' }))])).toFailWith('Set recreate to true');
    expect(await sizesIn(Namespace)).toEqual(['2Gi']);
    expect(await update([asText(set('3Gi', { serviceName: 'other' }), { recreate: true })])).toSucceed();
    expect(await sizesIn(Namespace)).toEqual(['3Gi']);
  });

  longTest('grows the claims of a chart', async () => {
    const [Namespace, Chart, set] = await Promise.all([world.namespace(), inlineChart(world), database(true)]);
    const release = helmResource(world);
    const properties = (size) => ({
      Namespace,
      Name: 'db',
      Chart,
      Wait: true,
      Values: JSON.stringify({ objects: [set(size)] }),
    });
    expect(await release.create(properties('1Gi'))).toSucceed();
    const before = await uidsIn(Namespace);
    expect(await release.update(properties('2Gi'), { cleanup: false })).toSucceed();
    expect(await release.rollback()).toSucceed();
    expect([await uidsIn(Namespace), await sizesIn(Namespace)]).toEqual([before, ['2Gi']]);
    expect(await release.delete()).toSucceed();
    expect(await world.kube.get('apps/v1', 'StatefulSet', Namespace, 'db')).toBeUndefined();
  });
});

test.concurrent("ImageMirror reaches a release's objects and hooks, also when only the mirror changes", async () => {
  const [Namespace, Chart] = await Promise.all([world.namespace(), inlineChart(world)]);
  const release = helmResource(world);
  const hook = job('migrate', 'ghcr.io/acme/migrate:1');
  hook.metadata.annotations = { 'helm.sh/hook': 'pre-install' };
  const farewell = job('farewell', 'busybox');
  farewell.metadata.annotations = { 'helm.sh/hook': 'pre-delete' };
  const note = configMap('note', { image: 'nginx:1.27' });
  const env = [{ name: 'TEXT', value: `on\n"${'long line '.repeat(20)}"\u00e9\u{1F600}` }];
  const web = workload('Deployment', 'web', 'nginx:1.27', { replicas: 0 });
  web.spec.template.spec.containers[0].env = env;
  const Values = JSON.stringify({ objects: [web, hook, farewell, note] });
  const properties = (host) => ({
    Namespace,
    Name: 'mirrored',
    Chart,
    Values,
    ImageMirror: { 'docker.io': `${host}/hub`, 'ghcr.io': host },
  });
  const live = ({ apiVersion, kind, metadata }) => world.kube.get(apiVersion, kind, Namespace, metadata.name);
  const containerOf = async (one) => (await live(one)).spec.template.spec.containers[0];

  expect(await release.create(properties('a.example'))).toSucceed();
  expect(await containerOf(web)).toMatchObject({ image: 'a.example/hub/library/nginx:1.27', env });
  expect((await containerOf(hook)).image).toBe('a.example/acme/migrate:1');
  expect((await live(note)).data).toEqual(note.data);
  expect(await release.update(properties('b.example'), { cleanup: false })).toSucceed();
  expect((await containerOf(web)).image).toBe('b.example/hub/library/nginx:1.27');
  expect(await release.rollback()).toSucceed();
  expect((await containerOf(web)).image).toBe('a.example/hub/library/nginx:1.27');

  // An update that needs no Helm compares the objects with the release's record.
  expect(await release.update({ ...properties('a.example'), Adopt: true })).toSucceed();
  expect((await containerOf(web)).image).toBe('a.example/hub/library/nginx:1.27');
  expect(await release.delete()).toSucceed();
  expect((await containerOf(farewell)).image).toBe('a.example/hub/library/busybox');
});

longTest(
  'ImageMirror reaches a release that Helm applies client-side, and leaves all other text as it is',
  async () => {
    const Namespace = await world.namespace();
    const folder = mkdtempSync(join(world.cloud.folder, 'chart-'));
    cpSync(chartFolder('notes'), folder, { recursive: true });
    const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text}\ndata:\n  text: |\n    a line\n';
    const web = workload('Deployment', 'web', 'nginx:1.27', { replicas: 0 });
    writeFileSync(join(folder, 'templates/notes.yaml'), `${text}---\n${JSON.stringify(web)}\n`);
    expect(await world.helm(['install', 'old', folder, '-n', Namespace, '--server-side=false'])).toMatchObject({
      code: 0,
    });

    const properties = { Namespace, Name: 'old', Chart: await inlineChart(world, folder), Adopt: true };
    const image = async () =>
      (await world.kube.get('apps/v1', 'Deployment', Namespace, 'web')).spec.template.spec.containers[0].image;
    const release = helmResource(world);
    expect(await release.create({ ...properties, ImageMirror: { 'docker.io': 'a.example' } })).toSucceed();
    expect(await image()).toBe('a.example/library/nginx:1.27');
    expect((await world.kube.get('v1', 'ConfigMap', Namespace, 'text')).data).toEqual({ text: 'a line\n' });
    expect(await release.update(properties)).toSucceed();
    expect(await image()).toBe('nginx:1.27');
  },
);
