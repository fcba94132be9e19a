import { messageOf } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import { type Claim, type Head, isLive, isWhole } from '../claims/claim';
import { awaitDeletesInFlight, isEntangled } from '../claims/in-flight';
import { type Listed, namesOf } from '../claims/listing';
import { parsePhysicalId, type PhysicalId } from '../claims/physical-id';
import { type Lineage, prunedBefore, prunedKeyOf, storedSources, succeed, unanswered } from '../rules/succession';
import { Superseded, Lock } from '../claims/lock';
import type { Desired } from './desired';
import { resolveReferences, producerOf } from './references';
import { locate } from './locate';
import { establishAll, holdingsIn, NotOurs } from '../rules/ownership';
import { inheritedValues } from './patch';
import { dropClaims, dropLeftovers, beginDropping } from '../delete/delete';
import { readValues } from './render';
import { type Request, sameOwner } from '../request';
import { Rollout } from './rollout';
import type { Change, Session } from '../session';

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
export async function apply(session: Session, application: Application): Promise<Applied> {
  const held = parsePhysicalId(application.physicalId);
  // Looked up while the lock is taken. Any error comes up again when the kind is needed.
  const kinds = new Map(application.desired.inline.map((address) => [address.apiVersion, address]));
  kinds.forEach((kind) => void session.discovery.find(kind).catch(() => undefined));

  return Lock.take(session, application.request, held ? 'update' : 'create', async ({ request }) => {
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

export interface Prepared {
  readonly claim: Claim;
  readonly pruned?: Claim;
  /** The resource's stored claims that were read on the way. */
  readonly earlier: readonly Claim[];
}

/** Works out the claim that a request stands for. Writes nothing. */
export async function prepare(
  session: Session,
  request: Request,
  held: PhysicalId | undefined,
  own: readonly Head[],
  desired: Desired,
): Promise<Prepared> {
  const load = async (matches: (head: Head) => boolean): Promise<Claim | undefined> => {
    const head = own.find((head) => isLive(head) && matches(head));
    return head && session.claims.load(head.key);
  };
  const begun = await load(({ requestId, digest }) => requestId === request.id && digest === desired.digest);
  if (begun) return { claim: begun, earlier: [begun] };

  const [current, reverted] = await Promise.all([
    load(({ key }) => key === held?.key),
    load(({ key, digest }) => key === held?.replaced && digest === desired.digest),
  ]);
  const lineage: Lineage = { current, reverted };
  const earlier = [current, reverted].filter((claim) => claim !== undefined);
  const items = await desired.items(storedSources(earlier), session.deadline);
  await locate(session, items, desired.properties.Namespace);
  const { outputs, secrets } = resolveReferences(items, desired.properties);
  return { ...succeed(request, held, lineage, desired, { items, outputs, secrets }), earlier };
}

export interface Checked {
  readonly live: LiveObjects;
  /** Another resource lists some of the objects, or what they live in. */
  readonly entangled: boolean;
}

/** Finds out whose each object is, and refuses those of others. Writes nothing. */
export async function check(
  session: Session,
  claim: Claim,
  earlier: readonly Claim[],
  listing: readonly Listed[],
  adopt: boolean,
): Promise<Checked> {
  const unwritten = claim.items.filter((item) => isWhole(item) && item.role !== 'kept' && !item.writtenAt);
  const loadOthers = async (listed: readonly Listed[]): Promise<Claim[]> => {
    const unread = listed.filter(({ key }) => !earlier.some((claim) => claim.key === key));
    return [...earlier, ...(await session.claims.loadMentioning(unread, namesOf(claim.items)))];
  };
  const [live, listed] = await Promise.all([
    session.objects.readMany(
      unwritten.map(({ address }) => address),
      'metadata',
    ),
    loadOthers(listing),
  ]);
  const pruned = claim.rollback ? prunedBefore(earlier) : [];
  let others = listed;
  try {
    establishAll(claim, live, [...others, ...pruned], false);
  } catch (error) {
    if (!(error instanceof NotOurs)) throw error;
    // Another resource of the stack may have claimed and created the object since the claims were listed.
    listing = await session.claims.list();
    others = await loadOthers(listing);
    establishAll(claim, live, [...others, ...pruned], adopt);
  }
  inheritMemories(claim, live, others);
  return { live, entangled: isEntangled(claim, listing) };
}

/** What the cluster can no longer tell: the values that a patch replaced, and the outputs of what ran once. */
function inheritMemories(claim: Claim, live: LiveObjects, others: readonly Claim[]): void {
  const holdingsOf = holdingsIn(others);
  for (const item of claim.items.filter(({ mode }) => mode === 'Patch')) {
    item.before = inheritedValues(holdingsOf(item).map((holding) => holding.item));
  }
  const gone = claim.items.filter(
    (item) => item.mode === 'CreateOnly' && item.ready && !live.has(identity(item.address)),
  );
  for (const output of Object.values(claim.outputs)) {
    const producer = producerOf(output, gone);
    const known = (producer ? holdingsOf(producer) : []).flatMap((holding) => Object.values(holding.claim.outputs));
    output.value ??= known.find(
      ({ address, jsonPath, value }) =>
        value && jsonPath === output.jsonPath && identity(address) === identity(output.address),
    )?.value;
  }
}

async function rollOutAndRecord(session: Session, claim: Claim, rollout: Rollout): Promise<void> {
  try {
    await rollout.run();
    await session.claims.save({ ...claim, state: 'applied' });
  } catch (error) {
    // Without this record the objects' marks still show what was created, so its failure must not hide the cause.
    await session
      .inGrace(0.9, () => session.claims.save(claim))
      .catch((failure) => session.options.log({ action: 'progress not recorded', why: messageOf(failure) }));
    throw error;
  }
}
