import type { Item } from '../engine/claims/claim';
import { difference, missing } from '../engine/drift/difference';
import type { Drift } from '../engine/driver';
import type { Session } from '../engine/session';
import { addressOf, identity } from '../objects/identity';
import { normalize } from '../objects/normalize';
import type { KubeObject } from '../objects/object';
import { HELM_MANAGER, membersOf } from './members';

/** The objects of a release that were edited or deleted by hand. */
export async function driftOfMembers(session: Session, item: Item, live: KubeObject): Promise<Drift[]> {
  const manager = HELM_MANAGER;
  const members = (await membersOf(session, live)).map(normalize);
  const objects = await session.objects.readMany(members.map(addressOf));
  const drifts = new Map<KubeObject, Drift[]>();
  await session.client.each(members, async (content) => {
    const member: Item = { address: addressOf(content), entry: item.entry, mode: 'Apply', content };
    const now = objects.get(identity(member.address));
    // A release has no `ignore`, so what autoscalers and certificate injectors have set is left to them.
    const isController = (other: string): boolean => !other.startsWith('kubectl');
    const compared = now && { item: member, object: content, live: now, manager };
    drifts.set(content, compared ? await difference(session, compared, isController) : missing(member));
  });
  return members.flatMap((content) => drifts.get(content) ?? []).map((drift) => ({ ...drift, manager }));
}
