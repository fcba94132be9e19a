import { about } from '../../contract/failure';
import { isOvertaken } from '../../kube/errors';
import { displayName } from '../../objects/identity';
import { inRanks, stageOf } from '../../objects/order';
import { type Claim, FORWARD, UNDO } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { type Item, itemKey } from '../claims/item';
import { noteOwnership } from '../claims/ledger';
import { ownershipFor } from '../rules/ownership';
import type { Drift, Write } from '../session/driver';
import type { Session } from '../session/session';
import { writeObject } from '../write/object';
import { setPatch } from '../write/patch';
import { render, type Values } from '../write/render';
import { memberRoute } from '../write/routes';

/** A claim, and how the cluster differs from it. */
export interface Survey {
  readonly claim: Claim;
  readonly values: Values;
  readonly drifts: readonly Drift[];
}

/** Someone else's object is not overwritten, and a patch does not create its own. */
export function isRepairable({ item, state, live, lacksContent }: Drift): boolean {
  if (lacksContent) return false;
  return state === 'differs' ? !live?.metadata.deletionTimestamp : state === 'missing' && item.wanted.mode === 'Apply';
}

/** Says how many of the drifts it has repaired. */
export async function repairAll(session: Session, { claim, values, drifts }: Survey): Promise<number> {
  const due = drifts.filter(isRepairable);
  const missing = due.filter(({ state }) => state === 'missing');
  const holdingsOf = holdingsIn([claim]);
  // A member's drift has an item of its own, which is not the claim's record.
  const recordOf = (item: Item): Item =>
    holdingsOf(item).find((one) => itemKey(one.item) === itemKey(item))?.item ?? item;
  // As in a Create, the claim records the intention first.
  for (const item of missing.map((drift) => recordOf(drift.item))) {
    noteOwnership(item, ownershipFor(claim, { item, live: undefined, holdings: [], adopt: false }).ownership ?? {});
  }
  if (missing.length > 0) await session.ledger.checkpoint(claim);
  let repaired = 0;
  for (const stage of inRanks(due, ({ item }) => stageOf(item.address).apply)) {
    await session.client.each(stage, async (drift) => {
      const done = await repairOne(session, claim, values, { ...drift, item: recordOf(drift.item) }).catch((error) => {
        throw about(displayName(drift.item.address), error);
      });
      if (done) session.record('restored', drift.item.address, `it was ${drift.live ? 'changed' : 'deleted'}`);
      if (done) repaired++;
    });
  }
  if (due.length > 0) await session.ledger.checkpoint(claim);
  return repaired;
}

/** False if the object has changed since the survey: another resource may have taken it over. */
async function repairOne(
  session: Session,
  claim: Claim,
  values: Values,
  { item, live, object, result }: Drift,
): Promise<boolean> {
  const { mode, memberOf } = item.wanted;
  if (mode === 'Patch') return (await setPatch(session, { claim, item, owner: claim }, object)) !== undefined;
  const write: Write = {
    claim,
    item,
    object: live || memberOf ? object : await render(session, item, values),
    live,
    adopt: false,
    direction: live ? UNDO : FORWARD,
    // Without a result the server refuses a plain apply, and clearing the way takes several writes.
    ifUnchanged: !!result || !!memberOf,
  };
  const writing = memberOf
    ? writeObject(session, write, memberRoute(session, write))
    : (await session.driverOf(item.address)).write(write);
  return writing.then(
    () => true,
    (error: unknown) => (isOvertaken(error) ? false : Promise.reject(error)),
  );
}
