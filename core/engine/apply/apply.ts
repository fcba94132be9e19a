import { messageOf } from '../../contract/failure';
import { type Claim, type Head, withMembers } from '../claims/claim';
import { parsePhysicalId } from '../claims/physical-id';
import { beginDropping, dropClaims, dropLeftovers } from '../delete/drop';
import { awaitDeletesInFlight } from '../locks/in-flight';
import { Lock, Superseded } from '../locks/lock';
import { directionOf, isSureUndo } from '../rules/direction';
import { prunedKeyOf, settled, unanswered } from '../rules/succession';
import type { Session } from '../session/session';
import { NotAllRestored } from '../write/not-restored';
import { recallSecrets } from '../write/recall';
import { readValues } from '../write/render';
import { check } from './check';
import { setLeavingAside } from './dropped-members';
import { type Application, prepare, type Prepared } from './prepare';
import { Rollout } from './rollout';

export interface Applied {
  readonly physicalId: string;
  readonly outputs: Readonly<Record<string, string>>;
}

/** Creates or updates a resource: claims its objects, then writes them. Repeating it carries on where it stopped. */
export async function apply(unlocked: Session, application: Application): Promise<Applied> {
  const held = parsePhysicalId(application.physicalId);
  // Looked up while the lock is taken. Any error comes up again when the kind is needed.
  const kinds = new Map(application.desired.inline.map((address) => [address.apiVersion, address]));
  kinds.forEach((kind) => void unlocked.discovery.find(kind).catch(() => undefined));

  return Lock.take(unlocked, application.request, held ? 'update' : 'create', async (session, { request }) => {
    const own = await session.claims.listOwn(request);
    if (own.some(({ order }) => order > request.order)) throw new Superseded();

    const prepared = await prepare(session, { ...application, request }, own);
    const { claim, earlier } = prepared;
    if (earlier.includes(claim)) application.onClaim?.(claim.physicalId);
    const abandoned = unanswered(own, held).filter(({ key }) => key !== claim.key);
    const pruned = { key: prunedKeyOf(request, request.id) };
    if (claim.state === 'applied' && application.isRenoted) await renote(session, claim, application);
    const prunes = claim.state !== 'applied' && (await claimAndRollOut(session, application, prepared, abandoned));

    if (prunes || own.some(({ key }) => key === pruned.key)) await dropClaims(session, [pruned]);
    // An undo is not done until what the unanswered request wrote has been put back.
    if (claim.rollback) await dropClaims(session, abandoned, { waits: true });
    await dropLeftovers(session, [
      ...(claim.rollback ? [] : abandoned),
      ...own.filter(({ key, state }) => state === 'releasing' && key !== pruned.key),
    ]);
    for (const { address, role, retain } of withMembers(claim.items)) {
      if (role === 'kept' && !retain)
        session.leave(address, "it holds data and rollback is off, so it goes with the resource's next event");
    }
    return { physicalId: claim.physicalId, outputs: outputValuesOf(claim) };
  });
}

export function outputValuesOf({ outputs }: Claim): Record<string, string> {
  return Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value as string]));
}

/** The stored claim, as the one in hand may have been completed from Helm's records. */
async function renote({ claims }: Session, { key }: Head, { desired }: Application): Promise<void> {
  const stored = await claims.load(key);
  if (stored) await claims.save({ ...stored, construct: desired.properties.Construct });
}

/** Says whether it has set objects aside to be pruned. */
async function claimAndRollOut(
  session: Session,
  { desired, onClaim }: Application,
  prepared: Prepared,
  abandoned: readonly Head[],
): Promise<boolean> {
  const { claim, pruned } = prepared;
  const { Adopt: adopt, Prune: prune } = desired.properties;
  await recallSecrets(session, [claim, ...prepared.earlier]);
  const [values, { live, entangled }] = await Promise.all([
    readValues(session, claim),
    check(session, prepared, adopt),
  ]);
  await beginDropping(session, abandoned);
  if (pruned) await session.claims.save(pruned);
  onClaim?.(claim.physicalId);
  await session.claims.save(claim);
  if (entangled) await awaitDeletesInFlight(session, claim);
  try {
    await new Rollout(session, { claim, values, live, adopt, application: { prune, onClaim } }).run();
    const prunesMembers = await setLeavingAside(session, claim);
    await session.claims.save(settled({ ...claim, state: 'applied' }));
    return prunesMembers || pruned !== undefined;
  } catch (error) {
    // Without this record the objects' marks still show what was created, so its failure must not hide the cause.
    await session
      .inGrace(0.9)
      .claims.save(claim)
      .catch((failure) => session.options.log({ action: 'progress not recorded', why: messageOf(failure) }));
    if (
      error instanceof NotAllRestored &&
      isSureUndo(directionOf(claim)) &&
      ((await setLeavingAside(session, claim)) || pruned)
    ) {
      await session.claims.save(claim);
      await dropLeftovers(session, [{ key: prunedKeyOf(claim, claim.requestId) }]);
    }
    throw error;
  }
}
