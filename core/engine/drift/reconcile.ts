import { groupBy } from '../../basics/group-by';
import { displayName, identity } from '../../objects/identity';
import { findPlaceholders } from '../../secrets/placeholders';
import { type Claim, type Head, isLive, newestFirst } from '../claims/claim';
import { noteOutput } from '../claims/ledger';
import type { Listed } from '../claims/listing';
import { ownerKey, sameOwner } from '../claims/request';
import { Lock, Superseded } from '../locks/lock';
import type { Drift } from '../session/driver';
import type { Session } from '../session/session';
import { readOutput } from '../wait/outputs';
import { readValues, type Values } from '../write/render';
import { findDrift } from './drift';
import { isRepairable, repairAll, type Survey } from './repair';

export interface Inspection {
  readonly head: Head;
  readonly drifted: number;
  /** Each object that can be repaired, with the version that it had. */
  readonly repairable: ReadonlySet<string>;
}

/** Of each resource the newest claim, if it has succeeded. An older one is on its way out, or was left behind. */
export function reconcilable<T extends Head>(listing: readonly T[]): T[] {
  const newest = [...groupBy(listing.filter(isLive), ownerKey).values()].map((own) => own.sort(newestFirst)[0] as T);
  return newest.filter((head) => head.reconcile && head.state === 'applied');
}

/** How the cluster differs from one claim. Takes no lock, and writes nothing. */
export async function inspect(session: Session, head: Head, listing: readonly Listed[]): Promise<Inspection> {
  const drifts = (await survey(session, head, listing))?.drifts ?? [];
  for (const { item, state } of drifts) {
    session.options.log({ action: 'drifted', object: displayName(item.address), why: state });
  }
  return { head, drifted: drifts.length, repairable: new Set(drifts.filter(isRepairable).map(stateOf)) };
}

/**
 * Repairs a finding, and says how many objects that took. `listing` must have been read after the finding was made.
 * A claim is stored before its objects are written, so that listing has every claim that had a hand in what was found.
 */
export async function repair(
  session: Session,
  { head, repairable }: Inspection,
  listing: readonly Listed[],
  stackIsAtRest: () => Promise<boolean>,
): Promise<number> {
  if ((await Lock.isTaken(session, head)) || !(await stackIsAtRest())) return 0;
  // A repair's order is before every request's, so that no request gives way to it.
  const request = { ...head, id: 'reconcile', order: '' };
  return Lock.take(session, request, 'delete', async (locked, lock) => {
    const yielding = givingWayToRequests(locked, lock);
    let now = await survey(yielding, head, listing);
    const isAsFound = now?.drifts.filter(isRepairable).every((drift) => repairable.has(stateOf(drift)));
    if (now && !isAsFound) {
      now = await survey(yielding, head, await yielding.claims.list());
    }
    return now ? repairAll(yielding, now) : 0;
  });
}

function stateOf({ item, live }: Drift): string {
  return `${identity(item.address)} ${live?.metadata.resourceVersion}`;
}

/** Undefined if a stack operation has touched the claim since `head` was read. */
async function survey(session: Session, head: Head, listing: readonly Listed[]): Promise<Survey | undefined> {
  const isOvertaken = listing.some((other) => isLive(other) && other.order > head.order && sameOwner(other, head));
  const claim = isOvertaken ? undefined : await session.claims.load(head.key);
  if (claim?.state !== 'applied' || claim.order !== head.order) return undefined;
  const values = await readValues(session, claim);
  await refreshOutputs(session, claim, values);
  return { claim, values, drifts: await findDrift(session, claim, values, listing) };
}

/** An output that has no value at present keeps its last one. */
async function refreshOutputs(session: Session, { items, outputs }: Claim, values: Values): Promise<void> {
  const used = findPlaceholders(items.map(({ wanted }) => wanted.content)).outputs;
  const due = Object.entries(outputs).filter(([name]) => used.has(name));
  const live = await session.readMany(due.map(([, { address }]) => address));
  for (const [name, output] of due) {
    const object = live.get(identity(output.address));
    noteOutput(output, (object && readOutput(values, name, output, object)) ?? output.value);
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
