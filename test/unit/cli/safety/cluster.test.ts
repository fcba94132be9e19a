import { clustersOf, isContextOf, otherPartRefusal } from '../../../../cli/safety/cluster';
import { Evaluator } from '../../../../core/cloudformation/template/evaluate';
import { parseTemplate } from '../../../../core/cloudformation/template/read';

const ARN = 'arn:aws:eks:eu-west-1:123456789012:cluster/prod';

const resource = (Properties) => ({ Type: 'Custom::Kubernetes', Properties });
const evaluatorOf = (Resources) =>
  new Evaluator(parseTemplate(JSON.stringify({ Parameters: { Open: { Type: 'String' } }, Resources })));

test.each([
  ['prod', 'prod', true],
  [ARN, ARN, true],
  [ARN, 'prod', true],
  [ARN, 'prod eu-west-1', true],
  ['me@prod.eu-west-1.eksctl.io', 'prod', true],
  [ARN, 'prod us-east-1', false],
  ['prod', 'prod eu-west-1', false],
  ['prod-eu', 'prod', false],
  [ARN, ARN.replace('123', '999'), false],
])('the context %s is of the cluster %s: %s', (context, cluster, expected) => {
  expect(isContextOf(context, cluster)).toBe(expected);
});

test.each([
  ['its own', 'eu', 'us', ['eu']],
  ['its own, even if that is unknown', { Ref: 'Open' }, 'us', ['<unknown: Open>']],
  ["its provider's", undefined, 'us', ['us']],
  ["none if its provider's is left open", undefined, { Ref: 'Open' }, []],
])('a resource names a cluster: %s', (_, Cluster, CLUSTER_NAME, expected) => {
  const evaluator = evaluatorOf({
    Provider: { Type: 'AWS::Lambda::Function', Properties: { Environment: { Variables: { CLUSTER_NAME } } } },
    App: resource({ ServiceToken: { 'Fn::GetAtt': 'Provider.Arn' }, Cluster }),
  });
  expect(clustersOf(evaluator, ['App'])).toEqual(expected);
});

test.each([
  ['only the other part', ['Eu'], ['eu'], true],
  ['only the other part, in an older record', ['Eu'], undefined, true],
  ['both parts', ['Eu', 'Us'], ['eu', 'us'], true],
  ['a resource that has since moved away', ['Eu', 'Us'], ['us'], false],
  ['only the chosen part', ['Us'], ['us'], false],
])('choosing Us for a stack that has %s', (_, held, clusters, isRefused) => {
  const evaluator = evaluatorOf({ Eu: resource({ Cluster: 'eu' }), Us: resource({ Cluster: 'us' }) });
  const resources = Object.fromEntries(held.map((id) => [id, {}]));
  const record = { state: { resources }, provenance: clusters && { clusters } };
  expect(otherPartRefusal(evaluator, new Map([['Us', []]]), record) !== undefined).toBe(isRefused);
});
