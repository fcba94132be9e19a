import { configurationOf, withChecksum } from '../../../../core/objects/configuration';

const workload = (spec, kind = 'Deployment', apiVersion = 'apps/v1') => ({
  apiVersion,
  kind,
  metadata: { name: 'api' },
  spec: { template: { metadata: { annotations: { own: 'kept' } }, spec } },
});
const read = (object) => configurationOf(object, 'shop').map(({ kind, name }) => `${kind} ${name}`);
const [a, b] = [{ name: 'a' }, { name: 'b' }];
const env = [{ valueFrom: { configMapKeyRef: a } }, { valueFrom: { secretKeyRef: b } }, { value: 'c' }];

test.each([
  { volumes: [{ configMap: a }, { secret: { secretName: 'b' } }, { name: 'c', emptyDir: {} }] },
  { volumes: [{ projected: { sources: [{ configMap: a }, { secret: b }, { downwardAPI: {} }] } }] },
  { containers: [{ env }, { env }] },
  { containers: [{ envFrom: [{ secretRef: b }, { configMapRef: a }] }] },
  { initContainers: [{ env }], imagePullSecrets: [{ name: 'c' }], containers: [null] },
])('finds both in %j', (spec) => expect(read(workload(spec))).toEqual(['ConfigMap a', 'Secret b']));

test.each([
  ['apps/v1', 'StatefulSet', 2],
  ['apps/v1', 'DaemonSet', 2],
  ['batch/v1', 'Job', 0],
  ['example.com/v1', 'Deployment', 0],
])('%s %s follows %d', (apiVersion, kind, count) => {
  expect(read(workload({ containers: [{ env }] }, kind, apiVersion))).toHaveLength(count);
});

test('the sum depends on the data and on the UID, and on nothing else', () => {
  const annotations = (uid, body) =>
    withChecksum(workload({}), [{ uid, object: body }]).spec.template.metadata.annotations;
  const first = annotations('u', { data: { a: '1', b: '2' } });
  expect(first).toEqual({ own: 'kept', 'cfn-kubernetes/configuration': expect.stringMatching(/^[0-9a-f]{20}$/) });
  expect(annotations('u', { data: { b: '2', a: '1' }, metadata: { labels: { new: 'label' } } })).toEqual(first);
  expect(annotations('u', { data: { a: '1', b: '3' } })).not.toEqual(first);
  expect(annotations('u', { data: { a: '1', b: '2' }, binaryData: { c: 'AA==' } })).not.toEqual(first);
  expect(annotations('v', { data: { a: '1', b: '2' } })).not.toEqual(first);
});
