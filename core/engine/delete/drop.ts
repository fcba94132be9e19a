import { messageOf } from '../../contract/failure';
import { type Claim, type Head, isLive } from '../claims/claim';
import { listedPrints, mentions } from '../claims/listing';
import type { Session } from '../session';
import { finishCascades } from './cascade';
import { handOver } from './hand-over';
import { removeInOrder } from './remove';

const LEFTOVER_MS = 30_000;

/** From here on the claims hold nothing, so of two that are dropped at once at least one sees itself as the last. */
export async function beginDropping(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<Claim[]> {
  const claims: Claim[] = [];
  for (const { key } of heads) {
    const claim = await session.claims.load(key);
    if (claim && isLive(claim)) await session.claims.save(Object.assign(claim, { state: 'releasing' }));
    if (claim) claims.push(claim);
  }
  return claims;
}

export async function dropClaims(session: Session, heads: readonly Pick<Head, 'key'>[]): Promise<void> {
  for (const claim of await beginDropping(session, heads)) {
    if (claim.state === 'lingering' || (await dropObjects(session, claim))) await finishCascades(session, claim);
    else await session.claims.remove(claim.key);
  }
}

/** Finishes what an earlier request left undone. If that is still stuck, it is no reason to fail this one. */
export async function dropLeftovers(session: Session, heads: readonly Head[]): Promise<void> {
  if (heads.length === 0) return;
  await dropClaims(session.within(LEFTOVER_MS), heads).catch((error) =>
    session.options.log({ action: 'earlier cleanup unfinished', why: messageOf(error) }),
  );
}

/** Lets go of all but Namespaces and CRDs. Says whether there are any of those to look at, its own or others'. */
async function dropObjects(session: Session, claim: Claim): Promise<boolean> {
  const { doomed, listing } = await handOver(session, claim);
  await removeInOrder(
    session,
    doomed.filter(({ item }) => !item.provides),
  );
  const containers = doomed.map(({ item }) => item).filter(({ provides }) => provides);
  const providesForUs = mentions(claim.needs);
  const othersMayWait = listing.some((head) => head.key !== claim.key && providesForUs(listedPrints(head)));
  if (containers.length === 0 && !othersMayWait) return false;
  await session.claims.save(Object.assign(claim, { state: 'lingering', items: containers, fallback: undefined }));
  return true;
}
