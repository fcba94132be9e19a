import { OutOfTime } from '../../net/deadline';
import { backoffMs } from '../../net/retry';
import { type Claim, isLive } from '../claims/claim';
import { withMembers } from '../claims/item';
import { type Listed, listedPrints, mentions, namesOf } from '../claims/listing';
import { describeOwner, type Owner, sameOwner } from '../claims/request';
import { changing } from '../claims/sieve';
import type { Session } from '../session/session';
import { Lock } from './lock';

/** Whether another resource lists one of the claim's objects, or a Namespace or CRD that they live in. */
export function overlapsOthers(claim: Pick<Claim, 'items' | 'needs'> & Owner, listing: readonly Listed[]): boolean {
  const overlaps = mentions([...namesOf(claim.items), ...claim.needs]);
  return listing.some((head) => !sameOwner(head, claim) && overlaps(listedPrints(head)));
}

/**
 * A deletion that began before the claim was written has not seen it, and may yet delete what it takes over, or the
 * Namespace or CRD that its objects go into. Call this once the claim is saved.
 */
export async function awaitDeletesInFlight(session: Session, claim: Claim): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const releasing = await deleteInFlight(session, claim);
    if (!releasing) return;
    if (!(await session.deadline.sleep(backoffMs(attempt)))) {
      throw new OutOfTime(`The deletion of ${describeOwner(releasing)} concerns the same objects, and still runs.`, {
        remedy: 'Try again once it has ended.',
      });
    }
  }
}

async function deleteInFlight(session: Session, claim: Claim): Promise<Listed | undefined> {
  const items = withMembers(claim.items).map((item) => ({ ...item, members: undefined }));
  const listsObject = mentions(namesOf(items.filter(({ wanted }) => !wanted.provides)));
  const hasHome = mentions([...claim.needs, ...items.flatMap(({ wanted }) => wanted.provides ?? [])]);
  // Namespaces and CRDs are deleted only from a lingering claim: the one that lists them, or the last that needed them.
  const endangers = (head: Listed): boolean =>
    head.state === 'lingering' ? hasHome(listedPrints(head) + head.needPrints) : listsObject(head.objectPrints);

  const listing = await session.claims.list(changing());
  // A request that is still applying deletes nothing until later, and then sees us. It may be waiting for us, too.
  const applying = listing.filter(({ state }) => state === 'applying').map(({ requestId }) => requestId);
  for (const head of listing) {
    if (isLive(head) || sameOwner(head, claim) || !endangers(head)) continue;
    if (await Lock.isTaken(session, head, applying)) return head;
  }
  return undefined;
}
