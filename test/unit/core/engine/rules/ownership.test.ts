import { withWanted } from '../../../../../core/engine/claims/item';
import { decideOwnership } from '../../../../../core/engine/rules/ownership';
import { namesakeOf } from '../../../../../core/objects/marks';
import { claim, item, object, OTHER_STACK, STACK } from '../../../../support/facts';

const held = (record, head = {}) => ({ holdings: [{ claim: claim([], head), item: item('data', record) }] });
const created = { origin: 'created', uid: 'u1' };
const marked = (annotations = {}) => ({
  annotations: { 'cfn-kubernetes/stack': STACK, ...annotations },
  managedFields: [{ manager: 'cfn-kubernetes', operation: 'Apply' }],
});
const decide = (facts) =>
  decideOwnership({ item: item(), live: object(), holdings: [], stackId: STACK, adopt: false, ...facts });
const systemObject = item('kube-root-ca.crt');

test.each([
  ['does not exist', { live: undefined }, 'created'],
  ['is being deleted', { live: object({ deletionTimestamp: 'now' }) }, 'created'],
  ['has the UID in a claim of the stack', held(created), 'created'],
  ['another resource of the stack has', held(created, { logicalId: 'Other' }), 'created'],
  ['the stack adopted earlier', held({ origin: 'adopted', uid: 'u1' }), 'adopted'],
  ['a killed run marked, and did not record', { ...held({ origin: 'created' }), live: object(marked()) }, 'created'],
  [
    'the stack created anew, and stamped',
    { ...held({ origin: 'created', uid: 'u0' }), live: object(marked({ 'cfn-kubernetes/uid': 'u1' })) },
    'created',
  ],
  ["is someone else's, with Adopt", { adopt: true }, 'adopted'],
  ["is another stack's, with Adopt", { ...held(created, { stackId: OTHER_STACK }), adopt: true }, 'adopted'],
  ['Kubernetes made', { item: systemObject }, 'system'],
  ['Kubernetes made, with Adopt', { item: systemObject, adopt: true }, 'system'],
  ['CreateNamespace finds', { item: item('data', { role: 'implied' }) }, 'system'],
])('an object that %s may be written', (_, facts, origin) => {
  expect(decide(facts).origin).toBe(origin);
});

test.each([
  ['no claim lists', {}, 'owner unknown'],
  ['another stack has', held(created, { stackId: OTHER_STACK }), 'held by resource App of stack other'],
  ['was recreated by hand', held({ origin: 'created', uid: 'u0' }), 'recreated outside the stack'],
  [
    'is a copy without our managers',
    { ...held({ origin: 'created', uid: 'u0' }), live: object({ ...marked(), managedFields: [] }) },
    'recreated',
  ],
  ['has a mark that no claim backs', { live: object(marked()) }, 'with the mark of stack shop'],
  ['the stack only patches', held({ ...created, mode: 'Patch' }), 'outside the stack'],
  ['CreateNamespace merely found', held({ origin: 'system', uid: 'u1', role: 'implied' }), 'held by resource App'],
  ['was retained', { live: object({ labels: { 'cfn-kubernetes/retained': 'true' } }) }, 'retained when it left'],
  ['a chart made', { live: object({ annotations: { 'meta.helm.sh/release-name': 'db' } }) }, 'Helm release db'],
  ['a controller owns', { live: object({ ownerReferences: [{ kind: 'Job', name: 'x' }] }) }, 'held by Job x'],
])('an object that %s is refused, with its owner', (_, facts, why) => {
  expect(decide(facts)).toEqual({ why: expect.stringContaining(why) });
});

describe('a member of a release', () => {
  const release = { apiVersion: 'helm/v1', kind: 'Helm release', name: 'db', namespace: 'shop' };
  const member = item('data', { memberOf: release });
  const annotations = { 'meta.helm.sh/release-name': 'db', 'meta.helm.sh/release-namespace': 'shop' };
  const fromHelm = (kind?) => object({ annotations, managedFields: [{ manager: 'helm' }] }, kind);

  test.each([
    ['comes from a manifest of the stack', held(created), 'created'],
    ['the installed release has made anew', { live: fromHelm(), parentExists: true }, 'created'],
    [
      'holds data under a UID that no claim has',
      { live: fromHelm('PersistentVolumeClaim'), parentExists: true },
      'adopted',
    ],
    ['an earlier release of that name left', { live: fromHelm() }, 'adopted'],
    ['another stack has', held(created, { stackId: OTHER_STACK }), undefined],
    ['another stack has, with Adopt', { ...held(created, { stackId: OTHER_STACK }), adopt: true }, 'adopted'],
    ['no stack ever had, even with Adopt', { adopt: true }, undefined],
    ['is a CRD of crds/ that exists', { item: withWanted(member, { role: 'crd' }) }, 'system'],
  ])('that %s', (_, facts, origin) => {
    expect(decide({ item: member, ...facts }).origin).toBe(origin);
  });
});

describe('without Adopt, a stack takes back', () => {
  const retainedBy = (stackId) =>
    object({
      labels: { 'cfn-kubernetes/retained': 'true' },
      annotations: { 'cfn-kubernetes/retained-by': namesakeOf(stackId) },
    });

  test.each([
    ['what a stack of its name retained', { live: retainedBy(STACK.replace(/1$/, '0')) }, 'adopted'],
    ['nothing that another retained', { live: retainedBy(OTHER_STACK) }, undefined],
    ['nothing of its namesake in another region', { live: retainedBy(STACK.replace('east', 'west')) }, undefined],
    ['what has its mark, once its claim is lost', { live: object(marked()), hasLostClaim: true }, 'adopted'],
    ['nothing else then', { hasLostClaim: true }, undefined],
  ])('%s', (_, facts, origin) => {
    expect(decide(facts).origin).toBe(origin);
  });
});

test('an object that a backup brought back, with its mark and managers, counts as adopted', () => {
  expect(decide({ ...held({ origin: 'created', uid: 'u0' }), live: object(marked()) }).origin).toBe('adopted');
});

test('what a deleted stack has left for others goes to a stack of its name, and to no other', () => {
  const leftBy = (stackId) => decide(held(created, { stackId, state: 'lingering' })).origin;
  expect([leftBy(STACK.replace(/1$/, '0')), leftBy(OTHER_STACK)]).toEqual(['created', undefined]);
});
