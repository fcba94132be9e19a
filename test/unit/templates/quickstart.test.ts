import { Evaluator } from '../../../core/cloudformation/template/evaluate';
import { expandedTemplate } from './sources';

const propertiesIn = (partition, id) =>
  new Evaluator(expandedTemplate('quickstart.yaml'), {
    lookup: (name) => (name === 'AWS::Partition' ? partition : undefined),
  }).properties(id);

test.each([
  ['aws', 'AmazonEKSBlockStoragePolicyV2'],
  ['aws-cn', 'AmazonEKSBlockStoragePolicy'],
])('in %s the cluster manages volumes by %s alone', (partition, policy) => {
  const policies = propertiesIn(partition, 'ClusterRole').ManagedPolicyArns.filter((arn) => /Storage/.test(arn));
  expect(policies).toEqual([`arn:${partition}:iam::aws:policy/${policy}`]);
});

test('observability injects nothing into workloads', () => {
  const { manager } = JSON.parse(propertiesIn('aws', 'Insights').ConfigurationValues);
  expect(manager.applicationSignals.autoMonitor.monitorAllServices).toBe(false);
});
