import { readFileSync } from 'node:fs';
import { configMap, deployment, entry, project, summary, volumeClaim, widgetCrd } from '../../support/cli';
import { job } from '../../support/entries';
import { localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

test.concurrent('shows each kind of change with its fields, warns of lost data, and writes nothing', async () => {
  const [app, proxy, Namespace] = await Promise.all([project(world), world.faultProxy(), world.namespace()]);
  const write = (Objects) => app.template({ App: { Properties: { Namespace, Objects } } });
  const secret = (password) => entry('v1', 'Secret', 'db', { stringData: { password } });
  write([
    ...[
      configMap('same'),
      configMap('gone'),
      configMap('kept', {}, { retain: true }),
      volumeClaim,
      secret('old-password'),
    ],
    ...[
      configMap('file', { text: 'a\nb\nc\n' }),
      deployment('web', 'nginx:1'),
      deployment('api', 'api', { recreate: true }),
    ],
  ]);
  expect(await app.json('apply')).toMatchObject({ code: 0 });

  write([
    ...[configMap('same'), configMap('new'), secret('new-password'), configMap('file', { text: 'a\nB\u001b[2J\nc\n' })],
    ...[deployment('web', 'nginx:2'), deployment('api', 'api', { recreate: true }, { app: 'other' })],
  ]);
  const { url, kubeconfig } = world.cloud.controlPlane;
  app.env.KUBECONFIG = app.write('proxied', readFileSync(kubeconfig, 'utf8').replace(url, proxy.url));
  const plan = await app.json('plan');
  expect(plan.code).toBe(1);
  expect(summary(plan)).toEqual([
    'create ConfigMap new',
    'delete ConfigMap gone',
    'delete PersistentVolumeClaim data',
    'keep ConfigMap kept',
    'replace Deployment api',
    'unchanged ConfigMap same',
    'update ConfigMap file',
    'update Deployment web',
    'update Secret db',
  ]);
  expect(plan.changes.find(({ object }) => object.name === 'web').fields).toEqual([
    { path: 'spec.template.spec.containers[0].image', before: 'nginx:1', after: 'nginx:2' },
  ]);

  Object.assign(app.env, { FORCE_COLOR: '1' });
  expect((await app.cli('plan', app.file)).stdout).toContain(
    '\u001b[32m+ spec.template.spec.containers[0].image: "nginx:2"',
  );
  Object.assign(app.env, { NO_COLOR: '1' });
  const { stdout } = await app.cli('plan', app.file);
  expect(stdout).not.toContain('\u001b');
  expect(stdout).toMatch(/-b\n +\+B\\x1b\[2J\n/);
  expect(stdout).toMatch(/WARNING: THIS DELETES DATA\n {2}PersistentVolumeClaim \S+\/data/);
  for (const hidden of ['old-password', 'new-password'].flatMap((one) => [one, btoa(one)])) {
    expect(stdout + JSON.stringify(plan)).not.toContain(hidden);
  }
  const writes = proxy.requests.filter(({ method }) => method !== 'GET');
  expect(writes.length).toBeGreaterThan(0);
  expect(writes.filter(({ method, path }) => method === 'DELETE' || !path.includes('dryRun=All'))).toEqual([]);
});

test.concurrent('copes with a namespace and a CRD that do not exist yet, and with a CRD that changes', async () => {
  const app = await project(world);
  const group = `${app.name}.example.com`;
  const write = (properties, spec, more = []) =>
    app.template({
      Base: { Properties: { Objects: [entry('v1', 'Namespace', app.name), widgetCrd(group, properties)] } },
      App: {
        DependsOn: 'Base',
        Properties: {
          Namespace: app.name,
          Objects: [entry(`${group}/v1`, 'Widget', 'one', { spec }), deployment('web', 'nginx'), ...more],
        },
      },
    });
  const size = { size: { type: 'integer' } };
  write(size, { size: 1 }, [entry('v1', 'Service', 'typo', { spec: { portz: [] } })]);
  const refused = await app.json('plan');
  expect(refused.code).toBe(2);
  expect(refused.changes.filter(({ action }) => action === 'fail')).toMatchObject([
    { why: expect.stringContaining('portz') },
  ]);

  write(size, { size: 1 });
  expect(await app.json('plan')).toMatchObject({ code: 1, stack: null, totals: { create: 4 } });
  expect(await world.kube.get('v1', 'Namespace', undefined, app.name)).toBeUndefined();
  expect(await app.json('apply')).toMatchObject({ code: 0 });

  write({ ...size, shiny: { type: 'boolean' } }, { size: 1, shiny: true });
  const changed = await app.json('plan');
  expect(changed.totals).toEqual({ update: 2, unchanged: 2 });
  expect(changed.changes.find(({ object }) => object.kind === 'Widget').fields).toEqual([
    { path: 'spec.shiny', after: true },
  ]);

  app.template({ Base: { Properties: { Objects: [configMap(app.name)] } } });
  const losses = (await app.json('plan')).changes.flatMap(({ dataLoss }) => dataLoss ?? []);
  expect(losses.sort()).toEqual(['every Widget in the cluster', 'everything in the namespace']);
  expect(await app.json('destroy', '--yes')).toMatchObject({ code: 0 });
});

test.concurrent('foresees what apply would refuse', async () => {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  await world.kube.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'theirs', namespace: Namespace } });
  app.template({ Web: { Properties: { Namespace, Objects: [deployment('web', 'nginx')] } } });
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  app.template({
    Web: { Properties: { Namespace, Objects: [deployment('web', 'nginx', {}, { app: 'other' })] } },
    Theirs: { Properties: { Namespace, Objects: [configMap('theirs')] } },
    Kind: { Properties: { Namespace, Objects: [entry('absent.example.com/v1', 'Thing', 'one')] } },
    Nowhere: { Properties: { Namespace: app.name, Objects: [configMap('lost')] } },
  });
  const { code, changes } = await app.json('plan');
  expect(code).toBe(2);
  expect(Object.fromEntries(changes.map(({ resource, action, why }) => [resource, `${action}: ${why}`]))).toEqual({
    Web: expect.stringMatching(/^fail: .*immutable.*Set recreate to true/s),
    Theirs: expect.stringMatching(/^fail: .*exists already.*Set Adopt/),
    Kind: expect.stringMatching(/^fail: .*does not serve kind Thing/),
    Nowhere: expect.stringMatching(/^fail: .*not found/),
  });
});

