import { about } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { backoffMs } from '../../net/retry';
import { displayName, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import { whyStillThere } from '../../objects/terminating';
import type { Item } from '../claims/claim';
import type { Session } from '../session';

/** An object that this provider created and that nobody wants any more. */
export interface Doomed {
  readonly item: Item;
  readonly live: KubeObject;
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
    const { item, live } = one;
    const driver = await session.driverOf(live);
    const gone =
      !live.metadata.deletionTimestamp &&
      (await driver.delete(live).catch((error) => {
        throw about(displayName(item.address), error);
      }));
    if (gone) session.record('deleted', item.address);
    else lingering.push(one);
  });
  await awaitGone(session, lingering);
}

async function awaitGone(session: Session, doomed: readonly Doomed[]): Promise<void> {
  let remaining = doomed;
  try {
    for (let attempt = 0; remaining.length > 0; attempt++) {
      if (attempt > 0) await session.deadline.sleep(Math.min(backoffMs(attempt), 50 * attempt));
      const now = await session.readMany(remaining.map(({ item }) => item.address));
      remaining = remaining.flatMap(({ item, live }) => {
        const object = now.get(identity(item.address));
        if (object && object.metadata.uid === live.metadata.uid) return [{ item, live: object }];
        session.record('deleted', item.address);
        return [];
      });
    }
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    const [first, ...others] = remaining.map(({ item }) => displayName(item.address));
    const also = others.length > 0 ? ` Also not gone: ${others.join(', ')}.` : '';
    throw new OutOfTime(`${first}: ${whyStillThere((remaining[0] as Doomed).live)}${also}`);
  }
}
