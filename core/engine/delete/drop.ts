import { messageOf } from '../../contract/failure';
import { WebhookDown } from '../../kube/client';
import { identity } from '../../objects/identity';
import { type Claim, type Head, isLive } from '../claims/claim';
import { notOwned, withMembers, withoutOriginal } from '../claims/item';
import { listedPrints, mentions } from '../claims/listing';
import { loadWithMembers } from '../session/lookup';
import type { Session } from '../session/session';
import { awaitRestored } from '../wait/waiting';
import { NotAllRestored } from '../write/not-restored';
import { recallSecrets } from '../write/recall';
import { finishCascades } from './cascade';
import { handOver, type Remainder } from './hand-over';
import { removeInOrder } from './remove';
import { Restorer } from './restore';

const LEFTOVER_MS = 30_000;

export interface DropOptions {
  /** The stack waits for the claim to go. So what gets its earlier content back is waited for, if its claim says so. */
  readonly waits?: boolean;
}

/** Marks claims as releasing, before all else. Otherwise two concurrent Deletes each leave a shared object to the other. */
export async function beginDropping(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const { key } of heads) {
    const claim = await loadWithMembers(session, key);
    if (!claim) continue;
    const settle = async (): Promise<Claim> =>
      withAdoptionsSettled(session, await withCommittedTakings(session, claim));
    claims.push(isLive(claim) ? await session.ledger.release(await settle()) : claim);
  }
  return claims;
}

/** An object that `Adopt: Own` took may be deleted only if that operation is known to have committed. */
async function withCommittedTakings(session: Session, claim: Claim): Promise<Claim> {
  const takings = new Map(withMembers(claim.items).map(({ ownership }) => [ownership.takenBy, ownership.takenAt]));
  takings.delete(undefined);
  const phase = takings.size > 0 ? await session.options.askStack?.() : undefined;
  const committed = new Set<string | undefined>();
  for (const [taker, at = claim.startedAt] of phase?.rollingBack ? [] : takings) {
    // Where the stack's events are closed to us, a later request is the only sign. With rollback off it may be a retry.
    if ((await phase?.hasCommittedSince(at)) ?? (taker !== claim.requestId && !phase?.rollbackOff))
      committed.add(taker);
  }
  return { ...claim, items: claim.items.map((item) => notOwned(item, ({ takenBy }) => committed.has(takenBy))) };
}

/** A dropped claim keeps the originals of what it adopted only if that operation is known not to have committed. */
async function withAdoptionsSettled(session: Session, claim: Claim): Promise<Claim> {
  if (claim.state !== 'applied' || !withMembers(claim.items).some(({ ownership }) => ownership.original)) return claim;
  const phase = await session.options.askStack?.();
  // Where the stack cannot be asked, a replacement that goes before the claim which it replaced is being rolled back.
  const isUndone = phase
    ? phase.rollingBack || (await phase.hasCommittedSince(claim.startedAt)) === false
    : (await session.claims.listOwn(claim)).some((head) => head.key === claim.replaces && isLive(head));
  return isUndone ? claim : { ...claim, items: claim.items.map(withoutOriginal) };
}

export async function dropClaims(
  session: Session,
  heads: readonly Pick<Head, 'key'>[],
  options: DropOptions = {},
): Promise<void> {
  for (const claim of await beginDropping(session, heads)) {
    const lingering = claim.state === 'lingering' ? claim : await dropObjects(session, claim, options);
    if (lingering) await finishCascades(session, lingering);
    else await session.ledger.close(claim.key);
  }
}

/** Finishes what an earlier request left undone. If that is still stuck, it is no reason to fail this one. */
export async function dropLeftovers(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<void> {
  if (heads.length === 0) return;
  await dropClaims(session.within(LEFTOVER_MS), heads).catch((error) =>
    session.options.log({ action: 'earlier cleanup unfinished', why: messageOf(error) }),
  );
}

/** Deals with all but Namespaces and CRDs. Gives the claim, as lingering, if there are any of those to look at, its own or others'. */
async function dropObjects(session: Session, claim: Claim, { waits }: DropOptions): Promise<Claim | undefined> {
  await recallSecrets(session, [claim]);
  const restorer = new Restorer(claim, waits);
  const { cascading, gate } = await handOverAndRemove(session, claim, restorer);
  const refusals = restorer.failures(session);
  if (refusals.length > 0) throw new NotAllRestored(refusals);
  const awaited = waits ? [...restorer.awaited.values()] : [];
  if (awaited.length > 0 && (await session.options.askStack?.())?.rollingBack !== false)
    await awaitRestored(session, awaited);

  // A chart may render the namespace of CreateNamespace, and then it goes as the chart's.
  const items = [...new Map(cascading.map(({ item }) => [identity(item.address), item])).values()];
  const providesForUs = mentions(claim.needs);
  const othersMayWait = gate.listing.some((head) => head.key !== claim.key && providesForUs(listedPrints(head)));
  return items.length > 0 || othersMayWait ? session.ledger.linger(claim, items) : undefined;
}

/** A webhook that is down may be among what is put back or deleted, so what it stops is tried again afterwards. */
async function handOverAndRemove(session: Session, claim: Claim, restorer: Restorer): Promise<Remainder> {
  const first = await handOver(session.with({ impatient: true }), claim, restorer).catch((error: unknown) => {
    if (!(error instanceof WebhookDown)) throw error;
  });
  if (first) await removeInOrder(session, first.permits);
  if (first && ![...restorer.refusals.values()].some((error) => error instanceof WebhookDown)) return first;
  restorer.refusals.clear();
  const second = await handOver(session, claim, restorer);
  await removeInOrder(session, second.permits);
  return second;
}
