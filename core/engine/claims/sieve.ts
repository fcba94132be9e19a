import { hash } from 'node:crypto';
import { KUBERNETES_RESOURCE_TYPE } from '../../contract/kubernetes';
import { NAMESPACE } from '../../objects/identity';
import { type Claim, needsOfAll } from './claim';
import { listedNamesOf, namesOf } from './listing';

// A label selector has no "or", so it cannot ask for the claims that list any of some names. It can rule out those
// that list none: each label holds the buckets that a claim's names fall into under one hash function, and a claim
// whose buckets are all different from ours shares no name with us. `notin` passes a claim that lacks the label.
// All of this is stored in users' clusters: other hashes need other labels.
const HASHES = 8;
const BUCKETS = 6;
const BY_PLACE = 'cfn-kubernetes/p';
const BY_NAME = 'cfn-kubernetes/n';
const EVERY_SET = Array.from({ length: 2 ** BUCKETS }, (_, set) => set);

type Interest = Pick<Claim, 'items' | 'needs'>;

/** A claim that is changing has none, and so every event sees it. Nor has that of a release with unknown members. */
export function sieveLabelsOf({ state, type, items, needs }: Claim): Record<string, string> {
  if (state !== 'applied' || (type !== KUBERNETES_RESOURCE_TYPE && !items.some(({ members }) => members))) return {};
  const names = listedNamesOf(items);
  const places = [...names, ...needs.filter(isNamespace)].map(placeOf);
  const sets = [...bucketsOf(BY_PLACE, places), ...bucketsOf(BY_NAME, names)];
  return Object.fromEntries(sets.map(([label, set]) => [label, String(set)]));
}

/** Passes the claims in any state but `applied`. */
export function changing(): string[] {
  return [`!${BY_NAME}0`];
}

/** Passes the claims that list any of these items or what they need, and a few others. */
export function sharing(interest: Interest): string[] {
  const names = namesIn(interest);
  return [...selector(BY_PLACE, names.map(placeOf)), ...selector(BY_NAME, names)];
}

/** Passes also the claims that need these items. What needs a CRD may be anywhere. */
export function sharingOrNeeding(interest: Interest): string[] {
  if (interest.items.some(({ provides }) => provides && !isNamespace(provides))) return [];
  return selector(BY_PLACE, namesIn(interest).map(placeOf));
}

function namesIn({ items, needs }: Interest): string[] {
  return [...namesOf(items), ...needsOfAll(items), ...needs];
}

function isNamespace(name: string): boolean {
  return name.startsWith(`${NAMESPACE}/`);
}

/** The namespace that an object is in, or that it is. Anything else is a place of its own. */
function placeOf(name: string): string {
  return name.split('/')[isNamespace(name) ? 3 : 2] || name;
}

/** For each hash function, its label and a set of buckets, as bits. */
function bucketsOf(prefix: string, texts: readonly string[]): [label: string, set: number][] {
  const hashes = [...new Set(texts)].map((text) => hash('sha256', text, 'buffer'));
  return Array.from({ length: HASHES }, (_, n) => [
    prefix + n,
    hashes.reduce((set, bytes) => set | (1 << (bytes.readUInt8(n) % BUCKETS)), 0),
  ]);
}

function selector(prefix: string, texts: readonly string[]): string[] {
  return bucketsOf(prefix, texts).map(
    ([label, ours]) => `${label} notin (${EVERY_SET.filter((theirs) => (theirs & ours) === 0).join()})`,
  );
}
