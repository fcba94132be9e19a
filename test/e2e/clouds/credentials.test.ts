import { readFileSync } from 'node:fs';
import { json } from '../../../scripts/local/network/loopback';
import { departures, SPEC } from '../../support/digitalocean-spec';
import { testWith } from '../../support/corpus';
import { CLOUDS, CLOUDS_BUNDLE, TYPE, useOtherClouds } from '../../support/other-clouds';
import { BUNDLE, useWorld } from '../../support/world';

const world = useWorld();
const start = useOtherClouds(world);
const Objects = [
  { name: 'settings', content: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } } },
];

async function expectRefusal(clouds, changes, ...words) {
  const resource = clouds.resource();
  const outcome = await resource.create(clouds.properties(changes));
  expect(outcome).toFailWith(...words);
  expect(await resource.delete()).toSucceed();
  expect(clouds.live()).toEqual([]);
  return outcome;
}

test.concurrent.each(CLOUDS)('%s: a secret saved on Windows works, and moving it keeps the objects', async (cloud) => {
  const clouds = await start(cloud);
  const value = cloud === 'gcp' ? clouds.google.keyFile() : `${clouds.doks.token}\n`;
  clouds.putSecret(`\uFEFF${value.replaceAll('\n', '\r\n')}`);
  const cluster = clouds.resource();
  const objects = world.resource(undefined, { function: clouds.provider });
  const Namespace = await world.namespace();
  const uid = async () => (await world.kube.get('v1', 'ConfigMap', Namespace, 'settings'))?.metadata.uid;
  const first = await cluster.create(clouds.properties());
  expect(await objects.create({ Cluster: first.data.Reference, Namespace, Objects })).toSucceed();
  const before = await uid();

  const SecretId = world.cloud.secrets.put(world.uniqueName(), JSON.stringify({ 'a&b=c': value }));
  const moved = await cluster.update(clouds.properties({ Credentials: { SecretId, JsonKey: 'a&b=c' } }));
  expect(moved.physicalId).toBe(first.physicalId);
  expect(moved.data.Reference).not.toBe(first.data.Reference);
  expect(await objects.update({ Cluster: moved.data.Reference, Namespace, Objects })).toSucceed();
  expect(await uid()).toBe(before);

  // A Delete that cannot get in must not pass for done.
  const gone = moved.data.Reference.replace(/SecretId=[^&]+/, 'SecretId=gone');
  const { physicalId, logicalId } = objects;
  const event = world.event('Delete', {
    function: clouds.provider,
    logicalId,
    physicalId,
    properties: { Cluster: gone },
  });
  expect(await world.send(event)).toFailWith('Credentials: Secret gone does not exist');
  expect(await objects.delete()).toSucceed();
  expect(await uid()).toBeUndefined();
});

test.concurrent("Google's refusals name their cause, and never block the rollback", async () => {
  const clouds = await start('gcp');
  const { provider: WorkloadIdentityProvider, serviceAccount: ServiceAccount } = clouds.google;
  const federated = (more = {}) => ({ Credentials: { WorkloadIdentityProvider, ServiceAccount, ...more } });
  await expectRefusal(clouds, { Project: 'other' }, 'HTTP 403', 'Required "container.clusters.get" permission');
  await expectRefusal(clouds, federated({ WorkloadIdentityProvider: `${WorkloadIdentityProvider}-x` }), '"audience"');
  clouds.google.trustedRoles = [];
  await expectRefusal(clouds, federated(), 'iam.serviceAccounts.getAccessToken', 'roles/iam.workloadIdentityUser');
  clouds.google.keyDisabled = true;
  await expectRefusal(clouds, {}, 'Invalid JWT Signature', 'not deleted or disabled');

  const requests = clouds.exchanges.length;
  const key = JSON.parse(clouds.google.keyFile());
  for (const value of [
    'hunter2-is-not-json',
    JSON.stringify({ ...key, private_key: 'hunter2' }),
    JSON.stringify({ type: 'external_account', credential_source: { file: 'hunter2' } }),
  ]) {
    clouds.putSecret(value);
    const { reason, logs } = await expectRefusal(clouds, {}, 'is not a service account key');
    expect(reason + logs).not.toContain('hunter2');
  }
  expect(clouds.exchanges).toHaveLength(requests);
});

