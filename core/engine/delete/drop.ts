import { messageOf } from '../../contract/failure';
import { WebhookDown } from '../../kube/client';
import { identity } from '../../objects/identity';
import { Rollout } from '../apply/rollout';
import { type Claim, type Head, isLive, type Item, withMembers } from '../claims/claim';
import { listedPrints, mentions } from '../claims/listing';
import { notOwned, settled } from '../rules/succession';
import { loadWithMembers } from '../session/lookup';
import type { Session } from '../session/session';
import { NotAllRestored } from '../write/not-restored';
import { recallSecrets } from '../write/recall';
import { finishCascades } from './cascade';
import { handOver, type Remainder } from './hand-over';
import { removeInOrder } from './remove';
import { Restorer } from './restore';

const LEFTOVER_MS = 30_000;

export interface DropOptions {
  /** What gets its earlier content back is waited for, if its claim says so and the stack may be rolling back. */
  readonly waits?: boolean;
}

/** From here on the claims hold nothing, so of two that are dropped at once at least one sees itself as the last. */
export async function beginDropping(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const { key } of heads) {
    const claim = await loadWithMembers(session, key);
    if (claim && isLive(claim)) {
      if (await mayUndoAdoption(session, claim)) claim.items = claim.items.map(notOwned);
      await session.claims.save(Object.assign(claim, settled(claim), { state: 'releasing' }));
    }
    if (claim) claims.push(claim);
  }
  return claims;
}

async function mayUndoAdoption(session: Session, claim: Claim): Promise<boolean> {
  const takers = withMembers(claim.items).flatMap(({ takenBy }) => takenBy ?? []);
  if (takers.length === 0) return false;
  return (await session.options.askStack?.())?.rollingBack ?? takers.includes(claim.requestId);
}

export async function dropClaims(
  session: Session,
  heads: readonly Pick<Head, 'key'>[],
  options: DropOptions = {},
): Promise<void> {
  for (const claim of await beginDropping(session, heads)) {
    if (claim.state !== 'lingering') await dropObjects(session, claim, options);
    if (claim.state === 'lingering') await finishCascades(session, claim);
    else await session.claims.remove(claim.key);
  }
}

/** Finishes what an earlier request left undone. If that is still stuck, it is no reason to fail this one. */
export async function dropLeftovers(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<void> {
  if (heads.length === 0) return;
  await dropClaims(session.within(LEFTOVER_MS), heads).catch((error) =>
    session.options.log({ action: 'earlier cleanup unfinished', why: messageOf(error) }),
  );
}

/** Deals with all but Namespaces and CRDs. The claim lingers if there are any of those to look at, its own or others'. */
async function dropObjects(session: Session, claim: Claim, { waits }: DropOptions): Promise<void> {
  await recallSecrets(session, [claim]);
  const restorer = new Restorer(claim);
  const { cascading, refusals, listing } = await handOverAndRemove(session, claim, restorer);
  if (refusals.length > 0) throw new NotAllRestored(refusals);
  if (waits) await awaitRestored(session, claim, [...restorer.awaited.values()]);

  // A chart may render the namespace of CreateNamespace, and then it goes as the chart's.
  const items = [...new Map(cascading.map(({ item }) => [identity(item.address), item])).values()];
  const providesForUs = mentions(claim.needs);
  const othersMayWait = listing.some((head) => head.key !== claim.key && providesForUs(listedPrints(head)));
  if (items.length === 0 && !othersMayWait) return;
  await session.claims.save(Object.assign(claim, { state: 'lingering', items, fallback: undefined }));
}

/** A webhook that is down may be among what is put back or deleted, so what it stops is tried again afterwards. */
async function handOverAndRemove(session: Session, claim: Claim, restorer: Restorer): Promise<Remainder> {
  const first = await handOver(session.with({ impatient: true }), claim, restorer).catch((error: unknown) => {
    if (!(error instanceof WebhookDown)) throw error;
  });
  if (first) await removeInOrder(session, first.doomed);
  if (first && !first.refusals.some((error) => error instanceof WebhookDown)) return first;
  restorer.refusals.clear();
  const second = await handOver(session, claim, restorer);
  await removeInOrder(session, second.doomed);
  return second;
}

async function awaitRestored(session: Session, dropped: Claim, items: Item[]): Promise<void> {
  if (items.length === 0 || (await session.options.askStack?.())?.rollingBack === false) return;
  const claim = { ...dropped, items, outputs: {}, rollback: true, startedAt: session.openedAt };
  await new Rollout(session, {
    claim,
    values: { secrets: new Map(), outputs: {} },
    live: new Map(),
    adopt: false,
  }).run();
}
