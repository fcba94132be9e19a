import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { output } from '../../../scripts/tools/run';
import { chartFolder } from '../../support/charts';
import { configMap, project, volumeClaim } from '../../support/cli';
import { eventually } from '../../support/eventually';
import { describeWithReleased, releasedCli } from '../../support/released';
import { useWorld } from '../../support/world';

const world = useWorld();

async function setUp() {
  const [app, Namespace] = await Promise.all([project(world), world.namespace()]);
  const get = (name, kind = 'ConfigMap') => world.kube.get('v1', kind, Namespace, name);
  return {
    ...app,
    Namespace,
    get,
    objects: (Objects, more = {}) => ({ Type: 'Custom::Kubernetes', Properties: { Namespace, Objects, ...more } }),
    hasData: async () => (await get('data', 'PersistentVolumeClaim')) !== undefined,
  };
}

const refusal = (text: RegExp) => ({ code: 2, stderr: expect.stringMatching(text) });
const DONE = { code: 0, stderr: '' };
const PASSWORD = 'not-a-real-password';

function writeWithParameters(app, more = {}) {
  app.template(
    {
      Data: { ...app.objects([volumeClaim]), Condition: 'Persistent' },
      Settings: app.objects([configMap('settings', { mode: { Ref: 'Mode' }, password: { Ref: 'Password' } })]),
      ...more,
    },
    {
      Parameters: {
        Persistence: { Type: 'String', Default: 'false' },
        Mode: { Type: 'String' },
        Password: { Type: 'String', NoEcho: true, Default: 'change-me' },
      },
      Conditions: { Persistent: { 'Fn::Equals': [{ Ref: 'Persistence' }, 'true'] } },
    },
  );
}

const parameters = (...assignments: string[]) => assignments.flatMap((one) => ['--parameter', one]);

test.concurrent('a parameter keeps the value of the last run that was not rolled back', async () => {
  const app = await setUp();
  const Invalid = { ...app.objects([configMap('Not_Valid')]), DependsOn: ['Data', 'Settings'] };
  writeWithParameters(app, { Invalid });
  const first = await app.json('apply', '--no-rollback', ...parameters('Persistence=true', 'Mode=fast'));
  expect(first.status).toBe('CREATE_FAILED');
  writeWithParameters(app);
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
  writeWithParameters(app, { Invalid });
  expect((await app.json('apply', ...parameters('Mode=slow'))).status).toBe('UPDATE_ROLLBACK_COMPLETE');
  writeWithParameters(app);
  expect(await app.json('plan')).toMatchObject({ code: 0, totals: { unchanged: 2 } });
  expect([await app.hasData(), (await app.get('settings')).data.mode]).toEqual([true, 'fast']);
});

test.concurrent('a NoEcho parameter that was given is neither recorded nor replaced by its default', async () => {
  const app = await setUp();
  writeWithParameters(app);
  expect(await app.cli('apply', app.file, ...parameters('Mode=fast', `Password=${PASSWORD}`))).toMatchObject(DONE);
  for (const verb of ['plan', 'apply']) {
    expect(await app.cli(verb, app.file, ...parameters('Mode=fast'))).toMatchObject(refusal(/--parameter Password=/));
  }
  expect((await app.get('settings')).data.password).toBe(PASSWORD);
  const records = (await world.kube.list('v1', 'Secret', 'cfn-kubernetes'))
    .filter(({ metadata }) => /^stack-\w+$/.test(metadata.name))
    .map(({ data }) => JSON.parse(gunzipSync(Buffer.from(data.record, 'base64')).toString()));
  const { state } = records.find((record) => record.state.stackId.includes(`/${app.name}/`));
  expect(state.parameters).toEqual({ Persistence: 'false', Mode: 'fast', Password: '****' });
});

describeWithReleased('a stack that the last release applied', () => {
  test.concurrent('keeps its parameters, and that release still opens its record', async () => {
    const app = await setUp();
    writeWithParameters(app);
    const password = parameters(`Password=${PASSWORD}`);
    const all = [...parameters('Persistence=true', 'Mode=fast'), ...password];
    expect(await releasedCli('released', app, 'apply', app.file, ...all)).toMatchObject(DONE);
    expect(await app.cli('apply', app.file, ...parameters('Mode=fast'))).toMatchObject(refusal(/Password=VALUE/));
    expect(await app.cli('apply', app.file, ...password)).toMatchObject(DONE);
    expect(await app.hasData()).toBe(true);
    expect(await releasedCli('released', app, 'destroy', app.file, '--yes')).toMatchObject(DONE);
  });
});

test.concurrent('apply deletes data only after a yes', async () => {
  const app = await setUp();
  app.template({ App: app.objects([volumeClaim, configMap('settings', { mode: 'old' })]) });
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
  app.template({ App: app.objects([configMap('settings', { mode: 'new' })]) });
  expect(await app.cli('apply', app.file)).toMatchObject(refusal(/PersistentVolumeClaim \S+\/data.*--yes/s));

  // Node cannot open a terminal, so the command is told that its pipe is one.
  app.write('terminal.cjs', 'process.stdin.isTTY = true;');
  Object.assign(app.env, { NODE_OPTIONS: '--require ./terminal.cjs' });
  const answer = async (text) => {
    const running = app.start('apply', app.file);
    await eventually(() => expect(running.output()).toMatch(/THIS DELETES DATA.*\/data.*\[y\/N\]/s));
    running.child.stdin.write(text);
    return running.exited;
  };
  expect(await answer('\n')).toBe(1);
  expect([await app.hasData(), (await app.get('settings')).data.mode]).toEqual([true, 'old']);
  expect(await answer('y\n')).toBe(0);
  expect(await app.hasData()).toBe(false);
});

