import { about } from '../../contract/failure';
import { displayName, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Claim, isLive } from '../claims/claim';
import { holdingsIn, isRecorded } from '../claims/holdings';
import { type Item, itemKey } from '../claims/item';
import { type Listed, namesOf } from '../claims/listing';
import type { Drift } from '../session/driver';
import type { Session } from '../session/session';
import { render, type Values } from '../write/render';
import { missing } from './difference';

/** Compares by server-side dry run, so fields that others own and the server's defaults are no drift. Writes nothing. */
export async function findDrift(
  session: Session,
  claim: Claim,
  values: Values,
  listing: readonly Listed[],
): Promise<Drift[]> {
  const items = await governedBy(session, claim, listing);
  const live = await session.readMany(items.map(({ address }) => address));
  const found = new Map<Item, Drift[]>();
  await session.client.each(items, async (item) => {
    const drift = await driftOf(session, claim, item, values, live.get(identity(item.address))).catch((error) => {
      throw about(displayName(item.address), error);
    });
    found.set(item, drift);
  });
  return items.flatMap((item) => found.get(item) ?? []);
}

/** The items that the claim keeps applied, less those that a newer claim has taken over. */
async function governedBy(session: Session, claim: Claim, listing: readonly Listed[]): Promise<Item[]> {
  const items = claim.items.filter(
    ({ wanted: { mode, role } }) => (mode === 'Apply' || mode === 'Patch') && role !== 'kept',
  );
  const newer = listing.filter((head) => isLive(head) && head.order > claim.order);
  const holdingsOf = holdingsIn(await session.claims.loadMentioning(newer, namesOf(items)));
  const takenOver = (item: Item): boolean =>
    item.wanted.mode === 'Apply' &&
    holdingsOf(item).some((other) => itemKey(other.item) === itemKey(item) && !other.item.wanted.role);
  return items.filter((item) => !takenOver(item));
}

async function driftOf(
  session: Session,
  claim: Claim,
  item: Item,
  values: Values,
  live?: KubeObject,
): Promise<Drift[]> {
  if (!live) return missing(item);
  if (item.wanted.role === 'implied') return [];
  const object = await render(session, item, values);
  if (item.wanted.mode === 'Apply' && !isRecorded({ claim, item }, live))
    return [{ item, state: 'replaced', live, object }];

  return (await session.driverOf(live)).compare(claim, item, live, object);
}
