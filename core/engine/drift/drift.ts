import { about } from '../../contract/failure';
import { hasCode } from '../../kube/errors';
import { isHelmRelease } from '../../objects/helm-release';
import { addressOf, displayName, identity } from '../../objects/identity';
import { ownedFields, setValueAt, valueAt } from '../../objects/managed-fields';
import { FIELD_MANAGER } from '../../objects/marks';
import { normalize } from '../../objects/normalize';
import { field, type KubeObject } from '../../objects/object';
import { type Claim, isLive, type Item, itemKey } from '../claims/claim';
import { type Listed, namesOf } from '../claims/listing';
import { helmDriver } from '../driver';
import { holdingsIn, isRecorded } from '../rules/ownership';
import { MANAGER_PREFIX, managerOf } from '../apply/patch';
import { preview } from './preview';
import { render, type Values } from '../apply/render';
import type { Session } from '../session';

/** How one object differs from what a claim last applied. */
export interface Drift {
  readonly item: Item;
  /** `replaced` is another object under the same name. */
  readonly state: 'missing' | 'replaced' | 'differs';
  readonly live?: KubeObject;
  /** What to send to repair it. */
  readonly object: KubeObject;
  /** What the object would be after that. Absent where the server refuses a plain apply. */
  readonly result?: KubeObject;
  /** Set for an object of a Helm release, which is repaired under this field manager and is in no claim. */
  readonly manager?: string;
}

/** Compares by server-side dry run, so fields that others own and the server's defaults are no drift. Writes nothing. */
export async function findDrift(
  session: Session,
  claim: Claim,
  values: Values,
  listing: readonly Listed[],
): Promise<Drift[]> {
  const items = await governedBy(session, claim, listing);
  const live = await session.objects.readMany(items.map(({ address }) => address));
  const found = new Map<Item, Drift | Drift[] | undefined>();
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
  const items = claim.items.filter(({ mode, role }) => (mode === 'Apply' || mode === 'Patch') && role !== 'kept');
  const newer = listing.filter((head) => isLive(head) && head.order > claim.order);
  const holdingsOf = holdingsIn(await session.claims.loadMentioning(newer, namesOf(items)));
  const takenOver = (item: Item): boolean =>
    item.mode === 'Apply' &&
    holdingsOf(item).some((other) => itemKey(other.item) === itemKey(item) && !other.item.role);
  return items.filter((item) => !takenOver(item));
}

async function driftOf(
  session: Session,
  claim: Claim,
  item: Item,
  values: Values,
  live?: KubeObject,
): Promise<Drift | Drift[] | undefined> {
  if (!live) return missing(item);
  if (item.role === 'implied') return undefined;
  const object = await render(session, item, values);
  if (item.mode === 'Apply' && !isRecorded({ claim, item }, live)) return { item, state: 'replaced', live, object };

  if (isHelmRelease(live)) {
    const isAsWanted = (await helmDriver()).isAsWanted(live, object, claim.stackId);
    return isAsWanted ? driftOfMembers(session, item, live) : { item, state: 'differs', live, object };
  }

  const manager = item.mode === 'Patch' ? managerOf(claim) : FIELD_MANAGER;
  // Another resource's patch is meant to differ from this object's content.
  return difference(session, { item, object, live, manager }, (other) => other.startsWith(MANAGER_PREFIX));
}

/** The objects of a Helm release that were edited or deleted by hand. */
export async function driftOfMembers(session: Session, item: Item, live: KubeObject): Promise<Drift[]> {
  const { membersOf, HELM_MANAGER: manager } = await helmDriver();
  const members = (await membersOf(session, live)).map(normalize);
  const objects = await session.objects.readMany(members.map(addressOf));
  const drifts = new Map<KubeObject, Drift | undefined>();
  await session.client.each(members, async (content) => {
    const member: Item = { address: addressOf(content), entry: item.entry, mode: 'Apply', content };
    const now = objects.get(identity(member.address));
    // A release has no `ignore`, so what autoscalers and certificate injectors have set is left to them.
    const isController = (other: string): boolean => !other.startsWith('kubectl');
    const compared = now && { item: member, object: content, live: now, manager };
    const drift = compared ? await difference(session, compared, isController) : missing(member);
    drifts.set(content, drift && { ...drift, manager });
  });
  return members.flatMap((content) => drifts.get(content) ?? []);
}

function missing(item: Item): Drift | undefined {
  // Such a Job is meant to go, and must not run again.
  if (field(item.content, 'spec', 'ttlSecondsAfterFinished') !== undefined) return undefined;
  return { item, state: 'missing', object: item.content as KubeObject };
}

async function difference(
  session: Session,
  { item, object, live, manager }: Required<Pick<Drift, 'item' | 'object' | 'live' | 'manager'>>,
  givesWayTo: (manager: string) => boolean,
): Promise<Drift | undefined> {
  const wanted = (now: KubeObject): KubeObject =>
    withFieldsOf(object, now, (other) => other !== manager && givesWayTo(other));
  try {
    const { changed, ...states } = await preview(session, item, wanted, live, manager);
    return changed ? { item, state: 'differs', object: wanted(states.live), ...states } : undefined;
  } catch (error) {
    if (!hasCode(error, 422)) throw error;
    return { item, state: 'differs', live, object: wanted(live) };
  }
}

/** The object, with the live value of each of its fields that one of these managers has set. */
function withFieldsOf(object: KubeObject, live: KubeObject, isManager: (manager: string) => boolean): KubeObject {
  const entries = (live.metadata.managedFields ?? []).filter(({ manager }) => isManager(manager));
  const result = entries.length > 0 ? structuredClone(object) : object;
  for (const path of entries.flatMap(ownedFields)) {
    if (valueAt(result, path) !== undefined) setValueAt(result, path, valueAt(live, path));
  }
  return result;
}
