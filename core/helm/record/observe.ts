import type { Item } from '../../engine/claims/claim';
import type { Observation } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { observe } from '../../engine/wait/observe';
import { addressOf, displayName, identity } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { remarkOnChart, specOf } from '../chart/spec';
import { membersOf } from './members';
import { storedIn } from './release';

/** The members that have not been ready yet, kept between one look and the next. */
const awaited = new WeakMap<Item, Item[]>();

/** A release is ready when each of its objects has been, by the rules of any other object. */
export async function observeRelease(session: Session, item: Item, live: KubeObject): Promise<Observation> {
  const passedBy = new Set(item.members?.filter(({ ready }) => ready).map(({ address }) => identity(address)));
  const members =
    awaited.get(item) ??
    (await membersOf(session, live))
      .filter((one) => !passedBy.has(identity(addressOf(one))))
      .map((content): Item => ({ ...item, address: addressOf(content), content }));
  const objects = await session.objects.readMany(members.map(({ address }) => address));
  const unready: [Item, Observation][] = [];
  for (const member of members) {
    const object = objects.get(identity(member.address));
    const cleansUp = field(member.content, 'spec', 'ttlSecondsAfterFinished') !== undefined;
    // A Job that was gone before our first look has left no outcome.
    if (!object && cleansUp && member.uid === item.uid) continue;
    member.uid = cleansUp ? (object?.metadata.uid ?? member.uid) : undefined;
    const observation = await observe(session, member, object);
    if (observation.state !== 'ready') unready.push([member, observation]);
  }
  awaited.set(
    item,
    unready.map(([member]) => member),
  );
  const worst = unready.find(([, { state }]) => state === 'failed') ?? unready.find(showsPods) ?? unready[0];
  if (!worst) return { state: 'ready', message: 'ready', object: live };
  const [{ address }, observation] = worst;
  const others = unready.filter((one) => one !== worst).map(([member, seen]) => ({ address: member.address, ...seen }));
  if (item.content) remarkOnChart(session, specOf(item.content), storedIn(live).record.chart?.metadata);
  return {
    ...observation,
    message: `${displayName(address)}: ${observation.message}`,
    members: { all: () => membersOf(session, live), unready: others },
  };
}

/** A workload's pods tell more of the cause than the volume or load balancer that waits for them. */
function showsPods([{ content }]: [Item, Observation]): boolean {
  return field(content, 'spec', 'template') !== undefined;
}
