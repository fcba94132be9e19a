import { parseTemplate } from '../../../core/cloudformation/template/read';
import { furnishAccount, localParameters } from '../../../scripts/local/start-account';
import { builtTemplate, localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

let furnished;
beforeAll(async () => (furnished = await furnishAccount(world.cloud)));
afterAll(() => world.kube.delete('apps/v1', 'Deployment', 'kube-system', 'coredns'));

/** Deploys an example with the values that npm start gives it, runs the check, and deletes the stack. */
async function whileDeployed(name, check) {
  const template = builtTemplate(`examples/${name}.yaml`);
  const { ClusterName: _name, ...parameters } = localParameters(template, furnished);
  const stack = localStack(world, template, { parameters });
  expect(await stack.deploy()).toMatchObject({ status: 'CREATE_COMPLETE', failures: [] });
  const role = stack.state.resources.ProviderRole.attributes.Arn;
  await check(stack);
  expect(await stack.delete()).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
  const calls = world.cloud.iam.calls.filter(({ principal }) => principal === role);
  return [...new Set(calls.map(({ action, allowed }) => `${action} ${allowed}`))].sort();
}

test.concurrent('outputs-and-secrets: the password reaches the cluster and nothing else', async () => {
  const calls = await whileDeployed('outputs-and-secrets', async ({ outputs, deliveries }) => {
    const service = await world.kube.get('v1', 'Service', 'outputs-example', 'database');
    const { data } = await world.kube.get('v1', 'Secret', 'outputs-example', 'database');
    const { password, hostname } = new URL(atob(data.url));
    expect([outputs.Address, hostname]).toEqual([service.spec.clusterIP, service.spec.clusterIP]);
    expect(password).toMatch(/^\w{32}$/);
    expect(JSON.stringify(deliveries)).not.toContain(password);
  });
  expect(calls).toEqual(['eks:DescribeCluster true', 'secretsmanager:GetSecretValue true']);
  expect(await world.kube.get('v1', 'Namespace', undefined, 'outputs-example')).toBeUndefined();
});

test.concurrent('crd: the instance gets its types from the definition that follows it', async () => {
  await whileDeployed('crd', async () => {
    const { spec } = await world.kube.get('example.com/v1', 'Widget', 'default', 'first');
    expect(spec).toEqual({ size: 3, revision: '3' });
  });
  const address = ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', undefined, 'widgets.example.com'] as const;
  expect(await world.kube.get(...address)).toBeUndefined();
});

test.concurrent('patch-coredns: two fields change, and change back', async () => {
  const coreDns = async () => (await world.kube.get('apps/v1', 'Deployment', 'kube-system', 'coredns')).spec;
  const before = await coreDns();
  await whileDeployed('patch-coredns', async () => {
    const containers = [{ image: 'coredns', resources: { limits: { memory: '256Mi' } } }];
    expect(await coreDns()).toMatchObject({ replicas: 3, template: { spec: { containers } } });
  });
  expect(await coreDns()).toEqual(before);
});

test.concurrent('closed-vpc: the function calls no service that has no endpoint', async () => {
  let endpoints;
  const calls = await whileDeployed('closed-vpc', async ({ state }) => {
    endpoints = Object.values(state.resources).flatMap(({ properties }) => properties.ServiceName ?? []);
    const { data } = await world.kube.get('v1', 'ConfigMap', 'default', 'closed-vpc-example');
    expect(data).toEqual({ vpc: 'vpc-0000000a' });
  });
  expect(calls).toEqual(['eks:DescribeCluster true']);
  expect(endpoints.sort()).toEqual(['com.amazonaws.us-east-1.eks', 'com.amazonaws.us-east-1.s3']);
});

test.concurrent('not-eks: a kubeconfig is enough', async () => {
  const settings = () => world.kube.get('v1', 'ConfigMap', 'default', 'not-eks-example');
  const calls = await whileDeployed('not-eks', async ({ name }) => {
    expect((await settings()).data).toEqual({ stack: name });
  });
  expect(calls).toEqual(['secretsmanager:GetSecretValue true']);
  expect(await settings()).toBeUndefined();
});

test.concurrent('pull-secret: the login arrives as JSON, whatever its characters', async () => {
  await whileDeployed('pull-secret', async (stack) => {
    const login = { username: 'shop', password: 'pa"ss\\w@rd' };
    const name = /:secret:(.*)-\w{6}$/.exec(stack.state.resources.Login.physicalId)[1];
    world.cloud.secrets.put(name, JSON.stringify(login));
    const { text } = builtTemplate('examples/pull-secret.yaml');
    const renewed = parseTemplate(text.replace('JsonKey: password', '$&, VersionStage: AWSCURRENT'));
    expect(await stack.update(renewed)).toMatchObject({ succeeded: true });
    const { data } = await world.kube.get('v1', 'Secret', 'pull-secret-example', 'registry');
    expect(JSON.parse(atob(data['.dockerconfigjson']))).toEqual({ auths: { 'registry.example': login } });
  });
});
