import { Failure } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { groupBy } from '../../objects/group-by';
import { displayName, identity } from '../../objects/identity';
import { isMarked, isRetained, isStamped, STACK_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import { type Claim, isLive, isWhole, type Item, newestFirst } from '../claims/claim';
import { describeOwner, stackName } from '../request';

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

export interface Standing {
  readonly stackId: string;
  readonly adopt: boolean;
}

/** Sets the item's origin and UID. Returns false, changing nothing, if the object is not ours to write. */
export function establish(
  item: Item,
  live: KubeObject | undefined,
  holdings: readonly Holding[],
  as: Standing,
): boolean {
  if (!live || live.metadata.deletionTimestamp) {
    Object.assign(item, { origin: isSystemObject(item.address) ? 'system' : 'created', uid: undefined });
    return true;
  }
  const recorded = holdings.filter((holding) => isRecorded(holding, live));
  const ours = recorded.filter(({ claim }) => claim.stackId === as.stackId);
  // A namespace that CreateNamespace merely found is no more ours than before.
  let origin = ours.find(({ item }) => item.role !== 'implied' || item.origin === 'created')?.item.origin;
  const heldElsewhere = recorded.some(({ claim, item }) => isLive(claim) && item.role !== 'implied');
  if (item.role === 'implied' || (isSystemObject(item.address) && !heldElsewhere)) origin ??= 'system';
  if (as.adopt) origin ??= isSystemObject(item.address) ? 'system' : 'adopted';
  if (origin) Object.assign(item, { origin, uid: live.metadata.uid });
  return origin !== undefined;
}

/** Establishes every item, and refuses all the objects that are someone else's in one message. */
export function establishAll(claim: Claim, live: LiveObjects, others: readonly Claim[], adopt: boolean): void {
  const holdingsOf = holdingsIn(others);
  const conflicts: string[] = [];
  for (const item of claim.items.filter((item) => isWhole(item) && item.role !== 'kept' && !item.writtenAt)) {
    const object = live.get(identity(item.address));
    const holdings = holdingsOf(item);
    const earlier = holdings.filter((held) => held.claim.stackId === claim.stackId && isWhole(held.item));
    const done = earlier.find((held) => held.item.mode === 'CreateOnly' && held.item.ready)?.item;
    if (item.mode === 'CreateOnly' && done) {
      Object.assign(item, { origin: done.origin, uid: done.uid, writtenAt: done.writtenAt, ready: true });
    } else if (establish(item, object, holdings, { stackId: claim.stackId, adopt })) {
      continue;
    } else if (claim.rollback && earlier.length > 0) {
      // Refusing would leave the stack stuck, so the rollback passes the object by.
      Object.assign(item, { origin: undefined, uid: undefined, writtenAt: Date.now(), ready: true });
    } else {
      conflicts.push(describeConflict(item, object as KubeObject, holdings, claim.stackId));
    }
  }
  if (conflicts.length > 0) throw new NotOurs(conflicts);
}

export class NotOurs extends Failure {
  constructor(conflicts: readonly string[]) {
    const remedy = 'Set Adopt to true to take over what exists, or choose other names.';
    // With many, the remedy goes first, because a long reason is cut.
    super(
      conflicts.length === 1
        ? `${conflicts[0]} exists already and is not this stack's. ${remedy}`
        : `${conflicts.length} objects exist already and are not this stack's. ${remedy} They are: ${conflicts.join(', ')}.`,
    );
  }
}

export function describeConflict(item: Item, live: KubeObject, holdings: readonly Holding[], stackId: string): string {
  return `${displayName(item.address)} (${ownerOf(live, holdings, stackId)})`;
}

function ownerOf(live: KubeObject, holdings: readonly Holding[], stackId: string): string {
  const holder = holdings.find((holding) => isRecorded(holding, live));
  if (holder) return `held by ${describeOwner(holder.claim)}`;
  const { annotations = {}, ownerReferences = [], managedFields = [] } = live.metadata;
  if (isRetained(live)) return 'retained when it left a stack';
  const release = annotations['meta.helm.sh/release-name'];
  if (release) return `held by Helm release ${release}`;
  if (ownerReferences[0]) return `held by ${ownerReferences[0].kind} ${ownerReferences[0].name}`;
  const managers = [...new Set(managedFields.filter((entry) => !entry.subresource).map((entry) => entry.manager))];
  const writer = managers.length > 0 ? `written by ${managers.join(' and ')}` : 'owner unknown';
  if (holdings.some(({ claim, item }) => claim.stackId === stackId && item.uid)) {
    return `recreated outside the stack, ${writer}`;
  }
  const mark = annotations[STACK_ANNOTATION];
  return mark ? `${writer}, with the mark of stack ${stackName(mark)}` : writer;
}
