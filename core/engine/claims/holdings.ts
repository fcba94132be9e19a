import { groupBy } from '../../basics/group-by';
import { holdsData } from '../../objects/data';
import { identity } from '../../objects/identity';
import { isMarked, isStamped, isWrittenBy } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isWhole, type Item, newestFirst, withMembers } from './claim';

/** One claim's record of an object. */
export interface Holding {
  readonly claim: Claim;
  readonly item: Item;
}

/** Finds the claims that list an object, newest first. */
export function holdingsIn(claims: readonly Claim[]): (item: Pick<Item, 'address'>) => Holding[] {
  const all = [...claims]
    .sort(newestFirst)
    .flatMap((claim) => withMembers(claim.items).map((item) => ({ claim, item })));
  const byIdentity = groupBy(all, ({ item }) => identity(item.address));
  return (item) => byIdentity.get(identity(item.address)) ?? [];
}

/** Whether a claim's record is about this very object, and not another that has the same name. */
export function isRecorded({ claim, item }: Holding, live: KubeObject): boolean {
  if (!isWhole(item) || item.origin === undefined) return false;
  if (item.uid === live.metadata.uid) return true;
  const isKnownAnew = item.uid === undefined || isStamped(live);
  if (!item.memberOf) return isKnownAnew && isMarked(live, claim.stackId);
  // Helm itself creates members anew, as in a rollback. Data under a new UID has been restored by someone else.
  return isWrittenBy(item.memberOf, live) && (isKnownAnew || !holdsData(live));
}
