import { hash } from 'node:crypto';
import { KUBERNETES_RESOURCE_TYPE } from '../../contract/kubernetes';
import { NAMESPACE } from '../../objects/identity';
import type { Claim } from './claim';
import { needsOfAll } from './item';
import { listedNamesOf, namesOf } from './listing';

// The sieve spares an event the claims of other namespaces. A label selector has no "or", so it cannot ask for the
// claims in any of some places. It can rule out those in none: each label holds the buckets that a claim's places fall
// into under one hash function, and a claim whose buckets are all different from ours shares no place with us.
// `notin` passes a claim that lacks the label. The labels are stored in users' clusters: other hashes need other labels.
const HASHES = 8;
const BUCKETS = 6;
const LABEL_PREFIX = 'cfn-kubernetes/p';
const EVERY_SET = Array.from({ length: 2 ** BUCKETS }, (_, set) => set);

type Interest = Pick<Claim, 'items' | 'needs'>;

/** A claim that is changing has no labels, so every event sees it. Nor has that of a release with unknown members. */
export function sieveLabelsOf({ state, type, items, needs }: Claim): Record<string, string> {
  if (state !== 'applied' || (type !== KUBERNETES_RESOURCE_TYPE && !items.some(({ members }) => members))) return {};
  const sets = bucketsOf([...listedNamesOf(items), ...needs.filter(isNamespace)]);
  return Object.fromEntries(sets.map(([label, set]) => [label, String(set)]));
}

/** Passes the claims in any state but `applied`. */
export function changing(): string[] {
  return [`!${LABEL_PREFIX}0`];
}

/** Passes the claims that have objects where these items are, or that list what the items need. */
export function sharing({ items, needs }: Interest): string[] {
  return bucketsOf([...namesOf(items), ...needsOfAll(items), ...needs]).map(
    ([label, ours]) => `${label} notin (${EVERY_SET.filter((theirs) => (theirs & ours) === 0).join()})`,
  );
}

/** Passes also the claims that need these items. What needs a CRD may be anywhere. */
export function sharingOrNeeding(interest: Interest): string[] {
  return interest.items.some(({ wanted }) => wanted.provides && !isNamespace(wanted.provides)) ? [] : sharing(interest);
}

function isNamespace(name: string): boolean {
  return name.startsWith(`${NAMESPACE}/`);
}

/** The namespace that an object is in, or that it is. Anything else is a place of its own. */
function placeOf(name: string): string {
  return name.split('/')[isNamespace(name) ? 3 : 2] || name;
}

/** For each hash function, its label and the set of buckets that these names' places fall into, as bits. */
function bucketsOf(names: readonly string[]): [label: string, set: number][] {
  const hashes = [...new Set(names.map(placeOf))].map((place) => hash('sha256', place, 'buffer'));
  return Array.from({ length: HASHES }, (_, n) => [
    LABEL_PREFIX + n,
    hashes.reduce((set, bytes) => set | (1 << (bytes.readUInt8(n) % BUCKETS)), 0),
  ]);
}
