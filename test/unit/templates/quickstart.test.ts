import { Evaluator } from '../../../core/cloudformation/template/evaluate';
import { desiredObjects } from '../../../core/engine/apply/desired';
import { Deadline } from '../../../core/net/deadline';
import { builtTemplate } from '../../support/stack';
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

test.each([
  ['', '[{"HTTP": 80}]', 'auth_basic off;', 'asks for no password'],
  ['arn:aws:acm:eu-west-1:111122223333:certificate/a', '[{"HTTPS": 443}]', 'auth_basic "Sample app";', "200 '';"],
])('with the certificate %j, the app listens on %s and has %s', async (CertificateArn, ports, login, notice) => {
  const app = new Evaluator(builtTemplate('quickstart.yaml'), { parameters: { CertificateArn }, lookup: () => 'x' });
  const desired = desiredObjects(app.properties('App'));
  const items = await desired.items(new Map(), Deadline.after(5000));
  const [settings, ingress] = ['ConfigMap', 'Ingress'].map(
    (kind) => items.find(({ address }) => address.kind === kind)!.wanted.content!,
  );
  expect(ingress.metadata.annotations!['alb.ingress.kubernetes.io/listen-ports']).toBe(ports);
  for (const text of [login, notice]) expect(settings.data).toEqual({ 'default.conf': expect.stringContaining(text) });
  // nginx reads its settings once, so a pod that is not replaced would go on asking.
  expect(desired.properties).toMatchObject({ RestartOnChange: true });
});
