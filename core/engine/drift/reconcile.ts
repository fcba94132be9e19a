import { displayName, identity } from '../../objects/identity';
import { findPlaceholders } from '../../objects/placeholders';
import { readValues, type Values } from '../apply/render';
import { type Claim, type Head, isLive } from '../claims/claim';
import { Lock, Superseded } from '../claims/lock';
import { sameOwner } from '../request';
import type { Session } from '../session';
import { readOutput } from '../wait/outputs';
import { findDrift } from './drift';
import { isRepairable, repairAll, type Survey } from './repair';

export interface Reconciled {
  readonly drifted: number;
  readonly repaired: number;
}

/** Of each resource the newest claim, if it has succeeded. An older one is on its way out, or was left behind. */
export function reconcilable<T extends Head>(listing: readonly T[]): T[] {
  const isNewest = (head: T): boolean =>
    !listing.some((other) => isLive(other) && sameOwner(other, head) && other.order > head.order);
  return listing.filter((head) => head.reconcile && head.state === 'applied' && isNewest(head));
}

/** Repairs what differs from one claim. `stackIsAtRest` is asked only if something does, and before any write. */
export async function reconcile(
  session: Session,
  head: Head,
  stackIsAtRest: () => Promise<boolean>,
): Promise<Reconciled> {
  const seen = await survey(session, head);
  const drifted = seen?.drifts.length ?? 0;
  for (const { item, state } of seen?.drifts ?? []) {
    session.options.log({ action: 'drifted', object: displayName(item.address), why: state });
  }
  if (!seen?.drifts.some(isRepairable) || (await Lock.isTaken(session, head)) || !(await stackIsAtRest())) {
    return { drifted, repaired: 0 };
  }
  // Its order is before every request's, so that none gives way to it.
  const request = { ...head, id: 'reconcile', order: '' };
  return Lock.take(session, request, 'delete', async (locked, lock) => {
    const yielding = givingWayToRequests(locked, lock);
    // The first look was taken without the lock.
    const now = await survey(yielding, head);
    return { drifted, repaired: now ? await repairAll(yielding, now) : 0 };
  });
}

/** Undefined if a stack operation has touched the claim since it was listed. */
async function survey(session: Session, head: Head): Promise<Survey | undefined> {
  const listing = await session.claims.list();
  const current = reconcilable(listing).some(({ key, order }) => key === head.key && order === head.order);
  const claim = current ? await session.claims.load(head.key) : undefined;
  if (!claim) return undefined;
  const values = await readValues(session, claim);
  await refreshOutputs(session, claim, values);
  return { claim, values, drifts: await findDrift(session, claim, values, listing) };
}

/** An output that has no value at present keeps its last one. */
async function refreshOutputs(session: Session, { items, outputs }: Claim, values: Values): Promise<void> {
  const used = findPlaceholders(items.map(({ content }) => content)).outputs;
  const due = Object.entries(outputs).filter(([name]) => used.has(name));
  const live = await session.readMany(due.map(([, { address }]) => address));
  for (const [name, output] of due) {
    const object = live.get(identity(output.address));
    output.value = (object && readOutput(values, name, output, object)) ?? output.value;
  }
}

function givingWayToRequests(session: Session, lock: Lock): Session {
  const known = new Set(lock.history);
  const guard = async (): Promise<void> => {
    await session.client.terms.guard?.();
    if (lock.history.some((order) => !known.has(order))) throw new Superseded();
  };
  return session.with({ guard });
}
