import { digest } from '../../../../../core/basics/digest';
import { occupies, outlastsOwner, takesContentsAlong } from '../../../../../core/engine/rules/cascade';
import { item, object } from '../../../../support/facts';

const namespace = item('shop', {}, 'Namespace');
const implied = item('shop', { role: 'implied' }, 'Namespace');
const crd = item('widgets.example.com', {}, 'CustomResourceDefinition');
const volume = (metadata = {}) => object(metadata, 'PersistentVolumeClaim');
const custom = (kind, metadata = {}) => object(metadata, kind, { apiVersion: 'cars.example/v1' });
const job = (metadata = {}) => object(metadata, 'Job', { apiVersion: 'batch/v1' });
const record = (status) => object({ labels: { owner: 'helm', status } }, 'Secret');
const madeFor = (stack) => volume({ annotations: { 'cfn-kubernetes/made-for': digest(stack) } });

test.each([
  ['a Namespace, a ConfigMap', namespace, object(), false],
  ['a Namespace, a volume claim', namespace, volume(), true],
  ["a Namespace, a volume claim of the stack's StatefulSet", namespace, madeFor('ours'), false],
  ["a Namespace, one of another stack's", namespace, madeFor('theirs'), true],
  ['a Namespace, a workload', namespace, job(), true],
  ['a Namespace, a hook', namespace, job({ annotations: { 'helm.sh/hook': 'test' } }), false],
  ['a Namespace, a custom resource', namespace, custom('Bucket'), true],
  ['a Namespace, a release', namespace, record('deployed'), true],
  ['a Namespace, a release that is uninstalled', namespace, record('uninstalled'), false],
  ['the namespace of CreateNamespace, a ConfigMap', implied, object(), true],
  ["that namespace, Kubernetes' own", implied, object({ name: 'kube-root-ca.crt' }), false],
  ['that namespace, Endpoints', implied, object({}, 'Endpoints'), false],
  ['that namespace, a custom kind called Lease', implied, custom('Lease'), true],
  ['a CRD, an instance', crd, custom('Widget'), true],
  ['a CRD, an instance that is going', crd, custom('Widget', { deletionTimestamp: 'now' }), false],
])('what keeps %s', (_, container, content, expected) => {
  expect(occupies(content, takesContentsAlong(container), 'ours')).toBe(expected);
});

const ofSet = { ownerReferences: [{ kind: 'StatefulSet', name: 'db' }] };
const byKubernetes = [{ manager: 'kube-controller-manager', fieldsV1: { 'f:spec': { 'f:accessModes': {} } } }];

test.each([
  ['an ordinary dependent', object(), false],
  ['a retained one', object({ labels: { 'cfn-kubernetes/retained': 'true' } }), true],
  ['one with the keep policy', object({ annotations: { 'helm.sh/resource-policy': 'keep' } }), true],
  ['one that a stack wrote', object({ managedFields: [{ manager: 'cfn-kubernetes', operation: 'Apply' }] }), true],
  ['a volume claim that its StatefulSet made', volume({ ...ofSet, managedFields: byKubernetes }), false],
  ['a volume claim that a StatefulSet found', volume(ofSet), true],
])('what outlasts its owner: %s', (_, dependent, expected) => {
  expect(outlastsOwner(dependent)).toBe(expected);
});
