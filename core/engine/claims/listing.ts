import { hash } from 'node:crypto';
import { groupBy } from '../../basics/group-by';
import { identity } from '../../objects/identity';
import { type Claim, type Head, isLive, newestFirst } from './claim';
import { type Item, withMembers } from './item';

/**
 * A claim as a list shows it. Fingerprints of its objects tell which claims are worth reading, so that an event
 * makes the same number of requests however many claims there are.
 */
export interface Listed extends Head, Prints {
  format: number;
  /** The fingerprints cover the members of the claim's release. */
  listsMembers?: boolean;
  revision: string;
  chunks: number;
}

export interface Prints {
  objectPrints: string;
  needPrints: string;
  /** The namespace of CreateNamespace, if the stack created it. */
  impliedPrint?: string;
}

const PRINT_LENGTH = 8;

function fingerprint(name: string): string {
  return hash('sha256', name, 'base64url').slice(0, PRINT_LENGTH);
}

function fingerprints(names: readonly string[]): string {
  return names.map(fingerprint).join('');
}

/** The names under which other claims can find these items. */
export function namesOf(items: readonly Item[]): string[] {
  const names = withMembers(items)
    .filter(({ wanted }) => wanted.mode !== 'Read')
    .flatMap((item) => [identity(item.address), item.wanted.provides]);
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** Those that a claim's fingerprints cover. */
export function listedNamesOf(items: readonly Item[]): string[] {
  return namesOf(
    items.filter(({ wanted: { role }, ownership: { origin } }) => role !== 'implied' || origin === 'created'),
  );
}

export function printsOf({ items, needs }: Claim): Prints {
  const implied = items.filter(
    ({ wanted: { role }, ownership: { origin } }) => role === 'implied' && origin === 'created',
  );
  return {
    objectPrints: fingerprints(namesOf(items.filter(({ wanted }) => wanted.role !== 'implied'))),
    needPrints: fingerprints(needs),
    impliedPrint: fingerprints(namesOf(implied)) || undefined,
  };
}

/** Of all that a claim lists. */
export function listedPrints({ objectPrints, impliedPrint = '' }: Prints): string {
  return objectPrints + impliedPrint;
}

function split(prints: string): string[] {
  return Array.from({ length: prints.length / PRINT_LENGTH }, (_, n) =>
    prints.slice(n * PRINT_LENGTH, (n + 1) * PRINT_LENGTH),
  );
}

/** A test of whether a claim's fingerprints include any of these names. */
export function mentions(names: readonly string[]): (prints: string) => boolean {
  let wanted: Set<string> | undefined;
  return (prints) => split(prints).some((print) => (wanted ??= new Set(names.map(fingerprint))).has(print));
}

/** The reverse, for many names: a test of whether a name is among these claims' fingerprints. */
export function among(prints: readonly string[]): (name: string) => boolean {
  const known = new Set(prints.flatMap(split));
  return (name) => known.has(fingerprint(name));
}

/**
 * The claims that list any of these names. Every resource of a stack may list the namespace of CreateNamespace, and
 * they all say the same of it, so the newest stands for the others.
 */
export function overlapping(listing: readonly Listed[], names: readonly string[]): Listed[] {
  const overlaps = mentions(names);
  const sharers = listing.filter(({ impliedPrint = '' }) => overlaps(impliedPrint)).sort(newestFirst);
  const alike = groupBy(sharers, (head) => `${head.stackId} ${head.impliedPrint} ${isLive(head)}`);
  const newest = [...alike.values()].map(([first]) => first as Listed);
  return [...new Set([...listing.filter(({ objectPrints }) => overlaps(objectPrints)), ...newest])];
}

/** What a list shows of a claim's body. */
export function listingOf(claim: Claim): Prints & Pick<Listed, 'listsMembers'> {
  return { listsMembers: claim.items.some(({ members }) => members) || undefined, ...printsOf(claim) };
}
