import { gunzipSync } from 'node:zlib';
import { configMap, deployment, entry, project, summary, volumeClaim } from '../../support/cli';
import { eventually } from '../../support/eventually';
import { localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

async function setUp() {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  return {
    ...app,
    Namespace,
    objects: (Objects, more = {}) => ({ Properties: { Namespace, Objects, ...more } }),
    get: (name, kind = 'ConfigMap', apiVersion = 'v1') => world.kube.get(apiVersion, kind, Namespace, name),
  };
}

const stateOf = async (stack: string) =>
  (await world.kube.list('v1', 'Secret', 'cfn-kubernetes')).filter(({ metadata, data }) =>
    [
      JSON.stringify(metadata.annotations ?? {}),
      data?.record && gunzipSync(Buffer.from(data.record, 'base64')).toString(),
    ].some((text) => text?.includes(stack)),
  );

test.concurrent('applies, updates and destroys a template, passing by its AWS resources', async () => {
  const app = await setUp();
  const write = (name) =>
    app.template(
      {
        Bucket: { Type: 'AWS::S3::Bucket' },
        Provider: { Type: 'CfnKubernetes::Provider', Properties: { ClusterName: 'prod' } },
        Web: app.objects(
          [entry('v1', 'Service', 'web', { spec: { ports: [{ port: 80 }] } }), deployment('web', 'nginx')],
          {
            ServiceToken: { 'Fn::GetAtt': 'Provider.Arn' },
            Wait: true,
            Outputs: { Ip: { Object: 'Service-web', JsonPath: '{.spec.clusterIP}' } },
          },
        ),
        Settings: app.objects(
          [configMap(name, { ip: { 'Fn::GetAtt': 'Web.Ip' }, url: { 'Fn::Sub': 's3://${Bucket}/${Stage}' } })],
          {
            ServiceToken: { 'Fn::GetAtt': 'Provider.Arn' },
          },
        ),
        Kept: { ...app.objects([configMap('kept')], { Cluster: 'prod' }), DeletionPolicy: 'Retain' },
      },
      { Parameters: { Stage: { Type: 'String' } }, Outputs: { Address: { Value: { 'Fn::GetAtt': 'Web.Ip' } } } },
    );
  write('settings');
  const refused = await app.cli('apply', app.file, '--context', 'local');
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--value Bucket=VALUE --parameter Stage=VALUE'),
  });

  const flags = ['--value', 'Bucket=files', '--parameter', 'Stage=dev', '--context', 'local'];
  const applied = await app.cli('apply', app.file, ...flags);
  const { clusterIP } = (await app.get('web', 'Service')).spec;
  expect(applied).toMatchObject({ code: 0, stderr: '' });
  expect(applied.stdout).toContain(`created Deployment ${app.Namespace}/web`);
  expect(applied.stdout).toContain(`Address = ${clusterIP}`);
  expect((await app.get('settings')).data).toEqual({ ip: clusterIP, url: 's3://files/dev' });

  write('renamed');
  expect(await app.json('apply', ...flags)).toMatchObject({
    code: 0,
    status: 'UPDATE_COMPLETE',
    outputs: { Address: clusterIP },
    changes: [
      { action: 'created', object: `ConfigMap ${app.Namespace}/renamed` },
      { action: 'deleted', object: `ConfigMap ${app.Namespace}/settings` },
    ],
  });

  expect(await app.cli('destroy', app.file)).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --yes') });
  expect(await app.get('renamed')).toBeDefined();
  expect(await app.json('destroy', '--yes', '--context', 'local')).toMatchObject({
    code: 0,
    status: 'DELETE_COMPLETE',
  });
  expect([await app.get('renamed'), await app.get('web', 'Service')]).toEqual([undefined, undefined]);
  expect(await app.get('kept')).toBeDefined();
});

test.concurrent('rolls back a failed create and a failed update, and leaves no state after destroy', async () => {
  const app = await setUp();
  const invalid = { ...app.objects([configMap('Not_Valid')]), DependsOn: 'Settings' };
  app.template({ Settings: app.objects([configMap('settings', { mode: 'old' })]), Invalid: invalid });
  expect(await app.json('apply')).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  expect(await app.get('settings')).toBeUndefined();
  expect(await stateOf(app.name)).toEqual([]);

  app.template({ Settings: app.objects([configMap('settings', { mode: 'old' }), configMap('other')]) });
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  expect(await stateOf(app.name)).toHaveLength(2);
  app.template({
    Settings: app.objects([configMap('settings', { mode: 'new' }), configMap('added')]),
    Invalid: invalid,
  });
  const failed = await app.cli('apply', app.file);
  expect(failed.code).toBe(1);
  expect(failed.stderr).toMatch(/^error: Invalid: ConfigMap \S+\/Not_Valid: .*\(UPDATE_ROLLBACK_COMPLETE\)\n$/s);
  expect((await app.get('settings')).data).toEqual({ mode: 'old' });
  expect([await app.get('other'), await app.get('added')]).toEqual([expect.anything(), undefined]);

  expect(await app.json('apply', '--no-rollback')).toMatchObject({ code: 1, status: 'UPDATE_FAILED' });
  expect((await app.get('settings')).data).toEqual({ mode: 'new' });
  expect(await app.cli('destroy', '--stack-name', app.name, '--yes')).toMatchObject({ code: 0 });
  expect([await app.get('settings'), await app.get('other')]).toEqual([undefined, undefined]);
  expect(await stateOf(app.name)).toEqual([]);
});

