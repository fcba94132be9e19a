import { groupBy } from '../../objects/group-by';
import { identity } from '../../objects/identity';
import { isMarked, isStamped } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isWhole, type Item, newestFirst } from './claim';

/** One claim's record of an object. */
export interface Holding {
  readonly claim: Claim;
  readonly item: Item;
}

/** Finds the claims that list an object, newest first. */
export function holdingsIn(claims: readonly Claim[]): (item: Item) => Holding[] {
  const all = [...claims].sort(newestFirst).flatMap((claim) => claim.items.map((item) => ({ claim, item })));
  const byIdentity = groupBy(all, ({ item }) => identity(item.address));
  return (item) => byIdentity.get(identity(item.address)) ?? [];
}

/** Whether a claim's record is about this very object, and not another that has the same name. */
export function isRecorded({ claim, item }: Holding, live: KubeObject): boolean {
  if (!isWhole(item) || item.origin === undefined) return false;
  if (item.uid === live.metadata.uid) return true;
  return isMarked(live, claim.stackId) && (item.uid === undefined || isStamped(live));
}
