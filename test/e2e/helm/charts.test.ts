import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROVIDER_ACTIONS } from '../../../core/contract/provider';
import { toolPath } from '../../../scripts/tools/tools';
import { chartFolder, helmResource, notesOf } from '../../support/charts';
import { job } from '../../support/entries';
import { sample } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const PASSWORD = 'pa:ss"w0rd-canary';
let fn;
let Namespace;

beforeAll(async () => {
  fn = world.function({ env: world.cloud.charts.env });
  Namespace = await world.namespace();
});

async function install(properties, options = { function: fn }) {
  const Name = world.uniqueName();
  const release = helmResource(world, options);
  const outcome = await release.create({ Name, Namespace, ...properties });
  return Object.assign(outcome, { release, Name, version: (await notesOf(world, Namespace, Name))?.version });
}

const publish = (repository, version = '1.0.0') =>
  world.cloud.charts.publish(chartFolder('notes'), repository, version);
const allowing = (...Action) =>
  world.function({
    env: { ...world.cloud.charts.env },
    policies: [{ Statement: [{ Effect: 'Allow', Action: ['eks:DescribeCluster', ...Action], Resource: '*' }] }],
  });

describe('a chart comes from', () => {
  test('a repository, at the version asked for, and Helm lists the release', async () => {
    const Repository = 'https://charts.example.com/stable';
    for (const version of ['1.0.0', '1.1.0']) await publish(Repository, version);
    const outcome = await install({ Repository, Chart: 'notes', Version: '1.0.0' });
    expect(outcome).toSucceed();
    expect(outcome.data).toEqual({ Revision: '1', Namespace, ChartVersion: '1.0.0' });
    const { stdout } = await world.helm(['list', '--namespace', Namespace, '--output', 'json']);
    expect(JSON.parse(stdout)).toMatchObject([{ name: outcome.Name, status: 'deployed', chart: 'notes-1.0.0' }]);

    const properties = { Name: outcome.Name, Namespace, Repository, Chart: 'notes', Version: '1.1.0' };
    const upgraded = await outcome.release.update(properties, { cleanup: false });
    expect(upgraded.data).toMatchObject({ Revision: '2', ChartVersion: '1.1.0' });

    // Neither a rollback nor a Delete needs the repository again.
    world.cloud.charts.emptied.add('charts.example.com');
    expect(await outcome.release.rollback()).toSucceed();
    expect(await notesOf(world, Namespace, outcome.Name)).toMatchObject({ version: '1.0.0' });
    expect(await outcome.release.delete()).toSucceed();
    expect(await notesOf(world, Namespace, outcome.Name)).toBeUndefined();
    expect(await world.kube.list('v1', 'Secret', Namespace, `name=${outcome.Name}`)).toEqual([]);
  });

  test.each([
    ['a private repository', 'https://private.example.com', JSON.stringify({ username: 'ci', password: PASSWORD })],
    ['a private registry', 'oci://registry.example.com/team', `ci:${PASSWORD}\n`],
  ])('%s, whose login no later event inherits', async (_, Repository, secret) => {
    await publish(Repository);
    world.cloud.charts.logins.set(new URL(Repository).host, `ci:${PASSWORD}`);
    const SecretId = world.uniqueName();
    world.cloud.secrets.put(SecretId, secret);
    const chart = { Repository, Chart: 'notes', Version: '1.0.0' };

    const outcome = await install({ ...chart, Credentials: { SecretId } });
    expect(outcome).toSucceed();
    expect(outcome.version).toBe('1.0.0');
    expect(outcome.logs).not.toContain('canary');

    const anonymous = await install(chart);
    expect(anonymous.invocations[0].cold).toBe(false);
    expect(anonymous).toFailWith('Check Credentials');
  });

  test("ECR, with a login from the registry's own region", async () => {
    const registry = `oci://${world.cloud.account.id}.dkr.ecr.eu-west-1.amazonaws.com/charts`;
    await publish(registry);
    const chart = { Chart: `${registry}/notes`, Version: '1.0.0' };
    const puller = allowing('ecr:GetAuthorizationToken', 'ecr:BatchGetImage', 'ecr:GetDownloadUrlForLayer');
    expect(await install(chart, { function: puller })).toMatchObject({ status: 'SUCCESS', version: '1.0.0' });
    expect(await install(chart, { function: allowing() })).toFailWith('Allow ecr:GetAuthorizationToken');
  });

  test('ECR, by a range of versions, with the actions that a provider is given and a policy that is slow to hold', async () => {
    const registry = `oci://${world.cloud.account.id}.dkr.ecr.eu-west-1.amazonaws.com/ranges`;
    await publish(registry, '2.1.3');
    const chart = { Chart: `${registry}/notes`, Version: '^2.1.0' };
    const puller = allowing(...PROVIDER_ACTIONS.ecrLogin, ...PROVIDER_ACTIONS.ecrPull);
    puller.options.env.IAM_DELAY_SECONDS = '';
    world.cloud.iam.roles.get(puller.options.roleArn).lag = 1;
    expect(await install(chart, { function: puller })).toMatchObject({ status: 'SUCCESS', version: '2.1.3' });
    const refused = await install(chart, { function: allowing(...PROVIDER_ACTIONS.ecrLogin) });
    expect(refused).toFailWith('ecr:ListImages on the repository');
  });

  test('ECR Public, logged in where the role may, and anonymously otherwise', async () => {
    await publish('oci://public.ecr.aws/vendor');
    const chart = { Chart: 'oci://public.ecr.aws/vendor/notes:1.0.0' };
    const users = () => world.cloud.charts.requests.splice(0).map(({ user }) => user);
    users();
    expect(await install(chart)).toSucceed();
    expect(users()).toContain('AWS');
    expect(await install(chart, { function: allowing() })).toSucceed();
    expect(users()).not.toContain('AWS');
  });

  test('an https:// archive or S3', async () => {
    const archive = readFileSync(await world.cloud.charts.pack(chartFolder('notes'), '2.0.0'));
    const files = await world.fileServer();
    world.cloud.s3.put('charts', 'notes.tgz', archive);
    for (const Chart of [files.put('/notes.tgz', archive), 's3://charts/notes.tgz']) {
      expect(await install({ Chart })).toMatchObject({ status: 'SUCCESS', version: '2.0.0' });
    }
    const missing = await install({ Chart: `${files.url}/absent.tgz?token=canary` });
    expect(missing).toFailWith('absent.tgz', 'HTTP 404');
    expect(missing.reason + missing.logs).not.toContain('canary');
    expect(await install({ Chart: files.put('/page.tgz', '<html>') })).toFailWith(/archive is damaged/);
  });
});

