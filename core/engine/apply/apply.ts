import { messageOf } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { identity } from '../../objects/identity';
import { type Claim, type Head, isSureUndo, isUndo, prunedKeyOf, valuesIn } from '../claims/claim';
import { withMembers } from '../claims/item';
import { noteProgress } from '../claims/ledger';
import { parsePhysicalId } from '../claims/physical-id';
import type { Request } from '../claims/request';
import { beginDropping, dropClaims, dropLeftovers } from '../delete/drop';
import { awaitDeletesInFlight } from '../locks/in-flight';
import { Lock, Superseded } from '../locks/lock';
import { isUntouched } from '../rules/inverse';
import { unanswered } from '../rules/succession';
import type { Session } from '../session/session';
import { NotAllRestored } from '../write/not-restored';
import { noteOriginals } from '../write/originals';
import { recallSecrets } from '../write/recall';
import { readSecrets, valuesOf } from '../write/render';
import { check } from './check';
import type { Desired } from './desired';
import { type Application, prepare, type Prepared } from './prepare';
import { rollOut } from './rollout';
import { Sequence } from './sequence';
import type { RolloutInput } from './write-item';

export interface Applied {
  readonly physicalId: string;
  readonly outputs: Readonly<Record<string, string>>;
}

/** Writes a stored claim's items. A plan has a rollout of its own, which waits for nothing. */
export type RollOut = (session: Session, input: RolloutInput) => Promise<void>;

/** Creates or updates a resource: claims its objects, then writes them. Repeating it carries on where it stopped. */
export async function apply(
  unlocked: Session,
  application: Application,
  writeAll: RollOut = rollOut,
): Promise<Applied> {
  const held = parsePhysicalId(application.physicalId);
  // Looked up while the lock is taken. Any error comes up again when the kind is needed.
  const kinds = new Map(application.desired.inline.map((address) => [address.apiVersion, address]));
  kinds.forEach((kind) => void unlocked.discovery.find(kind).catch(() => undefined));

  return Lock.take(unlocked, application.request, held ? 'update' : 'create', async (session, { request }) => {
    const own = await session.claims.listOwn(request);
    session.ledger.enter();
    if (own.some(({ order }) => order > request.order)) throw new Superseded();
    const prepared = await prepare(session, { ...application, request }, own);
    if (prepared.earlier.some(({ requestId }) => requestId === prepared.claim.requestId))
      session.ledger.resume(prepared.claim);
    const abandoned = unanswered(own, held).filter(({ key }) => key !== prepared.claim.key);

    let done: RolledOut = { claim: prepared.claim, prunes: false };
    if (prepared.claim.state !== 'applied') {
      const input = await claimObjects(session, application.desired, prepared, abandoned);
      done = await rollOutAndRecord(session, input, prepared.pruned !== undefined, writeAll);
    } else if (application.isRenoted) {
      await session.ledger.recordConstruct(prepared.claim.key, application.desired.properties.Construct);
    }

    await dropWhatIsLeft(session, request, done, own, abandoned);
    return { physicalId: done.claim.physicalId, outputs: valuesIn(done.claim.outputs) };
  });
}

interface RolledOut {
  readonly claim: Claim;
  /** Objects have been set aside, to be pruned by this request. */
  readonly prunes: boolean;
}

/** Finds out whose each object is, and stores the claim. No object is written before this has returned. */
async function claimObjects(
  session: Session,
  desired: Desired,
  prepared: Prepared,
  abandoned: readonly Head[],
): Promise<RolloutInput> {
  const { Adopt: adopt, Prune: prune } = desired.properties;
  await recallSecrets(session, [prepared.claim, ...prepared.earlier]);
  const [secrets, { claim, live, overlaps }] = await Promise.all([
    readSecrets(session, prepared.claim.secrets, prepared.claim.direction),
    check(session, prepared, adopt),
  ]);
  const values = valuesOf(claim, secrets);
  await noteOriginals(session, claim.items);
  await beginDropping(session, abandoned);
  await session.ledger.begin(claim, prepared.pruned);
  if (overlaps) {
    await awaitDeletesInFlight(session, claim);
    // The namespace of CreateNamespace is not written if it was seen, and such a Delete may have removed it since.
    for (const { address } of claim.items.filter(({ wanted }) => wanted.role === 'implied')) {
      const now = await session.read(address, 'metadata');
      if (!now || now.metadata.deletionTimestamp) live.delete(identity(address));
    }
  }
  return { claim, sequence: new Sequence(claim), values, live, adopt, prune };
}

async function rollOutAndRecord(
  session: Session,
  input: RolloutInput,
  hasPruned: boolean,
  writeAll: RollOut,
): Promise<RolledOut> {
  const { claim } = input;
  const { ledger } = session;
  try {
    await writeAll(session, input);
    await noteUntouched(session, claim);
    const prunes = (await ledger.setLeavingAside(claim)) || hasPruned;
    await ledger.succeed(claim);
    return { claim, prunes };
  } catch (error) {
    // A write that was cut off by the clock may yet arrive.
    if (!(error instanceof OutOfTime)) await noteUntouched(session.inGrace(0.3), claim).catch(() => undefined);
    // Without this record the objects' marks still show what was created, so its failure must not hide the cause.
    await session
      .inGrace(0.9)
      .ledger.checkpoint(claim)
      .catch((failure) => session.options.log({ action: 'progress not recorded', why: messageOf(failure) }));
    // An undo that was refused one object still removes what the update added, as the stack may skip this resource.
    if (
      error instanceof NotAllRestored &&
      isSureUndo(claim.direction) &&
      ((await ledger.setLeavingAside(claim)) || hasPruned)
    ) {
      await ledger.checkpoint(claim);
      await dropLeftovers(session, [{ key: prunedKeyOf(claim) }]);
    }
    throw error;
  }
}

/** Notes which objects the update has ended without writing, before others change their versions. */
async function noteUntouched(session: Session, claim: Claim): Promise<void> {
  if (isUndo(claim.direction) || session.isDryRun) return;
  const unwritten = withMembers(claim.items).filter(({ progress }) => progress.versionBefore && !progress.writtenAt);
  const live = await session.readMany(
    unwritten.map(({ address }) => address),
    'metadata',
  );
  for (const item of unwritten)
    noteProgress(item, { untouched: isUntouched(item, live.get(identity(item.address))) || undefined });
}

/** Drops the resource's claims for which no Delete will come: of pruned objects, and of requests that never answered. */
async function dropWhatIsLeft(
  session: Session,
  request: Request,
  { claim, prunes }: RolledOut,
  own: readonly Head[],
  abandoned: readonly Head[],
): Promise<void> {
  const prunedKey = prunedKeyOf({ ...request, requestId: request.id });
  if (prunes || own.some(({ key }) => key === prunedKey)) await dropClaims(session, [{ key: prunedKey }]);
  const unfinished = own.filter(({ key, state }) => state === 'releasing' && key !== prunedKey);
  // An undo is not done until what the unanswered request wrote has been put back.
  if (isUndo(claim.direction)) await dropClaims(session, abandoned, { waits: true });
  await dropLeftovers(session, isUndo(claim.direction) ? unfinished : [...abandoned, ...unfinished]);
  for (const { address, wanted } of withMembers(claim.items)) {
    if (wanted.waitsSince === undefined || wanted.retain) continue;
    session.leave(
      address,
      "no cleanup follows, so it goes with the resource's next event after the stack has succeeded",
    );
  }
}