test.concurrent('plans and finds drift on a stack of CloudFormation, by --cluster, and guesses no value', async () => {
  const Namespace = await world.namespace();
  const session = world.cloud.iam.startSession(world.roleArn, 'person');
  const app = await project(world, {
    KUBECONFIG: undefined,
    AWS_REGION: world.cloud.account.region,
    AWS_ACCESS_KEY_ID: session.accessKeyId,
    AWS_SECRET_ACCESS_KEY: session.secretAccessKey,
    AWS_SESSION_TOKEN: session.sessionToken,
  });
  const resources = (mode) => ({
    Web: {
      Properties: {
        Namespace,
        Objects: [
          deployment('web', 'nginx', { ignore: 'spec.replicas' }),
          configMap('lost'),
          configMap('settings', { mode }),
        ],
      },
    },
    Region: { Properties: { Namespace, Objects: [configMap('region', { name: { Ref: 'AWS::Region' } })] } },
    Db: {
      Properties: {
        Namespace,
        Secrets: { Password: { SecretId: app.name } },
        Objects: [entry('v1', 'Secret', 'db', { stringData: { password: '{{secret:Password}}' } })],
      },
    },
  });
  world.cloud.secrets.put(app.name, 'first-secret');
  expect(await localStack(world, { Resources: resources('fast') }, { name: app.name }).deploy()).toMatchObject({
    succeeded: true,
  });
  const cluster = ['--cluster', world.cluster.name];
  const region = ['--value', `AWS::Region=${world.cloud.account.region}`];

  app.template(resources('fast'));
  expect(await app.json('plan', ...cluster, ...region)).toMatchObject({ code: 0, totals: { unchanged: 5 } });
  app.template(resources('slow'));
  const { stdout } = await app.cli('plan', app.file, ...cluster);
  expect(stdout).toMatch(/\? unknown +ConfigMap \S+\/region \(needs AWS::Region\)/);
  expect(stdout).toContain(
    'Plan: 1 update, 1 unknown, 3 unchanged.\nTo settle what is unknown, add --value AWS::Region=VALUE',
  );

  await world.kube.patch('apps/v1', 'Deployment', Namespace, 'web', {
    metadata: { labels: { theirs: 'yes' } },
    spec: { replicas: 3 },
  });
  expect(await app.cli('drift', '--stack-name', app.name, ...cluster)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No drift in 3 resources.'),
  });
  await world.kube.patch('v1', 'ConfigMap', Namespace, 'settings', { data: { mode: 'edited' } });
  await world.kube.delete('v1', 'ConfigMap', Namespace, 'lost');
  world.cloud.secrets.put(app.name, 'second-secret');
  const drift = await app.json('drift', ...cluster);
  expect([drift.code, summary(drift)]).toEqual([
    1,
    ['differs ConfigMap settings', 'differs Secret db', 'missing ConfigMap lost'],
  ]);
  expect(drift.changes.flatMap(({ fields = [] }) => fields)).toEqual(
    expect.arrayContaining([
      { path: 'data.mode', before: 'fast', after: 'edited' },
      { path: 'data.password', before: '(hidden)', after: '(hidden)' },
    ]),
  );
  expect(await app.cli('drift', '--stack-name', 'absent', ...cluster)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('There is no stack absent'),
  });
});

