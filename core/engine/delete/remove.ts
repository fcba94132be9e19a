import { about } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { addressOf, displayName, identity } from '../../objects/identity';
import { inRanks, stageOf } from '../../objects/order';
import { whyStillThere } from '../../objects/terminating';
import type { Doomed } from '../session/driver';
import type { Session } from '../session/session';
import { Watcher } from '../wait/watcher';

/** Every deletion of a user's object ends here, with the gate's verdict. Says whether it is gone already. */
export async function deleteObject(session: Session, doomed: Doomed): Promise<boolean> {
  const { verdict, live } = doomed;
  if (verdict.action !== 'delete')
    throw new Error(`${displayName(addressOf(live))} must not be deleted: ${verdict.why}.`);
  return !live.metadata.deletionTimestamp && (await session.driverOf(live)).delete(doomed);
}

/** Deletes in the reverse of the order of need, and lets each step finish before the next begins. */
export async function removeInOrder(session: Session, doomed: readonly Doomed[]): Promise<void> {
  for (const stage of inRanks(doomed, ({ item }) => stageOf(item.address).remove)) {
    for (const step of inRanks(stage, ({ item }) => -(item.depth ?? 0))) await removeAll(session, step);
  }
}

export async function removeAll(session: Session, doomed: readonly Doomed[]): Promise<void> {
  const lingering: Doomed[] = [];
  await session.client.each(doomed, async (one) => {
    const { item } = one;
    const gone = await deleteObject(session, one).catch((error) => {
      throw about(displayName(item.address), error);
    });
    if (gone) session.record('deleted', item.address);
    else lingering.push(one);
  });
  await awaitGone(session, lingering);
}

export async function awaitGone(session: Session, doomed: readonly Pick<Doomed, 'item' | 'live'>[]): Promise<void> {
  let remaining = doomed;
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
    throw new OutOfTime(`${first}: ${whyStillThere((remaining[0] as Doomed).live)}${also}`);
  }
}
