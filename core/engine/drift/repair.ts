import { about } from '../../contract/failure';
import { withLiveValues } from '../../fields/ignore';
import { hasCode } from '../../kube/errors';
import { displayName, identity } from '../../objects/identity';
import { withMark } from '../../objects/marks';
import { inRanks, stageOf } from '../../objects/order';
import { establish } from '../apply/establish';
import { applyMember } from '../apply/member';
import { type Claim, isWhole, type Item, withMembers } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { FORWARD, UNDO } from '../rules/direction';
import type { Drift } from '../session/driver';
import type { Session } from '../session/session';
import { setPatch } from '../write/patch';
import { render, type Values } from '../write/render';
import { atVersionOf } from './preview';

/** A claim, and how the cluster differs from it. */
export interface Survey {
  readonly claim: Claim;
  readonly values: Values;
  readonly drifts: readonly Drift[];
}

/** Someone else's object is not overwritten, and a patch does not create its own. */
export function isRepairable({ item, state, live }: Drift): boolean {
  return state === 'differs' ? !live?.metadata.deletionTimestamp : state === 'missing' && item.mode === 'Apply';
}

/** Says how many of the drifts it has repaired. */
export async function repairAll(session: Session, { claim, values, drifts }: Survey): Promise<number> {
  const due = drifts.filter(isRepairable);
  const missing = due.filter(({ state }) => state === 'missing');
  // As in a Create, the claim records the intention first.
  const recordOf = (item: Item): Item => holdingsIn([claim])(item).find((one) => isWhole(one.item))?.item ?? item;
  for (const { item } of missing)
    establish(claim, { item: recordOf(item), live: undefined, holdings: [], adopt: false });
  if (missing.length > 0) await session.claims.save(claim);
  let repaired = 0;
  for (const stage of inRanks(due, ({ item }) => stageOf(item.address).apply)) {
    await session.client.each(stage, async (drift) => {
      const done = await repair(session, claim, values, drift).catch((error) => {
        throw about(displayName(drift.item.address), error);
      });
      if (done) session.record('restored', drift.item.address, `it was ${drift.live ? 'changed' : 'deleted'}`);
      if (done) repaired++;
    });
  }
  if (due.length > 0) await session.claims.save(claim);
  return repaired;
}

/** False if the object has changed since the survey: another resource may have taken it over. */
async function repair(
  session: Session,
  claim: Claim,
  values: Values,
  { item, live, object, result, manager }: Drift,
): Promise<boolean> {
  if (manager) {
    const written = await unlessChanged(applyMember(session, live ? atVersionOf(live, object) : object));
    const record = withMembers(claim.items).find(({ address }) => identity(address) === identity(item.address));
    if (record && written && !live) record.uid = written.metadata.uid;
    return written !== false;
  }
  if (item.mode === 'Patch') return (await setPatch(session, { claim, item, owner: claim }, object)) !== undefined;
  if (!live || !result) {
    const wanted = live ? object : await render(session, item, values);
    await (
      await session.driverOf(item.address)
    ).write({ claim, item, object: wanted, live, adopt: false, direction: live ? UNDO : FORWARD });
    return true;
  }
  const marked = withMark(withLiveValues(object, live, item.ignore ?? []), claim.stackId);
  return (await unlessChanged(session.objects.apply(atVersionOf(live, marked), { detail: 'metadata' }))) !== false;
}

function unlessChanged<T>(write: Promise<T>): Promise<T | false> {
  return write.catch((error: unknown) => (hasCode(error, 409) ? false : Promise.reject(error)));
}
