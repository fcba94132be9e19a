import { about } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { displayName, identity } from '../../objects/identity';
import { inRanks, stageOf } from '../../objects/order';
import { whyStillThere } from '../../objects/terminating';
import type { Permit } from '../session/driver';
import type { Session } from '../session/session';
import { Watcher } from '../wait/watcher';
import { deleteObject } from '../write/gate';

export type ItemWithLive = Pick<Permit, 'item' | 'live'>;

/** Deletes in the reverse of the order of need, and lets each step finish before the next begins. */
export async function removeInOrder(session: Session, permits: readonly Permit[]): Promise<void> {
  for (const stage of inRanks(permits, ({ item }) => stageOf(item.address).remove)) {
    for (const step of inRanks(stage, ({ item }) => -(item.wanted.depth ?? 0))) await removeAll(session, step);
  }
}

export async function removeAll(session: Session, permits: readonly Permit[]): Promise<void> {
  const lingering: Permit[] = [];
  await session.client.each(permits, async (one) => {
    const { item } = one;
    const gone = await deleteObject(session, one).catch((error) => {
      throw about(displayName(item.address), error);
    });
    if (gone) session.record('deleted', item.address);
    else lingering.push(one);
  });
  await awaitGone(session, lingering);
}

export async function awaitGone(session: Session, deleted: readonly ItemWithLive[]): Promise<void> {
  let remaining = deleted;
  async function anyRemain(): Promise<boolean> {
    const now = await session.readMany(remaining.map(({ item }) => item.address));
    remaining = remaining.flatMap(({ item, live }) => {
      const object = now.get(identity(item.address));
      if (object && object.metadata.uid === live.metadata.uid) return [{ item, live: object }];
      session.record('deleted', item.address);
      return [];
    });
    return remaining.length > 0;
  }
  try {
    await Watcher.use(session, async (watcher) => {
      while (await anyRemain()) await watcher.pause(remaining.map(({ item: { address } }) => ({ address })));
    });
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    const [first, ...others] = remaining.map(({ item }) => displayName(item.address));
    const also = others.length > 0 ? ` Also not gone: ${others.join(', ')}.` : '';
    throw new OutOfTime(`${first}: ${whyStillThere((remaining[0] as ItemWithLive).live)}${also}`);
  }
}
