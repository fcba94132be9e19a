import fc from 'fast-check';
import { fromStoredItem } from '../../../../../core/engine/claims/format1';
import { needsOfAll } from '../../../../../core/engine/claims/item';
import { listedPrints, mentions, namesOf, printsOf } from '../../../../../core/engine/claims/listing';
import { changing, sharing, sharingOrNeeding, sieveLabelsOf } from '../../../../../core/engine/claims/sieve';
import { identity, namespaceAddress } from '../../../../../core/objects/identity';

const item = (apiVersion, kind, name, namespace?, { members, ...rest } = {}) => ({
  ...fromStoredItem({ address: { apiVersion, kind, name, namespace }, mode: 'Apply', ...rest }),
  members,
});
const namespaceItem = (name, rest = {}) =>
  item('v1', 'Namespace', name, undefined, { provides: identity(namespaceAddress(name)), ...rest });
const claimOf = (items, rest = {}) => ({
  type: 'Custom::Kubernetes',
  state: 'applied',
  items,
  needs: needsOfAll(items),
  ...rest,
});

/** As the API server reads the two kinds of term. */
function passes(terms, claim) {
  const labels = sieveLabelsOf(claim);
  return terms.every((term) => {
    const [, label, values] = /^(\S+) notin \((.+)\)$/.exec(term) ?? [];
    return label ? !values.split(',').includes(labels[label]) : !(term.slice(1) in labels);
  });
}

const [name, namespace] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y', 'z')];
const plain = fc.oneof(
  fc.tuple(name, namespace, fc.constantFrom('Apply', 'Patch', 'Read')).map(([name, namespace, mode]) => {
    return item('v1', 'ConfigMap', name, namespace, { mode });
  }),
  fc.tuple(name, namespace).map((where) => item('example.com/v1', 'Widget', ...where)),
  name.map((name) => item('rbac.authorization.k8s.io/v1', 'ClusterRole', name)),
  namespace.map((name) => namespaceItem(name)),
  fc
    .tuple(namespace, fc.constantFrom('created', 'system'))
    .map(([name, origin]) => namespaceItem(name, { role: 'implied', origin })),
  fc.constant(
    item('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'w', undefined, { provides: 'example.com/Widget' }),
  ),
);
const release = fc
  .tuple(name, namespace, fc.array(plain, { maxLength: 2 }))
  .map(([name, namespace, members]) => item('helm/v1', 'Helm release', name, namespace, { members }))
  .filter(({ members }) => !members.some(({ wanted }) => wanted.role));
const claims = fc.array(fc.oneof(plain, release), { minLength: 1, maxLength: 3 }).map((items) => claimOf(items));

test('no claim is ruled out whose fingerprints an event would have matched', () => {
  const seen = { listing: 0, needing: 0 };
  fc.assert(
    fc.property(claims, claims, (ours, theirs) => {
      const prints = printsOf(theirs);
      if (mentions([...namesOf(ours.items), ...ours.needs])(listedPrints(prints))) {
        seen.listing++;
        expect([passes(sharing(ours), theirs), passes(sharingOrNeeding(ours), theirs)]).toEqual([true, true]);
      }
      if (mentions(ours.items.flatMap(({ wanted }) => wanted.provides ?? []))(prints.needPrints)) {
        seen.needing++;
        expect(passes(sharingOrNeeding(ours), theirs)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(Math.min(seen.listing, seen.needing)).toBeGreaterThan(100);
});

const ours = claimOf([item('apps/v1', 'Deployment', 'web', 'shop'), item('v1', 'Service', 'web', 'shop')]);
const tenant = (n) => [
  namespaceItem(`tenant-${n}`),
  item('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', `tenant-${n}`),
  ...Array.from({ length: 30 }, (_, m) => item('v1', 'ConfigMap', `c${m}`, `tenant-${n}`)),
];

test('nearly all claims of tenants elsewhere are ruled out', () => {
  const terms = sharing(ours);
  const passed = Array.from({ length: 500 }, (_, n) => claimOf(tenant(n))).filter((one) => passes(terms, one));
  expect(passed.length).toBeLessThan(4);
});

test.each([
  [{}, false],
  [{ state: 'applying' }, true],
  [{ state: 'releasing' }, true],
  [{ state: 'lingering' }, true],
  [{ type: 'Custom::HelmRelease' }, true],
])('an unrelated claim with %j is seen: %s', (head, isSeen) => {
  const theirs = claimOf(tenant(1), head);
  expect([passes(sharing(ours), theirs), passes(changing(), theirs)]).toEqual([isSeen, isSeen]);
});

test('the labels are those that earlier events have stored', () => {
  expect(Object.values(sieveLabelsOf(ours)).join()).toMatchInlineSnapshot(`"8,1,2,2,4,16,16,2"`);
});
