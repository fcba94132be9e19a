import type { Adoption } from '../../contract/common';
import type { LiveObjects } from '../../kube/objects';
import { displayName, identity } from '../../objects/identity';
import { isMarked } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isWhole, type Item, needsOfAll } from '../claims/claim';
import { type Holding, holdingsIn } from '../claims/holdings';
import { formatPhysicalId } from '../claims/physical-id';
import { sharing } from '../claims/sieve';
import { isEntangled } from '../locks/in-flight';
import { directionOf, mayBeUndo } from '../rules/direction';
import type { OwnershipFacts } from '../rules/ownership';
import { producerOf } from '../rules/references';
import { prunedBefore } from '../rules/succession';
import { claimsListing } from '../session/lookup';
import type { Session } from '../session/session';
import { inheritedValues } from '../write/patch';
import { establish, NotOurs, passBy } from './establish';
import type { Prepared } from './prepare';

export interface Checked {
  readonly live: LiveObjects;
  /** Another resource lists some of the objects, or what they live in. */
  readonly entangled: boolean;
}

/** Finds out whose each object is, and refuses all those of others in one message. Writes nothing. */
export async function check(session: Session, { claim, earlier, lostId }: Prepared, adopt: Adoption): Promise<Checked> {
  const unwritten = claim.items.filter((item) => isWhole(item) && item.role !== 'kept' && !item.writtenAt);
  // Listed first, so that the objects of a claim that has gone are seen to be gone too.
  let listing = await session.claims.list(sharing(claim));
  const live = await session.readMany(
    unwritten.map(({ address }) => address),
    'metadata',
  );
  const pruned = mayBeUndo(directionOf(claim)) ? prunedBefore(earlier) : [];
  let others: Claim[] = [];
  const refusalsUnder = async (standing: Pick<OwnershipFacts, 'adopt' | 'hasLostClaim'>): Promise<[Item, string][]> => {
    const unread = listing.filter(({ key }) => !earlier.some((one) => one.key === key));
    others = [...earlier, ...(await claimsListing(session, unread, claim, claim.items, live))];
    const holdingsOf = holdingsIn([...others, ...pruned]);
    return unwritten.flatMap((item): [Item, string][] => {
      const holdings = holdingsOf(item);
      if (hasRunOnce(claim, item, holdings)) return [];
      const { origin, why } = establish(claim, { item, live: live.get(identity(item.address)), holdings, ...standing });
      return origin ? [] : [[item, why]];
    });
  };

  let refusals = await refusalsUnder({ adopt: false });
  if (refusals.length > 0 || adopt === 'Own') {
    // Another resource of the stack may have claimed and created the object since the claims were listed.
    listing = await session.claims.list(sharing(claim));
    refusals = await refusalsUnder({ adopt, hasLostClaim: !!lostId });
  }
  if (refusals.length > 0 && !claim.rollback) {
    throw new NotOurs(refusals.map(([{ address }, why]) => `${displayName(address)} (${why})`));
  }
  for (const [item, why] of refusals) passBy(session, item, why);
  const isOursByMark = (object?: KubeObject): boolean => !!object && isMarked(object, claim.stackId);
  if (
    lostId &&
    unwritten.some(({ origin, address }) => origin === 'adopted' && isOursByMark(live.get(identity(address))))
  ) {
    // A new id would be rolled back by a Delete, which has no earlier claim to restore from.
    Object.assign(claim, { key: lostId.key, physicalId: formatPhysicalId(lostId), replaces: undefined });
    session.notify("The resource's claim was lost, so the objects that it found now count as adopted, and outlive it.");
  }
  inheritMemories(claim, live, others);
  inheritMembers(claim, others);
  return { live, entangled: isEntangled(claim, listing) };
}

/** Takes over the record of a `CreateOnly` object that has done its work, whether or not it is still there. */
function hasRunOnce({ stackId }: Claim, item: Item, holdings: readonly Holding[]): boolean {
  const done = holdings.find(
    (held) => held.claim.stackId === stackId && held.item.mode === 'CreateOnly' && held.item.ready,
  );
  if (item.mode !== 'CreateOnly' || !done) return false;
  const { origin, uid, takenBy, writtenAt } = done.item;
  Object.assign(item, { origin, uid, takenBy, writtenAt, ready: true });
  return true;
}

/** Until a release has been rendered, it has the members that it had. */
function inheritMembers(claim: Claim, others: readonly Claim[]): void {
  const holdingsOf = holdingsIn(others.filter(({ stackId }) => stackId === claim.stackId));
  for (const item of claim.items.filter(({ members }) => members?.length === 0)) {
    const oldestFirst = holdingsOf(item)
      .reverse()
      .flatMap((holding) => holding.item.members ?? []);
    const fresh = oldestFirst.map((member) => ({ ...member, writtenAt: undefined, ready: undefined }));
    item.members = [...new Map(fresh.map((member) => [identity(member.address), member])).values()];
  }
  claim.needs = needsOfAll(claim.items);
}

/** What the cluster can no longer tell: the values that a patch replaced, and the outputs of what ran once. */
function inheritMemories(claim: Claim, live: LiveObjects, others: readonly Claim[]): void {
  const holdingsOf = holdingsIn(others);
  for (const item of claim.items.filter(({ mode }) => mode === 'Patch')) {
    item.before = inheritedValues(holdingsOf(item).map((holding) => holding.item));
  }
  const gone = claim.items.filter(
    (item) => item.mode === 'CreateOnly' && item.ready && !live.has(identity(item.address)),
  );
  for (const output of Object.values(claim.outputs)) {
    const producer = producerOf(output, gone);
    const known = (producer ? holdingsOf(producer) : []).flatMap((holding) => Object.values(holding.claim.outputs));
    output.value ??= known.find(
      ({ address, jsonPath, value }) =>
        value && jsonPath === output.jsonPath && identity(address) === identity(output.address),
    )?.value;
  }
}
