import { about } from '../../contract/failure';
import { hasCode } from '../../kube/errors';
import { displayName, identity } from '../../objects/identity';
import { withLiveValues } from '../../objects/ignore';
import { withMark } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import { findPlaceholders } from '../../objects/placeholders';
import { type Claim, type Head, isLive } from '../claims/claim';
import { Superseded, Lock } from '../claims/lock';
import { type Drift, findDrift } from './drift';
import { readOutput } from '../wait/outputs';
import { establish } from '../rules/ownership';
import { setPatch } from '../apply/patch';
import { atVersionOf } from './preview';
import { readValues, render, type Values } from '../apply/render';
import { sameOwner } from '../request';
import type { Session } from '../session';
import { write } from '../apply/write';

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
  return Lock.take(session, request, 'delete', async (lock) => {
    giveWayToRequests(session, lock);
    // The first look was taken without the lock.
    const now = await survey(session, head);
    return { drifted, repaired: now ? await repairAll(session, now) : 0 };
  });
}

interface Survey {
  readonly claim: Claim;
  readonly values: Values;
  readonly drifts: readonly Drift[];
}

/** Undefined if a stack operation has touched the claim since it was listed. */
async function survey(session: Session, head: Head): Promise<Survey | undefined> {
  const listing = await session.claims.list();
  const current = reconcilable(listing).some(({ key, order }) => key === head.key && order === head.order);
  const claim = current ? await session.claims.load(head.key) : undefined;
  if (!claim) return undefined;
  const values = await readValues(session, claim);
  await refreshOutputs(session, claim);
  return { claim, values, drifts: await findDrift(session, claim, values, listing) };
}

/** An output that has no value at present keeps its last one. */
async function refreshOutputs(session: Session, { items, outputs }: Claim): Promise<void> {
  const used = findPlaceholders(items.map(({ content }) => content)).outputs;
  const due = Object.entries(outputs).filter(([name]) => used.has(name));
  const live = await session.objects.readMany(due.map(([, { address }]) => address));
  for (const [name, output] of due) {
    const object = live.get(identity(output.address));
    output.value = (object && readOutput(session, name, output, object)) ?? output.value;
  }
}

/** Someone else's object is not overwritten, and a patch does not create its own. */
function isRepairable({ item, state, live }: Drift): boolean {
  return state === 'differs' ? !live?.metadata.deletionTimestamp : state === 'missing' && item.mode === 'Apply';
}

function giveWayToRequests(session: Session, lock: Lock): void {
  const known = new Set(lock.history);
  const { guard } = session.client;
  session.client.guard = async () => {
    await guard?.();
    if (lock.history.some((order) => !known.has(order))) throw new Superseded();
  };
}

async function repairAll(session: Session, { claim, values, drifts }: Survey): Promise<number> {
  const due = drifts.filter(isRepairable);
  const missing = due.filter(({ state }) => state === 'missing');
  // As in a Create, the claim records the intention first.
  for (const { item } of missing) establish(item, undefined, [], { stackId: claim.stackId, adopt: false });
  await session.claims.save(claim);
  let repaired = 0;
  for (const stage of inRanks(due, ({ item }) => stageOf(item.address).apply)) {
    await session.client.each(stage, async (drift) => {
      const done = await repair(session, claim, values, drift).catch((error) => {
        throw about(displayName(drift.item.address), error);
      });
      if (done) session.record('restored', drift.item.address, `it was ${drift.live ? 'changed' : 'deleted'}`);
      if (done) repaired++;
    });
  }
  if (missing.length > 0) await session.claims.save(claim);
  return repaired;
}

/** False if the object has changed since the survey: another resource may have taken it over. */
async function repair(
  session: Session,
  claim: Claim,
  values: Values,
  { item, live, object, result, manager }: Drift,
): Promise<boolean> {
  if (manager) return applyOver(session, live, object, manager);
  if (item.mode === 'Patch') return (await setPatch(session, { claim, item, owner: claim }, object)) !== undefined;
  if (!live || !result) {
    const wanted = live ? object : await render(session, item, values);
    await write(session, { claim, item, object: wanted, live, adopt: false });
    return true;
  }
  return applyOver(session, live, withMark(withLiveValues(object, live, item.ignore ?? []), claim.stackId));
}

function applyOver(
  session: Session,
  live: KubeObject | undefined,
  object: KubeObject,
  manager?: string,
): Promise<boolean> {
  return session.objects.apply(live ? atVersionOf(live, object) : object, { detail: 'metadata', manager }).then(
    () => true,
    (error) => (hasCode(error, 409) ? false : Promise.reject(error)),
  );
}
