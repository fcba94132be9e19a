import { createHash, createHmac } from 'node:crypto';
import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { SignatureV4 } from '@smithy/signature-v4';
import { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { useWorld } from '../../support/world';

const world = useWorld();

const sessionOf = (roleArn = world.roleArn) => world.cloud.iam.startSession(roleArn, 'test');

function call(Client, command, credentials = sessionOf()) {
  const settings = { endpoint: world.cloud.aws.url, region: 'us-east-1', defaultsMode: 'standard', maxAttempts: 1 };
  return new Client({ ...settings, credentials, requestHandler: new NodeHttpHandler() }).send(command);
}

describe('AWS calls', () => {
  const describeMain = () => new DescribeClusterCommand({ name: 'main' });

  test('are answered in the shapes that the SDK reads', async () => {
    const { s3, secrets, parameters } = world.cloud;
    s3.put('bucket', 'a b/c+d.yaml', 'text');
    const SecretId = secrets.put('db', 'hunter2');
    parameters.put('/db/password', 'hunter3');
    const object = await call(S3Client, new GetObjectCommand({ Bucket: 'bucket', Key: 'a b/c+d.yaml' }));
    const parameter = await call(SSMClient, new GetParameterCommand({ Name: '/db/password', WithDecryption: true }));
    const assumed = await call(STSClient, new AssumeRoleCommand({ RoleArn: world.roleArn, RoleSessionName: 'again' }));
    expect(await object.Body.transformToString()).toBe('text');
    expect(parameter.Parameter.Value).toBe('hunter3');
    expect(assumed.AssumedRoleUser.Arn).toBe('arn:aws:sts::123456789012:assumed-role/provider/again');
    expect((await call(SecretsManagerClient, new GetSecretValueCommand({ SecretId }))).SecretString).toBe('hunter2');
    expect((await call(EKSClient, describeMain())).cluster.endpoint).toBe(world.cloud.controlPlane.url);
  });

  test('need the right signature', () =>
    expect(call(EKSClient, describeMain(), { ...sessionOf(), secretAccessKey: 'wrong' })).rejects.toMatchObject({
      name: 'InvalidSignatureException',
    }));

  test("are held to the role's policies, and recorded", async () => {
    const Statement = [
      { Effect: 'Allow', Action: 'eks:Describe*', Resource: 'arn:aws:eks:*:*:cluster/*' },
      { Effect: 'Deny', Action: '*', Resource: 'arn:aws:eks:*:*:cluster/prod' },
    ];
    const { arn } = world.cloud.iam.createRole('narrow', [{ Statement }]);
    const as = (Client, command) => call(Client, command, sessionOf(arn));
    await as(EKSClient, describeMain());
    await expect(as(EKSClient, new DescribeClusterCommand({ name: 'prod' }))).rejects.toThrow('explicit deny');
    await expect(
      as(STSClient, new AssumeRoleCommand({ RoleArn: arn, RoleSessionName: 'again' })),
    ).rejects.toMatchObject({
      name: 'AccessDenied',
      message: expect.stringContaining('not authorized to perform: sts:AssumeRole'),
    });
    const calls = world.cloud.iam.calls.filter(({ principal }) => principal === arn);
    expect(calls.map(({ action, allowed }) => [action, allowed])).toEqual([
      ['eks:DescribeCluster', true],
      ['eks:DescribeCluster', false],
      ['sts:AssumeRole', false],
    ]);
  });

  test('cannot invoke a function with more than 1 MB', () => {
    const input = {
      FunctionName: world.defaultFunction.arn,
      InvocationType: 'Event',
      Payload: ' '.repeat(2 ** 20 + 1),
    };
    return expect(call(LambdaClient, new InvokeCommand(input))).rejects.toThrow('payload is too large');
  });
});

describe('the API server', () => {
  class Sha256 {
    constructor(secret) {
      this.hash = secret ? createHmac('sha256', secret) : createHash('sha256');
    }
    update = (data) => this.hash.update(data);
    digest = async () => this.hash.digest();
  }

  async function listNamespaces({ cluster = 'main', host = 'sts.us-east-1.amazonaws.com', ...rest } = {}) {
    const { credentials = sessionOf(), query, ...options } = rest;
    const signer = new SignatureV4({ service: 'sts', region: 'us-east-1', credentials, sha256: Sha256 });
    const request = {
      ...{ method: 'GET', protocol: 'https:', hostname: host, path: '/' },
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15', ...query },
      headers: { host, 'x-k8s-aws-id': cluster },
    };
    const signed = await signer.presign(request, { expiresIn: 60, ...options });
    const url = `https://${host}/?${new URLSearchParams(signed.query)}`;
    const adminToken = `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
    const client = new KubeAdmin({ ...world.cloud.controlPlane, adminToken });
    return client.request('GET', '/api/v1/namespaces?limit=1').finally(() => client.close());
  }

  test('accepts a well-made EKS token', async () => expect((await listNamespaces()).kind).toBe('NamespaceList'));

  test.each([
    ['for another cluster', { cluster: 'other' }, 'signature'],
    ["with another partition's host", { host: 'sts.cn-north-1.amazonaws.com.cn' }, 'not an STS host'],
    ['with an extra parameter', { query: { 'x-id': 'GetCallerIdentity' } }, 'x-id is not allowed'],
    ['with a long expiry', { expiresIn: 901 }, 'X-Amz-Expires'],
    ['older than 15 minutes', { signingDate: new Date(Date.now() - 16 * 60_000) }, 'too old'],
  ])('refuses a token %s', async (_, options, reason) => {
    await expect(listNamespaces(options)).rejects.toMatchObject({ status: 401 });
    expect(world.cloud.eks.refusals.at(-1)).toContain(reason);
  });

  test('does not know a role without an access entry, and forbids one without a policy', async () => {
    const { arn } = world.cloud.iam.createRole('stranger');
    await expect(listNamespaces({ credentials: sessionOf(arn) })).rejects.toMatchObject({ status: 401 });
    world.cluster.grant(arn, { admin: false });
    await expect(listNamespaces({ credentials: sessionOf(arn) })).rejects.toMatchObject({ status: 403 });
  });
});
