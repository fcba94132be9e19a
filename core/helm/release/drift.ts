import type { Claim } from '../../engine/claims/claim';
import { type Item, memberFor, withWanted } from '../../engine/claims/item';
import { difference, missing } from '../../engine/drift/difference';
import type { Drift } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { droppingUnknownFields } from '../../engine/write/unknown-fields';
import { normalize } from '../../fields/normalize';
import { isHeadOnly } from '../../objects/head-only';
import { addressOf, identity } from '../../objects/identity';
import { belongsTo, FIELD_MANAGER, MEMBER_MANAGER, parentOf } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { membersOf } from '../record/members';
import { passedByIn } from '../record/observe';

/** None for what only a client-side apply can store, such as two volumes of one name. */
function comparableForm(object: KubeObject): KubeObject[] {
  try {
    return isHeadOnly(object) ? [] : [normalize(object)];
  } catch {
    return [];
  }
}

/**
 * The objects of a release that were edited or deleted by hand. A request that has `admitted` them takes them back from
 * other resources too, as an upgrade would.
 */
export async function driftOfMembers(
  session: Session,
  claim: Claim,
  item: Item,
  live: KubeObject,
  { admitted = false } = {},
): Promise<Drift[]> {
  const manager = MEMBER_MANAGER;
  const rendered = (await membersOf(session, live)).flatMap(comparableForm);
  const objects = await session.objects.readMany(rendered.map(addressOf));
  // What another release has taken, or a rollback has left alone, is not this release's to repair.
  const passedBy = passedByIn(item);
  const members = rendered.filter((content) => {
    const id = identity(addressOf(content));
    const now = objects.get(id);
    return !passedBy.has(id) && (admitted || !now || !parentOf(now) || belongsTo(item.address, now));
  });
  const drifts = new Map<KubeObject, Drift[]>();
  await session.client.each(members, async (content) => {
    const member = withWanted(memberFor(item, content), { content });
    const now = objects.get(identity(member.address));
    // A release has no `ignore`, so what autoscalers and certificate injectors have set is left to them.
    const isController = (other: string): boolean =>
      !other.startsWith('kubectl') && !(admitted && other === FIELD_MANAGER);
    const compare = (object: KubeObject, live: KubeObject): Promise<Drift[]> =>
      difference(session, claim, { item: member, object, live, manager }, isController);
    drifts.set(content, now ? await droppingUnknownFields(content, (known) => compare(known, now)) : missing(member));
  });
  return members.flatMap((content) => drifts.get(content) ?? []);
}
