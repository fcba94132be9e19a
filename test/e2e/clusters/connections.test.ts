import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eventually } from '../../support/eventually';
import { closedPort, selfSigned } from '../../support/loopback';
import { useWorld } from '../../support/world';

const world = useWorld();
let Namespace: string;
beforeAll(async () => (Namespace = await world.namespace()));

function marker(Cluster?) {
  const name = world.uniqueName('marker');
  const Objects = [{ name, content: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } } }];
  return {
    properties: { Namespace, Objects, ...(Cluster && { Cluster }) },
    live: () => world.kube.get('v1', 'ConfigMap', Namespace, name),
  };
}

/** Creates an object through `Cluster`, and checks that it arrived. */
async function deploy(Cluster, fn?) {
  const [resource, { properties, live }] = [world.resource(undefined, { function: fn }), marker(Cluster)];
  const outcome = await resource.create(properties);
  expect(outcome).toSucceed();
  expect(await live()).toBeDefined();
  return { resource, properties, live, outcome };
}

/** The shortest timeout, because some failures are retried until it ends. */
const attempt = (Cluster, fn?) =>
  world.resource(undefined, { function: fn }).create({ ...marker(Cluster).properties, ServiceTimeout: 10 });

const callsBy = (role) =>
  world.cloud.iam.calls.filter(({ principal }) => principal === role).map(({ action }) => action);
const endpointOf = ({ name, endpoint, certificateAuthority }) => ({
  Name: name,
  Endpoint: endpoint,
  CertificateAuthority: certificateAuthority,
});

function kubeconfig(user?) {
  const { url, tls, adminToken } = world.cloud.controlPlane;
  return JSON.stringify({
    'current-context': 'local',
    contexts: [
      { name: 'local', context: { cluster: 'local', user: 'chosen' } },
      { name: 'stranger', context: { cluster: 'local', user: 'stranger' } },
    ],
    clusters: [{ name: 'local', cluster: { server: url, 'certificate-authority-data': btoa(tls.ca) } }],
    users: [
      { name: 'chosen', user: user ?? { token: adminToken } },
      { name: 'stranger', user: { token: 'canary' } },
    ],
  });
}

const newFolder = () => mkdtempSync(join(world.cloud.folder, 'home-'));

function write(name, content, folder = newFolder()) {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o700 });
  return file;
}

const secretOf = (text) => world.cloud.secrets.put(world.uniqueName('kubeconfig'), text);

describe('EKS', () => {
  test('by name, and by the ARN of a cluster in another region', async () => {
    await deploy(world.addCluster().name);
    await deploy(world.addCluster(undefined, { region: 'eu-west-1' }).arn);
  });

  test('in another account, RoleArn both describes and signs in', async () => {
    const role = world.cloud.iam.createRole('arn:aws:iam::999999999999:role/deployer');
    const cluster = world.cloud.eks.addCluster('theirs', { accountId: '999999999999' });
    cluster.grant(role.arn);
    const fn = world.function({ access: false });
    await deploy({ Name: cluster.arn, RoleArn: role.arn }, fn);
    expect([callsBy(fn.options.roleArn), callsBy(role.arn)]).toEqual([['sts:AssumeRole'], ['eks:DescribeCluster']]);

    role.trusts = [];
    expect(await attempt({ Name: cluster.arn, RoleArn: role.arn }, fn)).toFailWith('sts:AssumeRole', role.arn, 'trust');
  });

  test('with Endpoint it needs no IAM permission, and without, it names the one it lacks', async () => {
    const fn = world.function({ policies: [] });
    await deploy(endpointOf(world.cluster), fn);
    expect(callsBy(fn.options.roleArn)).toEqual([]);
    expect(await attempt(undefined, fn)).toFailWith('Allow eks:DescribeCluster', fn.options.name);
  });

  test('a cluster that is being created, and then an access entry not yet in effect, are waited for', async () => {
    const cluster = world.cloud.eks.addCluster('new');
    cluster.status = 'CREATING';
    const deployed = deploy(cluster.name);
    const looks = () => world.cloud.iam.calls.filter(({ resource }) => resource === cluster.arn).length;
    await eventually(() => expect(looks()).toBeGreaterThan(1));
    cluster.status = 'ACTIVE';
    await eventually(() =>
      expect(world.cloud.eks.refusals.join()).toContain(`new: ${world.roleArn} has no access entry`),
    );
    cluster.grant(world.roleArn);
    await deployed;
  });

  test('a refused token is replaced', async () => {
    const proxy = await world.faultProxy();
    proxy.reset(({ headers }) => (headers.authorization === proxy.requests[0].headers.authorization ? 401 : undefined));
    await deploy(proxy.cluster.name);
    expect(proxy.requests.at(-1).headers.authorization).not.toBe(proxy.requests[0].headers.authorization);
  });

  describe.each(['cn-north-1', 'us-gov-west-1'])('in %s', (region) => {
    const elsewhere = useWorld({ region });
    test("the token is good for that partition's STS", async () => {
      const { properties, live } = marker(elsewhere.cluster.arn);
      expect(await elsewhere.resource().create(properties)).toSucceed();
      expect(await live()).toBeDefined();
    });
  });
});

