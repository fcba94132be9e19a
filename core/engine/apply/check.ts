import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import { type Claim, isWhole } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { isEntangled } from '../claims/in-flight';
import { type Listed, namesOf } from '../claims/listing';
import { prunedBefore } from '../rules/succession';
import type { Session } from '../session';
import { establishAll, NotOurs } from './establish';
import { inheritedValues } from './patch';
import { producerOf } from './references';
export interface Checked {
  readonly live: LiveObjects;
  /** Another resource lists some of the objects, or what they live in. */
  readonly entangled: boolean;
}

/** Finds out whose each object is, and refuses those of others. Writes nothing. */
export async function check(
  session: Session,
  claim: Claim,
  earlier: readonly Claim[],
  listing: readonly Listed[],
  adopt: boolean,
): Promise<Checked> {
  const unwritten = claim.items.filter((item) => isWhole(item) && item.role !== 'kept' && !item.writtenAt);
  const loadOthers = async (listed: readonly Listed[]): Promise<Claim[]> => {
    const unread = listed.filter(({ key }) => !earlier.some((claim) => claim.key === key));
    return [...earlier, ...(await session.claims.loadMentioning(unread, namesOf(claim.items)))];
  };
  const [live, listed] = await Promise.all([
    session.readMany(
      unwritten.map(({ address }) => address),
      'metadata',
    ),
    loadOthers(listing),
  ]);
  const pruned = claim.rollback ? prunedBefore(earlier) : [];
  let others = listed;
  try {
    establishAll(claim, live, [...others, ...pruned], false);
  } catch (error) {
    if (!(error instanceof NotOurs)) throw error;
    // Another resource of the stack may have claimed and created the object since the claims were listed.
    listing = await session.claims.list();
    others = await loadOthers(listing);
    establishAll(claim, live, [...others, ...pruned], adopt);
  }
  inheritMemories(claim, live, others);
  return { live, entangled: isEntangled(claim, listing) };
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
