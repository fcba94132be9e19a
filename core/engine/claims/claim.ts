import { digest } from '../../basics/digest';
import type { Path } from '../../basics/tree';
import type { ConstructNote, SecretReference } from '../../contract/common';
import type { Address } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Item, needsOfAll, notOwned, withoutOriginal } from './item';
import { keyOf } from './physical-id';
import type { Owner } from './request';

/** The part of a claim that a list of all claims returns. */
export interface Head extends Owner {
  readonly key: string;
  readonly physicalId: string;
  readonly type: string;
  /** `lingering` has let go of everything but Namespaces and CRDs that other claims still need. */
  readonly state: 'applying' | 'applied' | 'releasing' | 'lingering';
  readonly requestId: string;
  readonly order: string;
  readonly startedAt: number;
  /** Of the resource's properties. */
  readonly digest: string;
  /** No Update has touched the claim. */
  readonly fromCreate?: boolean;
  /** The key that the stack held when this request came, if that was another. */
  readonly replaces?: string;
  /** With Reconcile: the ServiceToken of the function whose schedule repairs the claim's objects. */
  readonly reconcile?: string;
}

/** A resource's record of the objects that it wants, and of whose they are. Only `ledger.ts` changes or saves one. */
export interface Claim extends Head {
  readonly items: readonly Item[];
  /** The Namespaces and CRDs that its objects live in. */
  readonly needs: readonly string[];
  readonly outputs: Readonly<Record<string, Output>>;
  readonly secrets: Readonly<Record<string, SecretReference>>;
  readonly construct?: ConstructNote;
  readonly fallback?: Fallback;
  readonly direction: Direction;
}

/** Which way a request goes. */
export interface Direction {
  readonly way: 'forward' | 'undo';
  /** If not, the request destroys nothing that a forward one would not, and gives way where only an undo could. */
  readonly sure: boolean;
  /** The stack asks again for what the resource has, as when only `ServiceTimeout` changes. */
  readonly asksNothingNew?: boolean;
}

export interface Output {
  readonly address: Address;
  readonly jsonPath: string;
  readonly value?: string;
  /** In an undo: the value before the update, for when the object does not show one in time. */
  readonly earlier?: string;
}

/** What a rollback needs of the last revision that succeeded under the claim's key. */
export interface Fallback {
  readonly digest: string;
  /** Of the revisions before that one. With rollback off, a stack may go back several at once. */
  readonly earlier?: readonly string[];
  /** The last good revision's downloads, where the claim's own items do not hold them. */
  readonly sources: StoredSources;
  /** The last good revision's outputs. */
  readonly outputs?: Readonly<Record<string, string>>;
  /** What has left under `Prune: Immediate`. An adopted or retained object is still there, to be taken back. */
  readonly pruned?: readonly Item[];
  /** Until an update in place has succeeded: the claim that was overwritten, and the key to move to if it is needed. */
  readonly overwritten?: { readonly claim: Claim; readonly nextKey: string };
}

/** One object of an entry, with its parameters filled in. */
export interface Content {
  readonly content: KubeObject;
  readonly parameters?: Path[];
}

/** Downloads that claims already hold, by key. */
export type StoredSources = ReadonlyMap<string, readonly Content[]>;

export const FORWARD: Direction = { way: 'forward', sure: true };
export const UNDO: Direction = { way: 'undo', sure: true };

export function isUndo({ way }: Direction): boolean {
  return way === 'undo';
}

export function isSureUndo({ way, sure }: Direction): boolean {
  return way === 'undo' && sure;
}

/** Whether the request takes back what an update wrote, as opposed to writing all that its properties ask for. */
export function isInverse({ way, sure, asksNothingNew }: Direction): boolean {
  return way === 'undo' && (sure || !asksNothingNew);
}

/** Whether the request's Jobs have had their run. */
export function startsNoJob(direction: Direction): boolean {
  return isUndo(direction) || !!direction.asksNothingNew;
}

export function mayBeUndo({ way, sure }: Direction): boolean {
  return way === 'undo' || !sure;
}

export function isLive({ state }: Head): boolean {
  return state === 'applying' || state === 'applied';
}

export function newestFirst(a: Head, b: Head): number {
  return Number(a.order < b.order) - Number(a.order > b.order);
}

export function valuesIn(outputs: Claim['outputs']): Record<string, string> {
  return Object.fromEntries(
    Object.entries(outputs).flatMap(([name, { value }]) => (value === undefined ? [] : [[name, value]])),
  );
}

/** The claim without what only its own request needed. */
export function settled(claim: Claim): Claim {
  return { ...claim, fallback: claim.fallback && { ...claim.fallback, overwritten: undefined } };
}

/** The key under which a request sets aside the objects that it removes without a new physical id. */
export function prunedKeyOf({ stackId, logicalId, requestId }: Owner & Pick<Head, 'requestId'>): string {
  return digest([keyOf({ stackId, logicalId, id: requestId }), 'pruned']);
}

/** A claim that wants nothing, for the items that leave `claim` without a Delete. It dates from `base`. */
export function setAside(base: Claim, claim: Claim, leaving: readonly Item[]): Claim {
  const owned = mayBeUndo(claim.direction) ? leaving.map((item) => notOwned(item)) : leaving;
  const items = isSureUndo(claim.direction) ? owned : owned.map(withoutOriginal);
  return { ...base, key: prunedKeyOf(claim), state: 'releasing', items, needs: needsOfAll(items), fallback: undefined };
}
