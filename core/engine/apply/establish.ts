import { Failure } from '../../contract/failure';
import type { Claim, Item } from '../claims/claim';
import { decideOwnership, type Ownership, type OwnershipFacts } from '../rules/ownership';
import type { Session } from '../session/session';

export class NotOurs extends Failure {
  constructor(
    conflicts: readonly string[],
    remedy = 'Set Adopt to true to take over what exists, or choose other names.',
  ) {
    // With many, the remedy goes first, because a long reason is cut.
    super(
      conflicts.length === 1
        ? `${conflicts[0]} exists already and is not this stack's. ${remedy}`
        : `${conflicts.length} objects exist already and are not this stack's. ${remedy} They are: ${conflicts.join(', ')}.`,
    );
  }
}

/** Gives the item its origin and UID, if the object is ours to write. */
export function establish(claim: Claim, facts: Omit<OwnershipFacts, 'stackId'>): Ownership {
  const { item, live, adopt } = facts;
  const ownership = decideOwnership({ ...facts, stackId: claim.stackId });
  const { origin, record } = ownership;
  if (!origin) return ownership;
  // Going back from Own must not leave the object owned.
  const inherited =
    claim.rollback && adopt !== 'Own' && record?.claim.requestId === record?.item.takenBy
      ? undefined
      : record?.item.takenBy;
  item.takenBy = origin === 'adopted' ? (inherited ?? (adopt === 'Own' ? claim.requestId : undefined)) : undefined;
  item.origin = origin;
  item.wasMember = (origin === 'created' && !item.memberOf && (item.wasMember || !!record?.item.memberOf)) || undefined;
  item.uid = live?.metadata.deletionTimestamp ? undefined : live?.metadata.uid;
  return ownership;
}

/** Refusing would leave the stack stuck, so an undo leaves an object alone that has become someone else's. */
export function passBy(session: Session, item: Item, why: string): void {
  Object.assign(item, { origin: undefined, uid: undefined, writtenAt: Date.now(), ready: true });
  session.leave(item.address, `it is no longer the stack's (${why})`);
}
