import { Failure } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { displayName, identity } from '../../objects/identity';
import { type Claim, isWhole } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { decideOwnership, type OwnershipFacts } from '../rules/ownership';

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

/** Records the item's origin and UID, if the object is ours to write. Otherwise says whose it is. */
export function establish(facts: OwnershipFacts): string | undefined {
  const { item, live } = facts;
  const { origin, why } = decideOwnership(facts);
  if (!origin) return `${displayName(item.address)} (${why})`;
  Object.assign(item, { origin, uid: live?.metadata.deletionTimestamp ? undefined : live?.metadata.uid });
  return undefined;
}

/** Establishes every item, and refuses all the objects that are someone else's in one message. */
export function establishAll(claim: Claim, live: LiveObjects, others: readonly Claim[], adopt: boolean): void {
  const { stackId } = claim;
  const holdingsOf = holdingsIn(others);
  const conflicts: string[] = [];
  for (const item of claim.items.filter((item) => isWhole(item) && item.role !== 'kept' && !item.writtenAt)) {
    const holdings = holdingsOf(item);
    const earlier = holdings.filter((held) => held.claim.stackId === stackId && isWhole(held.item));
    const done = earlier.find((held) => held.item.mode === 'CreateOnly' && held.item.ready)?.item;
    if (item.mode === 'CreateOnly' && done) {
      Object.assign(item, { origin: done.origin, uid: done.uid, writtenAt: done.writtenAt, ready: true });
      continue;
    }
    const conflict = establish({ item, live: live.get(identity(item.address)), holdings, stackId, adopt });
    if (conflict && claim.rollback && earlier.length > 0) {
      // Refusing would leave the stack stuck, so the rollback passes the object by.
      Object.assign(item, { origin: undefined, uid: undefined, writtenAt: Date.now(), ready: true });
    } else if (conflict) conflicts.push(conflict);
  }
  if (conflicts.length > 0) throw new NotOurs(conflicts);
}
