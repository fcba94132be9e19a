import { takesContentsAlong } from '../../../../../core/engine/rules/cascade';
import { occupantOf } from '../../../../../core/engine/write/companions';
import { item, object } from '../../../../support/facts';

const namespace = item('shop', {}, 'Namespace');
const implied = item('shop', { role: 'implied' }, 'Namespace');
const crd = item('widgets.example.com', {}, 'CustomResourceDefinition');
const retained = object({ labels: { 'cfn-kubernetes/retained': 'true' } });
const owned = object({ ownerReferences: [{ kind: 'Job', name: 'x' }] });

test.each([
  ['a Namespace with what someone made by hand', namespace, { contents: [object()] }, 'delete'],
  ['a Namespace with a retained object', namespace, { contents: [retained] }, 'keep'],
  ['an empty namespace of CreateNamespace', implied, {}, 'delete'],
  ['that namespace with what someone made by hand', implied, { contents: [object()] }, 'keep'],
  [
    "that namespace with Kubernetes' own objects",
    implied,
    { contents: [object({ name: 'kube-root-ca.crt' })] },
    'delete',
  ],
  ['that namespace with Endpoints', implied, { contents: [object({}, 'Endpoints')] }, 'delete'],
  [
    'that namespace with a custom kind called Lease',
    implied,
    { contents: [object({}, 'Lease', { apiVersion: 'cars.example/v1' })] },
    'keep',
  ],
  ['a CRD with an instance', crd, { contents: [object()] }, 'keep'],
  ['a CRD whose instance has an owner', crd, { contents: [owned] }, 'delete'],
  ['a CRD whose instance is going', crd, { contents: [object({ deletionTimestamp: 'now' })] }, 'delete'],
])('%s', (_, item, facts, action) => {
  expect(occupantOf(facts.contents ?? [], takesContentsAlong(item)) ? 'keep' : 'delete').toBe(action);
});
