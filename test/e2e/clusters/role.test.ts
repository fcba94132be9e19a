import { readFileSync } from 'node:fs';
import { PROVIDER_ACTIONS } from '../../../core/contract/provider';
import { providersIn } from '../../../core/packaging/provider';
import { eventually } from '../../support/eventually';
import { localStack } from '../../support/stack';
import { BUNDLE, useWorld } from '../../support/world';
import { configMap, entry } from '../../support/entries';
import { templateFrom } from '../../support/template';

const world = useWorld();

test("the template's role grants exactly the calls that a stack with every feature makes", async () => {
  const { iam, secrets, parameters, s3, account } = world.cloud;
  const Namespace = await world.namespace();
  const secret = secrets.put('password', 'hidden');
  const parameter = parameters.put('/token', 'hidden too');
  const login = configMap('login', { a: '{{secret:Password}}', b: '{{secret:Token}}' });
  const source = s3.put('manifests', 'login.json', JSON.stringify(login));
  const RoleArn = iam.createRole('deployer').arn;
  const remote = world.addCluster('remote');
  remote.grant(RoleArn);

  const Properties = {
    ClusterName: world.cluster.name,
    SecretArns: [secret],
    ParameterArns: [parameter],
    ObjectArns: [`arn:${account.partition}:s3:::manifests/login.json`],
    RoleArns: [RoleArn],
  };
  const readable = templateFrom({ Resources: { Provider: { Type: 'CfnKubernetes::Provider', Properties } } });
  const provider = providersIn(readable, () => ({ text: readFileSync(BUNDLE, 'utf8'), sha256: '' })).get('Provider');
  // So that a short wait needs a second invocation.
  provider.Provider.Properties.Timeout = 10;
  const resource = (more) => ({ Properties: { ServiceToken: { 'Fn::GetAtt': 'Provider.Arn' }, Namespace, ...more } });
  const stack = localStack(world, {
    Resources: {
      ...provider,
      Here: resource({
        Secrets: { Password: { SecretId: secret }, Token: { Parameter: '/token' } },
        Objects: [{ name: 'login', source }, entry(configMap('late'), { mode: 'Read' })],
      }),
      There: resource({ Cluster: { Name: remote.name, RoleArn }, Objects: [entry(configMap('there'))] }),
    },
  });

  const deployment = stack.deploy();
  await eventually(() => expect(iam.calls.map(({ action }) => action)).toContain('lambda:InvokeFunction'));
  await world.kube.create({ ...configMap('late'), metadata: { name: 'late', namespace: Namespace } });
  expect(await deployment).toMatchObject({ failures: [] });
  const role = iam.roles.get(stack.state.resources.ProviderRole.attributes.Arn as string)!;
  const statements = role.policies!.flatMap(({ Statement }) => Statement);
  expect(await stack.delete()).toMatchObject({ failures: [] });

  const calls = iam.calls.filter(({ principal }) => principal === role.arn);
  expect(calls.filter(({ allowed }) => !allowed)).toEqual([]);
  const grants = statements.flatMap(({ Action, Resource }) =>
    [Action].flat().flatMap((action) => [Resource].flat().map((resource) => ({ action, resource }))),
  );
  const unused = grants.filter(
    (grant) => !calls.some(({ action, resource }) => action === grant.action && resource === grant.resource),
  );
  // Lambda itself writes the log, and stacks are granted by a pattern, for the events of a rollback.
  expect(unused.map(({ action }) => action)).toEqual([...PROVIDER_ACTIONS.logs, ...PROVIDER_ACTIONS.describeStacks]);
});

test('policies that are slow to hold fail no call', async () => {
  const { iam, secrets, parameters, s3 } = world.cloud;
  const fn = world.function({ env: { IAM_DELAY_SECONDS: '' } });
  const deployer = iam.createRole('new-deployer');
  const remote = world.addCluster('new-remote');
  remote.grant(deployer.arn);
  for (const role of [deployer, iam.roles.get(fn.options.roleArn)]) role.lag = 2;
  parameters.put('/new', 'hidden');
  const login = configMap('login', { a: '{{secret:Password}}', b: '{{secret:Token}}' });

  const outcome = await world.resource('Fresh', { function: fn }).create({
    Cluster: { Name: remote.name, RoleArn: deployer.arn },
    Namespace: await world.namespace(),
    Secrets: { Password: { SecretId: secrets.put('new', 'hidden too') }, Token: { Parameter: '/new' } },
    Objects: [{ name: 'login', source: s3.put('manifests', 'new.json', JSON.stringify(login)) }],
  });
  expect(outcome).toSucceed();
  expect([...new Set(iam.calls.filter(({ allowed }) => !allowed).map(({ action }) => action))].sort()).toEqual([
    'eks:DescribeCluster',
    's3:GetObject',
    'secretsmanager:GetSecretValue',
    'ssm:GetParameter',
    'sts:AssumeRole',
  ]);
});