test.concurrent('data that leaves a chart needs --yes too', async () => {
  const app = await setUp();
  const write = (objects) => {
    const Values = JSON.stringify({ objects });
    const Properties = { Name: 'notes', Namespace: app.Namespace, Chart: chartFolder('notes'), Values };
    app.template({ Notes: { Type: 'Custom::HelmRelease', Properties } });
  };
  write([volumeClaim.content]);
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
  write([]);
  expect(await app.cli('apply', app.file)).toMatchObject(refusal(/PersistentVolumeClaim \S+\/data/));
  expect(await app.cli('apply', app.file, '--yes')).toMatchObject(DONE);
  expect(await app.hasData()).toBe(false);
});

test.concurrent('data in a resource that cannot be planned needs --yes, unless the template lists it', async () => {
  const app = await setUp();
  const Outputs = { Uid: { Object: 'ConfigMap-source', JsonPath: '{.metadata.uid}' } };
  const named = { name: 'named', content: configMap({ 'Fn::GetAtt': 'Source.Uid' } as never).content };
  const write = (Objects) =>
    app.template({ Source: app.objects([configMap('source')], { Outputs }), App: app.objects(Objects) });
  app.template({ App: app.objects([volumeClaim]) });
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
  write([named]);
  expect(await app.cli('apply', app.file)).toMatchObject(refusal(/PersistentVolumeClaim \S+\/data/));
  write([named, volumeClaim]);
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
});

test.concurrent("another project's stack is refused, and a copy of the same project's is not", async () => {
  const app = await setUp();
  const write = (folder, Objects) =>
    app.write(`${folder}/${app.file}`, JSON.stringify({ Resources: { App: app.objects(Objects) } }));
  expect(await app.cli('apply', write('shop', [volumeClaim, configMap('shop')]))).toMatchObject(DONE);
  const blog = write('blog', [configMap('blog')]);
  for (const verb of ['apply', 'destroy']) {
    expect(await app.cli(verb, blog, '--yes')).toMatchObject(refusal(/another project.*--stack-name/s));
  }
  const alike = write('alike', [configMap('shop')]);
  expect(await app.cli('apply', alike, '--yes')).toMatchObject(refusal(/another project/));
  expect([await app.hasData(), await app.get('blog')]).toEqual([true, undefined]);
  expect(await app.cli('apply', write('copy', [volumeClaim, configMap('renamed')]))).toMatchObject(DONE);
  expect(await app.cli('apply', blog, '--yes', '--stack-name', app.name)).toMatchObject(DONE);
});

test.concurrent('a clone is the same project, whatever it changes', async () => {
  const app = await setUp();
  const checkOut = async (folder, origin, name) => {
    const template = JSON.stringify({ Resources: { App: app.objects([configMap(name)]) } });
    const file = app.write(`${folder}/deploy/${app.file}`, template);
    const where = { cwd: join(app.cwd, folder), env: app.env };
    await output('git', ['init', '--quiet'], where);
    await output('git', ['remote', 'add', 'origin', origin], where);
    return app.cli('apply', file);
  };
  expect(await checkOut('mine', 'git@git.example:team/shop.git', 'first')).toMatchObject(DONE);
  expect(await checkOut('other', 'git@git.example:team/blog.git', 'blog')).toMatchObject(refusal(/another project/));
  expect(await checkOut('ci', 'https://ci@git.example/team/shop', 'second')).toMatchObject(DONE);
});

test.concurrent("one cluster's resources do not replace another's", async () => {
  const app = await setUp();
  app.template({
    Eu: app.objects([volumeClaim], { Cluster: 'eu' }),
    Us: app.objects([configMap('us')], { Cluster: 'us' }),
  });
  const apply = (...flags) => app.cli('apply', app.file, '--stack-name', app.name, '--yes', ...flags);
  expect(await apply('--cluster-of', 'Eu', '--context', 'local')).toMatchObject(DONE);
  expect(await apply('--cluster-of', 'Us')).toMatchObject(refusal(/--context/));
  expect(await apply('--cluster-of', 'Us', '--context', 'local')).toMatchObject(refusal(/--cluster-of Eu/));
  for (const stack of [[app.file], ['--stack-name', app.name]]) {
    expect(await app.cli('destroy', ...stack, '--yes')).toMatchObject(refusal(/--context/));
  }
  expect([await app.hasData(), await app.get('us')]).toEqual([true, undefined]);
});

test.concurrent('the current context stands for a named cluster only if it has that name', async () => {
  const app = await setUp();
  app.template({ App: app.objects([configMap('settings')], { Cluster: 'staging' }) });
  expect(await app.cli('apply', app.file)).toMatchObject(refusal(/staging.*--context local/s));
  expect(await app.json('plan')).toMatchObject({ code: 1, refusal: expect.stringContaining('--context local') });
  expect(await app.get('settings')).toBeUndefined();

  const kubeconfig = JSON.parse(readFileSync(app.env.KUBECONFIG, 'utf8'));
  kubeconfig.contexts[0].name = kubeconfig['current-context'] = 'arn:aws:eks:eu-west-1:123456789012:cluster/staging';
  app.env.KUBECONFIG = app.write('kubeconfig', JSON.stringify(kubeconfig));
  expect(await app.cli('apply', app.file)).toMatchObject(DONE);
  expect(await app.cli('destroy', app.file, '--yes')).toMatchObject(DONE);
});
