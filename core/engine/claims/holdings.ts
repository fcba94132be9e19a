import { groupBy } from '../../basics/group-by';
import { holdsData } from '../../objects/data';
import { identity } from '../../objects/identity';
import { isMarked, isStamped, isWrittenBy } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isLive, newestFirst } from './claim';
import { isWhole, type Item, withMembers } from './item';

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
  if (!isWhole(item) || item.ownership.origin === undefined) return false;
  if (item.ownership.uid === live.metadata.uid) return true;
  const isKnownAnew = item.ownership.uid === undefined || isStamped(live);
  if (!item.wanted.memberOf) return isKnownAnew && isMarked(live, claim.stackId);
  // Helm itself creates members anew, as in a rollback. Data under a new UID has been restored by someone else.
  return isWrittenBy(item.wanted.memberOf, live) && (isKnownAnew || !holdsData(live));
}

/** The live claims that want an object in some way. */
export function wanting(item: Item, holdings: readonly Holding[]): Holding[] {
  // CreateNamespace holds only a namespace that its stack created, and would not go on retaining it.
  const counts = ({ wanted: { role }, ownership }: Item): boolean =>
    role !== 'leaving' && (role !== 'implied' || (ownership.origin === 'created' && !item.wanted.retain));
  return holdings.filter((one) => isLive(one.claim) && counts(one.item));
}

/** The live claims that want the whole object. Another stack's counts only if it has this very object, and not merely its name. */
export function heirsAmong(
  holdings: readonly Holding[],
  item: Item,
  stackId: string | undefined,
  live?: KubeObject,
): Holding[] {
  return wanting(item, holdings).filter(
    (one) => isWhole(one.item) && (one.claim.stackId === stackId || (live && isRecorded(one, live))),
  );
}