test.concurrent('a template for two clusters must say which is meant', async () => {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  app.template({
    East: { Properties: { Cluster: 'east', Namespace, Objects: [configMap('east')] } },
    West: { Properties: { Cluster: 'west', Namespace, Objects: [configMap('west')] } },
  });
  expect(await app.cli('plan', app.file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--cluster-of East'),
  });
  expect(summary(await app.json('plan', '--cluster-of', 'West'))).toEqual(['create ConfigMap west']);
  expect(await app.cli('plan', app.file, '--cluster-of', 'West', '--context', 'absent')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: [^\n]*absent[^\n]*\n$/),
  });
});

test.concurrent(
  'follows several steps on one object: an adoption from kubectl, a new strategy, a patch undone',
  async () => {
    const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
    const theirs = [
      configMap('adopted', { a: '1', b: '2' }),
      deployment('patched', 'nginx:1'),
      deployment('strategy', 'nginx'),
    ];
    const manifests = theirs.map(({ content }) => JSON.stringify(content)).join('\n');
    expect(await world.kubectl(['apply', '-n', Namespace, '-f', '-'], manifests)).toMatchObject({ code: 0 });
    const containers = [{ name: 'app', image: 'nginx:2', env: [{ name: 'A', value: 'a' }] }];
    const patch = entry(
      'apps/v1',
      'Deployment',
      'patched',
      { spec: { template: { spec: { containers } } } },
      { mode: 'Patch' },
    );
    app.template({ App: { Properties: { Namespace, Objects: [patch] } } });
    expect(await app.json('apply')).toMatchObject({ code: 0 });

    Object.assign(theirs[2].content.spec, { strategy: { type: 'Recreate' } });
    app.template({
      App: { Properties: { Namespace, Adopt: true, Objects: [configMap('adopted', { a: '1' }), theirs[2]] } },
    });
    const { code, changes } = await app.json('plan');
    const fieldsOf = (name) =>
      changes.find(({ object }) => object.name === name).fields.filter(({ path }) => !path.startsWith('metadata'));
    expect([code, summary({ changes })]).toEqual([
      1,
      ['update ConfigMap adopted', 'update Deployment patched', 'update Deployment strategy'],
    ]);
    expect(fieldsOf('adopted')).toEqual([{ path: 'data.b', before: '2' }]);
    expect(fieldsOf('patched')).toEqual([
      { path: 'spec.template.spec.containers[0].image', before: 'nginx:2', after: 'nginx:1' },
      { path: 'spec.template.spec.containers[0].env', before: containers[0].env },
    ]);
    expect(fieldsOf('strategy').map(({ path, after }) => [path, after])).toEqual([
      ['spec.strategy.type', 'Recreate'],
      ['spec.strategy.rollingUpdate.maxUnavailable', undefined],
      ['spec.strategy.rollingUpdate.maxSurge', undefined],
    ]);
  },
);

test.concurrent('an object that goes during the comparison is planned as missing', async () => {
  const [app, proxy, Namespace] = await Promise.all([project(world), world.faultProxy(), world.namespace()]);
  const once = { name: 'once', content: job('once', 'app:1', { ttlSecondsAfterFinished: 3600 }) };
  const write = (text) =>
    app.template({
      Migration: { Properties: { Namespace, Objects: [once] } },
      Settings: { Properties: { Namespace, Objects: [configMap('map', { text })] } },
    });
  write('1');
  expect(await app.json('apply')).toMatchObject({ code: 0 });

  write('2');
  const { url, kubeconfig } = world.cloud.controlPlane;
  app.env.KUBECONFIG = app.write('proxied', readFileSync(kubeconfig, 'utf8').replace(url, proxy.url));
  const due = new Set(['jobs/once', 'configmaps/map']);
  proxy.reset(async ({ path }) => {
    const object = /(\w+\/\w+)\?.*dryRun=All/.exec(path)?.[1];
    if (due.delete(object)) await world.kubectl(['-n', Namespace, 'delete', object]);
  });
  expect(summary(await app.json('plan'))).toEqual(['create ConfigMap map', 'unchanged Job once']);
  expect(due.size).toBe(0);
});
