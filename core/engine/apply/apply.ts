import { messageOf } from '../../contract/failure';
import type { Change } from '../change';
import type { Claim } from '../claims/claim';
import { awaitDeletesInFlight } from '../claims/in-flight';
import { Lock, Superseded } from '../claims/lock';
import { parsePhysicalId } from '../claims/physical-id';
import { beginDropping, dropClaims, dropLeftovers } from '../delete/drop';
import { type Request, sameOwner } from '../request';
import { prunedKeyOf, unanswered } from '../rules/succession';
import type { Session } from '../session';
import { check } from './check';
import type { Desired } from './desired';
import { prepare } from './prepare';
import { readValues } from './render';
import { Rollout } from './rollout';

export interface Application {
  readonly request: Request;
  readonly desired: Desired;
  /** The id that the stack holds. Absent on a Create. */
  readonly physicalId?: string;
  /** Called before the claim is written: from then on even a failure must answer with this id. */
  readonly onClaim?: (physicalId: string) => void;
}

export interface Applied {
  readonly physicalId: string;
  readonly outputs: Readonly<Record<string, string>>;
  readonly changes: readonly Change[];
}

/** Creates or updates a resource: claims its objects, then writes them. Repeating it carries on where it stopped. */
export async function apply(unlocked: Session, application: Application): Promise<Applied> {
  const held = parsePhysicalId(application.physicalId);
  // Looked up while the lock is taken. Any error comes up again when the kind is needed.
  const kinds = new Map(application.desired.inline.map((address) => [address.apiVersion, address]));
  kinds.forEach((kind) => void unlocked.discovery.find(kind).catch(() => undefined));

  return Lock.take(unlocked, application.request, held ? 'update' : 'create', async (session, { request }) => {
    const listing = await session.claims.list();
    const own = listing.filter((head) => sameOwner(head, request));
    if (own.some(({ order }) => order > request.order)) throw new Superseded();

    const { claim, pruned, earlier } = await prepare(session, request, held, own, application.desired);
    if (earlier.includes(claim)) application.onClaim?.(claim.physicalId);
    const abandoned = unanswered(own, held).filter(({ key }) => key !== claim.key);
    if (claim.state !== 'applied') {
      const adopt = application.desired.properties.Adopt;
      const [values, checked] = await Promise.all([
        readValues(session, claim),
        check(session, claim, earlier, listing, adopt),
      ]);
      await beginDropping(session, abandoned);
      if (pruned) await session.claims.save(pruned);
      application.onClaim?.(claim.physicalId);
      await session.claims.save(claim);
      if (checked.entangled) await awaitDeletesInFlight(session, claim);
      await rollOutAndRecord(session, claim, new Rollout(session, { claim, values, live: checked.live, adopt }));
    }

    const prunedKey = prunedKeyOf(request);
    if (pruned || own.some(({ key }) => key === prunedKey)) await dropClaims(session, [{ key: prunedKey }]);
    await dropLeftovers(session, [
      ...abandoned,
      ...own.filter(({ key, state }) => state === 'releasing' && key !== prunedKey),
    ]);
    const outputs = Object.entries(claim.outputs).map(([name, { value }]) => [name, value as string]);
    return { physicalId: claim.physicalId, outputs: Object.fromEntries(outputs), changes: session.changes };
  });
}

async function rollOutAndRecord(session: Session, claim: Claim, rollout: Rollout): Promise<void> {
  try {
    await rollout.run();
    await session.claims.save({ ...claim, state: 'applied' });
  } catch (error) {
    // Without this record the objects' marks still show what was created, so its failure must not hide the cause.
    await session
      .inGrace(0.9)
      .claims.save(claim)
      .catch((failure) => session.options.log({ action: 'progress not recorded', why: messageOf(failure) }));
    throw error;
  }
}