describe('a repository', () => {
  test('costs a further run of Helm only for a range, or for a certificate that only Helm trusts', async () => {
    const Repository = 'https://runs.example.com';
    for (const version of ['1.0.0', '1.1.0-rc.1']) await publish(Repository, version);
    const [record, HELM_BINARY] = ['runs', 'counting-helm'].map((name) => join(world.cloud.folder, name));
    writeFileSync(HELM_BINARY, `#!/bin/sh\necho "$1" >>'${record}'\nexec '${toolPath('helm')}' "$@"\n`, {
      mode: 0o755,
    });
    async function runsFor(Version, env = {}) {
      rmSync(record, { force: true });
      const counting = world.function({ env: { ...world.cloud.charts.env, HELM_BINARY, ...env } });
      expect((await install({ Repository, Chart: 'notes', Version }, { function: counting })).version).toBe('1.0.0');
      return readFileSync(record, 'utf8').trim().split('\n');
    }
    expect(await runsFor('1.0.0')).toEqual(['install']);
    expect(await runsFor('^1.0.0')).toEqual(['pull', 'install']);
    expect(await runsFor('1.0.0', { NODE_EXTRA_CA_CERTS: undefined })).toEqual(['repo', 'pull', 'install']);
  });

  test('is asked for the index and the archive alone, and not at all in an update that needs no chart', async () => {
    const files = await world.fileServer();
    const index = 'apiVersion: v1\nentries:\n  notes:\n  - {name: notes, version: 1.0.0, urls: [notes.tgz]}\n';
    files.put('/index.yaml', index);
    files.put('/notes.tgz', readFileSync(await world.cloud.charts.pack(chartFolder('notes'), '1.0.0')));
    const chart = { Repository: files.url, Chart: 'notes', Version: '1.0.0' };
    const outcome = await install(chart, { function: world.function({ env: files.env }) });
    expect(outcome).toSucceed();
    expect(files.requests).toEqual(['/index.yaml', '/notes.tgz']);

    files.put('/index.yaml', () => new Promise(() => {}));
    const same = { ...chart, Name: outcome.Name, Namespace, Wait: true, ServiceTimeout: 30 };
    expect((await outcome.release.update(same)).data).toMatchObject({ Revision: '1' });
    expect(files.requests).toHaveLength(2);
  });
});

describe('a mistake is named, and its rollback succeeds', () => {
  const Repository = 'https://mistakes.example.com';
  beforeAll(() => publish(Repository));

  test.each([
    [{ Version: undefined }, 'Version is required'],
    [{ Version: '9.9.9' }, 'Check Chart, Repository and Version'],
    [{ Version: '--help' }, 'Check Chart, Repository and Version'],
    [{ Chart: '--help' }, 'Check Chart, Repository and Version'],
    [{ Name: '--help' }, 'is not a valid release name'],
    [{ Chart: 'stable/notes' }, "Give the chart's name alone"],
    [{ Repository: undefined }, 'needs a Repository'],
    [{ Value: {} }, 'Did you mean Values'],
    [{ Values: '- a' }, 'Values: is not a YAML mapping'],
    [{ Namespace: 'absent' }, 'set CreateNamespace to true'],
  ])('%j', async (change, message) => {
    const outcome = await install(
      JSON.parse(JSON.stringify({ Repository, Chart: 'notes', Version: '1.0.0', ...change })),
    );
    expect(outcome).toFailWith(message);
    expect(await outcome.release.delete()).toSucceed();
  });
});

test.each([
  ['is refused', sample('v1', 'Service', 'bad', { spec: { ports: [{ port: 0 }] } })],
  ['does not become ready', job('bad', 'stand-in/fail')],
])('a failure names the version that was picked from a range, when an object %s', async (why, object) => {
  const Repository = `https://ranges.example.com/${why.replaceAll(' ', '-')}`;
  for (const version of ['1.2.0', '1.4.7']) await publish(Repository, version);
  const Values = JSON.stringify({ objects: [object] });
  const outcome = await install({ Repository, Chart: 'notes', Version: '^1.0.0', Values, Wait: true });
  expect(outcome).toFailWith('The chart is notes 1.4.7.', 'bad');
});
