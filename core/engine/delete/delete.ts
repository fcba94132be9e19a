import { messageOf } from '../../contract/failure';
import { type Claim, type Head, isLive, newestFirst } from '../claims/claim';
import { listedPrints, mentions } from '../claims/listing';
import { parsePhysicalId } from '../claims/physical-id';
import { unanswered } from '../rules/succession';
import { Lock } from '../claims/lock';
import { finishCascades } from './cascade';
import { handOver } from './hand-over';
import { removeInOrder } from './remove';
import { type Request, sameOwner } from '../request';
import type { Change, Session } from '../session';

export interface DeleteRequest {
  readonly request: Request;
  readonly physicalId: string;
  /** Of the properties that came with the request, if they are valid. */
  readonly digest?: string;
}

const LEFTOVER_MS = 30_000;
const OVERTAKEN_WITHIN_MS = 15 * 60_000;

/** Deletes a resource: drops its claim, and with it each object that it created and no other claim wants. */
export async function deleteResource(session: Session, asked: DeleteRequest): Promise<readonly Change[]> {
  return Lock.take(session, asked.request, 'delete', async (lock) => {
    const { request } = lock;
    const listing = await session.claims.list();
    const own = listing.filter((head) => sameOwner(head, request));
    // A claim that a later request wrote is not the one that this Delete meant.
    const earlier = own.filter(({ order }) => order <= request.order);
    const id = parsePhysicalId(asked.physicalId);
    const named = id ? earlier.filter(({ key }) => key === id.key) : overtakenCreate(earlier, lock, asked.digest);
    const abandoned = unanswered(earlier, id).filter(({ state }) => state === 'applying' && (!id || named.length > 0));
    const dropped = new Set([...named, ...abandoned]);
    const unfinished = earlier.filter((head) => head.state === 'releasing' && !dropped.has(head));

    await session.claims.removeStrayChunks(request, listing);
    if (own.some((head) => isLive(head) && !dropped.has(head))) {
      await dropClaims(session, [...dropped].sort(newestFirst));
      await dropLeftovers(session, unfinished);
    } else {
      // No later request will come to finish them.
      await dropClaims(session, [...dropped, ...unfinished].sort(newestFirst));
    }
    return session.changes;
  });
}

/** Drops the claims of an Update that moved to this cluster and never answered. */
export async function deleteUnanswered(session: Session, request: Request, physicalId: string): Promise<void> {
  await Lock.take(session, request, 'update', async () => {
    const own = (await session.claims.list()).filter((head) => sameOwner(head, request));
    await dropClaims(session, unanswered(own, parsePhysicalId(physicalId)));
  });
}

/**
 * CloudFormation invents an id when it stops waiting for a Create, which may finish all the same. That claim must be
 * told from one that the stack retained earlier under the same logical id.
 */
function overtakenCreate(own: readonly Head[], { request, history }: Lock, digest: string | undefined): Head[] {
  const isLatest = ({ order }: Head): boolean => !history.some((other) => other > order && other < request.order);
  const isRecent = ({ startedAt }: Head): boolean => request.startedAt - startedAt < OVERTAKEN_WITHIN_MS;
  return own.filter(
    (head) =>
      head.fromCreate && (head.state === 'lingering' || (head.digest === digest && isLatest(head) && isRecent(head))),
  );
}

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
  await session
    .within(LEFTOVER_MS, () => dropClaims(session, heads))
    .catch((error) => session.options.log({ action: 'earlier cleanup unfinished', why: messageOf(error) }));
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