test.concurrent("DigitalOcean's refusals name their cause, and never show the token", async () => {
  const clouds = await start('digitalocean');
  clouds.doks.missingScopes.add('kubernetes:create');
  await expectRefusal(clouds, {}, 'You are not authorized', 'Check the scopes');
  clouds.putSecret(JSON.stringify({ token: clouds.doks.token }));
  await expectRefusal(clouds, {}, 'is not a DigitalOcean token', 'JsonKey');
  clouds.putSecret('dop_v1_revoked');
  await expectRefusal(clouds, {}, 'Unable to authenticate you', 'Put a valid token');
  clouds.intercept = ({ headers }) => json({ id: 'bad', message: `cannot read ${headers.authorization}` }, 400);
  await expectRefusal(clouds, {}, 'cannot read Bearer ***');
});

test.concurrent(
  'a DigitalOcean token that hides tags fails the Delete, which would otherwise find nothing',
  async () => {
    const clouds = await start('digitalocean');
    const resource = clouds.resource();
    await resource.create(clouds.properties());
    clouds.doks.missingScopes.add('tag:read');
    expect(await resource.delete()).toFailWith('tag:read');
  },
);

test.concurrent('the plain bundle names the right one, and holds none of its code', async () => {
  const cluster = world.resource(undefined, { type: TYPE });
  expect(await cluster.create({ Cloud: 'gcp' })).toFailWith(TYPE, 'Bundle: clouds');
  expect(await cluster.delete()).toSucceed();
  const objects = world.resource();
  expect(await objects.create({ Cluster: 'cfnk8s-cluster:1?Cloud=gcp', Objects })).toFailWith('Bundle: clouds');
  expect(await objects.delete()).toSucceed();
  const real = world.event('Delete', { type: TYPE, physicalId: `cfnk8s-cluster-1-0123456789-${'a'.repeat(20)}` });
  expect(await world.send(real)).toFailWith('Bundle: clouds');

  const hosts = (file) =>
    ['googleapis.com', 'digitalocean.com', 'metadata.google'].filter((host) => readFileSync(file).includes(host));
  expect(hosts(BUNDLE)).toEqual([]);
  expect(hosts(CLOUDS_BUNDLE)).toEqual(['googleapis.com', 'digitalocean.com']);
});

testWith(SPEC)("the check against DigitalOcean's specification finds what is wrong", async () => {
  const url = new URL('https://api.digitalocean.com/v2/kubernetes/clusters?dry=1');
  const body = JSON.stringify({
    name: 'prod',
    region: 'fra1',
    node_pools: [{ name: 'a', size: 's', count: 1, autoscale: true }],
  });
  const answer = json({ kubernetes_cluster: { name: 'prod' } }, 201);
  expect(await departures({ method: 'POST', url, headers: {}, body, answer })).toEqual([
    'create_cluster: dry is no parameter',
    "create_cluster: request must have required property 'version'",
    'create_cluster: request/node_pools/autoscale is not writable',
    "create_cluster: answer/kubernetes_cluster must have required property 'region'",
  ]);
});

test.concurrent(
  "the documented mapping keeps the longest names within Google's limit, and the default does not",
  async () => {
    const { arn: roleArn } = world.cloud.iam.createRole('r'.repeat(64));
    const clouds = await start('gcp', { name: 'f'.repeat(64), roleArn });
    const { provider: WorkloadIdentityProvider, serviceAccount: ServiceAccount } = clouds.google;
    const Credentials = { WorkloadIdentityProvider, ServiceAccount };
    clouds.google.attributeMapping = 'google.subject=assertion.arn';
    const refused = await clouds.resource().create(clouds.properties({ Credentials }));
    const [, documented] = /--attribute-mapping "(.*)"/.exec(readFileSync('docs/other-clouds.md', 'utf8'));
    expect(refused).toFailWith('exceeds the 127 bytes limit', documented);

    clouds.google.attributeMapping = documented;
    expect(await clouds.resource().create(clouds.properties({ Credentials }))).toSucceed();
  },
);
