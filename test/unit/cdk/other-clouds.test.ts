import { CfnParameter, RemovalPolicies } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { K8sNamespace, KubernetesCluster } from '../../../cdk/index';
import * as s from './synth';

const SECRET = 'arn:aws:secretsmanager:eu-west-1:111122223333:secret:token-AbCdEf';
const pool = { name: 'general', machineType: 's-2vcpu-4gb', count: 2 };

function create(stack, props = {}) {
  const credentials = { secret: Secret.fromSecretCompleteArn(stack, 'token', SECRET) };
  const defaults = { cloud: 'digitalocean', name: 'prod', region: 'fra1', version: '1.35', nodePools: [pool] };
  return new KubernetesCluster(stack, 'cluster', { ...defaults, credentials, ...props });
}

test('a cluster is retained and protected by default, and its resources use its reference', () => {
  const stack = s.newStack();
  const cluster = create(stack);
  const namespace = new K8sNamespace(stack, 'app', { name: 'app', cluster });
  expect(s.resourceOf(cluster.cloudCluster)).toMatchObject({
    DeletionPolicy: 'RetainExceptOnCreate',
    UpdateReplacePolicy: 'Retain',
    Properties: { DeletionProtection: true, Credentials: { SecretId: SECRET } },
  });
  expect(s.resourcesAllowed(cluster.cloudCluster, 'secretsmanager:GetSecretValue')).toEqual([SECRET]);
  expect(s.propertiesOf(namespace).Cluster).toEqual({ 'Fn::GetAtt': [s.logicalId(cluster.cloudCluster), 'Reference'] });
});

test('the protection follows a policy that is set later, and a count may be a token', () => {
  const stack = s.newStack();
  const count = new CfnParameter(stack, 'Count', { type: 'Number' }).valueAsNumber;
  const cluster = create(stack, { nodePools: [{ ...pool, count, minCount: 1, maxCount: 5 }] });
  RemovalPolicies.of(stack).destroy();
  expect(s.resourceOf(cluster.cloudCluster)).toMatchObject({
    DeletionPolicy: 'Delete',
    Properties: { DeletionProtection: false, NodePools: [{ Count: { Ref: 'Count' } }] },
  });
});

test.each([
  [{ version: 1.35 }, 'Test/cluster: Version must be a version in quotes'],
  [{ nodePools: undefined }, 'NodePools is required'],
  [{ credentials: undefined }, 'credentials is required'],
  [{ credentials: 'dop_v1_abc' }, 'never the credential itself'],
  [{ credentials: { secret: 'dop_v1_abc' } }, 'never the credential itself'],
  [{ highAvailabilty: true }, "Did you mean 'highAvailability'?"],
])('%j is refused at synth', (props, message) => {
  expect(() => create(s.newStack(), props)).toThrow(message);
});