describe('kubeconfig', () => {
  const without = (env) => world.function({ env: { CLUSTER_NAME: undefined, HOME: newFolder(), ...env } });

  test('KUBECONFIG, with a plugin', async () => {
    const credential = JSON.stringify({ status: { token: world.cloud.controlPlane.adminToken } });
    const command = write('plugin', `#!/bin/sh\necho '${credential}'`);
    await deploy(undefined, without({ KUBECONFIG: write('config', kubeconfig({ exec: { command } })) }));
  });

  test('the default path, and a clear failure before it exists', async () => {
    const HOME = newFolder();
    const fn = without({ HOME });
    expect(await attempt(undefined, fn)).toFailWith('No cluster is named', 'CLUSTER_NAME');
    write('.kube/config', kubeconfig(), HOME);
    await deploy(undefined, fn);
  });

  test('from a secret, which no log shows and which Delete cannot do without', async () => {
    world.cloud.secrets.put('edge', kubeconfig());
    const { resource, outcome, live } = await deploy({ KubeconfigSecret: 'edge' });
    expect(outcome.logs).not.toContain(world.cloud.controlPlane.adminToken);

    world.cloud.secrets.delete('edge');
    expect(await resource.delete()).toFailWith('Secret edge does not exist');
    world.cloud.secrets.put('edge', kubeconfig());
    expect(await resource.delete()).toSucceed();
    expect(await live()).toBeUndefined();
  });

  test('from a secret it runs no command, reads no file and is never echoed', async () => {
    const ran = join(newFolder(), 'ran');
    const file = write('token', world.cloud.controlPlane.adminToken);
    const using = (text) => attempt({ KubeconfigSecret: secretOf(text) });
    expect(await using(kubeconfig({ exec: { command: 'touch', args: [ran] } }))).toFailWith('may not run commands');
    expect(existsSync(ran)).toBe(false);
    expect(await using(kubeconfig({ 'token-file': file }))).toFailWith('may not read files');

    const broken = await using('token: canary: [');
    expect(broken).toFailWith('not valid YAML');
    expect(broken.reason + broken.logs).not.toContain('canary');
  });
});

test('HTTPS_PROXY carries the requests to the cluster', async () => {
  const proxy = await world.connectProxy({ login: 'me:secret' });
  await deploy(undefined, world.function({ env: { HTTPS_PROXY: proxy.url.replace('//', '//me:secret@') } }));
  expect(proxy.targets).toContain(new URL(world.cluster.endpoint).host);
});

test.each(['removed', 'DELETING'])('when the cluster is %s, Delete succeeds and Create fails', async (state) => {
  const cluster = world.addCluster();
  const { resource } = await deploy(cluster.name);
  if (state === 'removed') world.cloud.eks.removeCluster(cluster);
  else cluster.status = 'DELETING';
  expect(await resource.delete()).toSucceed();
  expect(await attempt(cluster.name)).toFailWith(cluster.name, /does not exist|being deleted/);
});

// The build trims the SDK's error classes, so only the bundle can show that each service's errors keep their names.
test('what AWS lacks or refuses is named', async () => {
  world.cloud.s3.put('manifests', 'present.yaml', '');
  const failing = (properties, fn?) =>
    world
      .resource(undefined, { function: fn })
      .create({ ...marker(endpointOf(world.cluster)).properties, ...properties });
  const parameter = {
    Secrets: { Key: { Parameter: '/absent' } },
    Objects: [
      {
        name: 'a',
        content: { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, stringData: { a: '{{secret:Key}}' } },
      },
    ],
  };
  const source = { Objects: [{ name: 'a', source: 's3://manifests/absent.yaml' }] };
  const powerless = world.function({ policies: [] });
  expect(await failing(parameter)).toFailWith('Parameter /absent does not exist');
  expect(await failing(parameter, powerless)).toFailWith('is not authorized', 'Allow ssm:GetParameter');
  expect(await failing(source)).toFailWith('s3://manifests/absent.yaml', 'NoSuchKey');
  expect(await failing(source, powerless)).toFailWith('allow s3:GetObject');
});

describe('each way of not getting in has its own message', () => {
  const at = (Endpoint) => ({ ...endpointOf(world.cluster), Endpoint });

  test.concurrent('DNS', async () => {
    // No resolver sends a query for a label over 63 characters.
    const host = `${'a'.repeat(64)}.invalid`;
    expect(await attempt(at(`https://${host}`))).toFailWith(`DNS could not resolve ${host}`);
  });

  test.concurrent('identity', async () => {
    const role = world.cloud.iam.createRole('stranger');
    const outcome = await attempt({ Name: world.cluster.name, RoleArn: role.arn });
    expect(outcome).toFailWith('401', 'Create an access entry', role.arn);
  });

  test.concurrent('permission, which fails a Delete too', async () => {
    const { resource, properties, live } = await deploy(undefined);
    const powerless = world.function({ access: { groups: ['nobody'] } });
    const event = { logicalId: resource.logicalId, physicalId: resource.physicalId, function: powerless };
    const outcome = await world.send(
      world.event('Delete', { ...event, properties: { ...properties, ServiceTimeout: 10 } }),
    );
    expect(outcome).toFailWith('403', 'an access policy', powerless.options.name);
    expect(await live()).toBeDefined();
  });

  test.concurrent('connect, which fails a Delete too', async () => {
    const cluster = world.addCluster();
    const { resource, properties } = await deploy(cluster.name);
    const host = await closedPort();
    cluster.endpoint = `https://${host}`;
    const event = {
      logicalId: resource.logicalId,
      physicalId: resource.physicalId,
      properties: { ...properties, ServiceTimeout: 10 },
    };
    expect(await world.send(world.event('Delete', event))).toFailWith(`Could not connect to ${host}`, 'security group');
  });

  test.concurrent('TLS, and a kubeconfig whose token is refused', async () => {
    const wrongAuthority = { ...endpointOf(world.cluster), CertificateAuthority: selfSigned().cert };
    expect(await attempt(wrongAuthority)).toFailWith('TLS with', 'not signed by the expected certificate authority');
    const refused = await attempt({ KubeconfigSecret: secretOf(kubeconfig()), Context: 'stranger' });
    expect(refused).toFailWith('401', 'The kubeconfig in secret');
  });
});
