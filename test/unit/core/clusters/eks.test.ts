import { connect } from '../../../../core/clusters/connect';
import { ClusterGone } from '../../../../core/kube/connection';
import { Deadline, OutOfTime } from '../../../../core/net/deadline';
import { selfSigned, serveAws, setEnv, signer } from '../../../support/loopback';

const MINUTE = 60_000;
const ROLE = 'arn:aws:iam::111122223333:role/deployer';
const { cert } = selfSigned();
const given = { Endpoint: 'https://127.0.0.1:6443/', CertificateAuthority: btoa(cert) };
const to = (cluster, ms = 4000) => connect(cluster, Deadline.after(ms));

const described = (status = 'ACTIVE') => ({
  body: {
    cluster: {
      status,
      arn: 'arn:aws:eks:us-east-1:111122223333:cluster/prod',
      ...(status !== 'FAILED' && { endpoint: 'https://127.0.0.1:6443', certificateAuthority: { data: btoa(cert) } }),
    },
  },
});

const assumed = (key) => ({
  body: `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>${key}</AccessKeyId>
    <SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
    <Expiration>${new Date(Date.now() + 60 * MINUTE).toISOString()}</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
});

async function tokenUrl(connection) {
  const [, encoded] = /^Bearer k8s-aws-v1\.([\w-]+)$/.exec((await connection.headers()).authorization);
  return new URL(Buffer.from(encoded, 'base64url').toString());
}

const advance = (ms) => jest.setSystemTime(Date.now() + ms);
const fakeOnlyTheDate = () =>
  jest.useFakeTimers({
    advanceTimers: true,
    doNotFake: ['nextTick', 'setImmediate', 'setTimeout', 'clearTimeout', 'queueMicrotask'],
  });
afterEach(() => jest.useRealTimers());

test('CLUSTER_NAME is described for every event', async () => {
  const aws = await serveAws(() => described());
  setEnv({ CLUSTER_NAME: 'prod' });
  await to(undefined);
  expect(await to(undefined)).toMatchObject({
    name: 'EKS cluster prod',
    server: 'https://127.0.0.1:6443',
    tls: { ca: cert },
  });
  expect(aws.requests.map(({ url }) => url)).toEqual(['/clusters/prod', '/clusters/prod']);
});

test.each([
  ['aws', 'eu-west-1', 'amazonaws.com'],
  ['aws-us-gov', 'us-gov-west-1', 'amazonaws.com'],
  ['aws-cn', 'cn-north-1', 'amazonaws.com.cn'],
  ['aws-eusc', 'eusc-de-east-1', 'amazonaws.eu'],
  ['aws-iso', 'us-iso-east-1', 'c2s.ic.gov'],
])('the token for an ARN in %s names its own STS', async (partition, region, suffix) => {
  const aws = await serveAws(() => described());
  const url = await tokenUrl(await to(`arn:${partition}:eks:${region}:111122223333:cluster/prod`));
  expect(signer(aws.requests[0])).toBe(`AKIAFUNCTION ${region}`);
  expect(url.origin + url.pathname).toBe(`https://sts.${region}.${suffix}/`);
  expect(Object.fromEntries(url.searchParams)).toEqual({
    Action: 'GetCallerIdentity',
    Version: '2011-06-15',
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': expect.stringContaining(`/${region}/sts/aws4_request`),
    'X-Amz-Date': expect.any(String),
    'X-Amz-Expires': '60',
    'X-Amz-Security-Token': 'function/session+token==',
    'X-Amz-Signature': expect.any(String),
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
  });
});

test('a token is kept for 14 minutes, or until it is refused', async () => {
  await serveAws(() => described());
  fakeOnlyTheDate();
  const connection = await to('prod');
  const tokens = new Set();
  const countAfter = async (ms) => (advance(ms), tokens.add((await tokenUrl(connection)).href).size);
  expect([await countAfter(0), await countAfter(13 * MINUTE), await countAfter(MINUTE)]).toEqual([1, 1, 2]);
  connection.forgetCredentials();
  expect(await countAfter(1000)).toBe(3);
});