test.concurrent('an interrupt rolls back, and after a kill the next run carries on with the same objects', async () => {
  const app = await setUp();
  const write = (image) =>
    app.template({ Web: app.objects([deployment('web', image), configMap('settings')], { Wait: true }) });
  const startStuck = async () => {
    const running = app.start('apply', app.file);
    await eventually(() => expect(running.output()).toContain('waiting Deployment'));
    return running;
  };
  write('stand-in/never-ready');
  const interrupted = await startStuck();
  interrupted.child.kill('SIGINT');
  expect(await interrupted.exited).toBe(130);
  expect(interrupted.output()).toContain('ROLLBACK_COMPLETE');
  expect(await app.get('settings')).toBeUndefined();

  const killed = await startStuck();
  killed.child.kill('SIGKILL');
  await killed.exited;
  const { uid } = (await app.get('settings')).metadata;
  write('nginx');
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  expect((await app.get('settings')).metadata.uid).toBe(uid);
  expect(await app.json('plan')).toMatchObject({ code: 0 });
});

test.concurrent(
  'takes secrets from files, shows them nowhere, and applies a rotation or a hand edit again',
  async () => {
    const app = await setUp();
    const secret = entry('v1', 'Secret', 'db', { stringData: { password: '{{secret:Password}}' } });
    app.template({
      Store: { Type: 'AWS::SecretsManager::Secret' },
      Db: app.objects([secret, configMap('url', { url: 'db://me:{{secret:Password}}@db' })], {
        Secrets: { Password: { SecretId: { Ref: 'Store' } } },
      }),
      Settings: app.objects([configMap('settings', { mode: 'fast' })]),
    });
    expect((await app.cli('apply', app.file)).stderr).toContain('Add --secret Password=FILE');
    expect((await app.cli('apply', app.file, '--secret', 'Password=first-secret')).stderr).not.toContain(
      'first-secret',
    );

    const given = (value) => ['--secret', `Password=${app.write('password', value)}`];
    const runs = [await app.cli('apply', app.file, ...given('first-secret'))];
    await world.kube.patch('v1', 'ConfigMap', app.Namespace, 'settings', { data: { mode: 'slow' } });
    for (const verb of ['plan', 'drift', 'apply']) runs.push(await app.cli(verb, app.file, ...given('second-secret')));
    expect(runs.map(({ code }) => code)).toEqual([0, 1, 1, 0]);
    expect(runs[1].stdout).toContain('- data.password: "(hidden)"');
    expect(JSON.stringify(runs)).not.toMatch(
      new RegExp(['first-secret', 'second-secret'].flatMap((one) => [one, btoa(one).slice(0, 12)]).join('|')),
    );
    expect((await app.get('db', 'Secret')).data).toEqual({ password: btoa('second-secret') });
    expect((await app.get('settings')).data).toEqual({ mode: 'fast' });
    expect(summary(await app.json('plan'))).toEqual([
      'unchanged ConfigMap settings',
      'unknown ConfigMap url',
      'unknown Secret db',
    ]);
  },
);

test.concurrent("refuses CloudFormation's stack, another template of the same name, and a misspelt type", async () => {
  const app = await setUp();
  const theirs = localStack(world, { Resources: { Settings: app.objects([configMap('theirs')]) } });
  expect(await theirs.deploy()).toMatchObject({ succeeded: true });
  app.template({ First: app.objects([configMap('first')]), Second: app.objects([configMap('second')]) });
  for (const command of [
    ['apply', app.file],
    ['destroy', '--yes'],
  ]) {
    const { code, stderr } = await app.cli(...command, '--stack-name', theirs.name);
    expect([code, stderr]).toEqual([2, expect.stringContaining('is not one that apply created')]);
  }
  expect(await app.json('apply')).toMatchObject({ code: 0 });

  app.template({ Other: app.objects([configMap('other')]) });
  expect((await app.cli('apply', app.file)).stderr).toContain("seems to be another project's");
  app.template({
    First: app.objects([configMap('first')]),
    Second: { ...app.objects([configMap('second')]), Type: 'Custom::Kubernets' },
  });
  expect((await app.cli('apply', app.file)).stderr).toContain('Did you mean Custom::Kubernetes?');
  for (const name of ['theirs', 'first', 'second']) expect(await app.get(name)).toBeDefined();
});

test.concurrent('on a terminal, destroy shows what goes and asks first', async () => {
  const app = await setUp();
  app.template({ Data: app.objects([volumeClaim]) });
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  // Node cannot open a terminal, so the command is told that its pipe is one.
  app.write('terminal.cjs', 'process.stdin.isTTY = true;');
  Object.assign(app.env, { NODE_OPTIONS: '--require ./terminal.cjs' });
  const answer = async (text) => {
    const running = app.start('destroy', app.file);
    await eventually(() => expect(running.output()).toMatch(/THIS DELETES DATA.*\[y\/N\]/s));
    running.child.stdin.write(text);
    return running.exited;
  };
  expect(await answer('\n')).toBe(1);
  expect(await app.get('data', 'PersistentVolumeClaim')).toBeDefined();
  expect(await answer('y\n')).toBe(0);
  expect(await app.get('data', 'PersistentVolumeClaim')).toBeUndefined();
});