test('a role describes and signs, and is assumed again before it expires', async () => {
  let sessions = 0;
  const aws = await serveAws(({ method }) => (method === 'POST' ? assumed(`ASIA${++sessions}`) : described()));
  fakeOnlyTheDate();
  const connection = await to({ Name: 'prod', RoleArn: ROLE }, 120 * MINUTE);
  expect(aws.requests.map(signer)).toEqual(['AKIAFUNCTION us-east-1', 'ASIA1 us-east-1']);
  expect(connection.remedies.unauthorized).toContain(`on cluster prod for ${ROLE}`);
  const keyAfter = async (ms) => (
    advance(ms),
    (await tokenUrl(connection)).searchParams.get('X-Amz-Credential').split('/')[0]
  );
  expect([await keyAfter(54 * MINUTE), await keyAfter(5.5 * MINUTE)]).toEqual(['ASIA1', 'ASIA2']);
});

test('a role that cannot be assumed is the cause, not the describe that needed it', async () => {
  const body = '<ErrorResponse><Error><Code>AccessDenied</Code><Message>No</Message></Error></ErrorResponse>';
  await serveAws(() => ({ status: 403, body }));
  await expect(to({ Name: 'prod', RoleArn: ROLE })).rejects.toThrow(
    /^sts:AssumeRole on .*deployer failed.* must exist and trust/,
  );
});

test.each([btoa(cert + cert), cert + cert])('a given endpoint needs no call', async (CertificateAuthority) => {
  const aws = await serveAws(() => described());
  const connection = await to({ Name: 'prod', ...given, CertificateAuthority });
  await connection.headers();
  expect(connection).toMatchObject({ server: 'https://127.0.0.1:6443', tls: { ca: cert + cert } });
  expect(aws.requests).toEqual([]);
});

test('waits for a cluster that is being created', async () => {
  const statuses = ['PENDING', 'CREATING', 'UPDATING'];
  await serveAws(() => described(statuses.shift() ?? 'CREATING'));
  expect((await to('prod')).server).toBe('https://127.0.0.1:6443');
  await expect(to('prod', 500)).rejects.toEqual(new OutOfTime('EKS cluster prod is still CREATING'));
});

test.each([
  ['does not exist in us-east-1', true, { status: 404, error: 'ResourceNotFoundException' }],
  ['is being deleted', true, described('DELETING')],
  ['is FAILED', false, described('FAILED')],
  ['Allow eks:DescribeCluster', false, { status: 403, error: 'AccessDeniedException' }],
  ['DescribeCluster on cluster prod', false, { status: 404 }],
])('"%s" means gone: %s', async (message, gone, answer) => {
  await serveAws(() => answer);
  const error = await to('prod').catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error instanceof ClusterGone).toBe(gone);
});

test.each([
  ['Set Cluster.RoleArn to a role in account 999999999999', 'arn:aws:eks:us-east-1:999999999999:cluster/prod'],
  ['neither the name nor the ARN', 'arn:aws:eks:us-east-1:111122223333:nodegroup/prod/a/b'],
  ['Cluster is neither', 'apiVersion: v1\ntoken: canary'],
  [
    "the cluster's ARN says us-east-1",
    { Name: 'arn:aws:eks:us-east-1:111122223333:cluster/prod', Region: 'eu-west-1' },
  ],
  ['is not an AWS region', { Name: 'prod', Region: 'Ireland' }],
  ['Endpoint is not an https:// URL', { Name: 'prod', ...given, Endpoint: 'http://127.0.0.1' }],
  ['CertificateAuthority is neither', { Name: 'prod', ...given, CertificateAuthority: 'abc' }],
])('refuses with "%s"', async (message, cluster) => {
  await serveAws(() => described());
  await expect(to(cluster)).rejects.toThrow(message);
});
