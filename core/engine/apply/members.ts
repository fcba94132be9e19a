import { digest } from '../../basics/digest';
import { Failure } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { holdsData } from '../../objects/data';
import { type Address, addressOf, displayName, identity, providedBy } from '../../objects/identity';
import { hasKeepPolicy, KEEP_POLICY, MOVING_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isLive, isSameParent, type Item, needsOf, needsOfAll } from '../claims/claim';
import { type Holding, holdingsIn, isRecorded } from '../claims/holdings';
import { sharing } from '../claims/sieve';
import { mark } from '../delete/disown';
import { awaitDeletesInFlight, isEntangled } from '../locks/in-flight';
import type { Write } from '../session/driver';
import { claimsListing, readForRules } from '../session/lookup';
import type { Session } from '../session/session';
import { staleOwnersOf } from '../write/owners';
import { fateOf, moveToNewKey, noteOwnersOfVolumes } from './dropped-members';
import { establish, NotOurs, passBy } from './establish';

/** What a request knows of a release's members once they are in its claim. */
export interface Admitted {
  readonly live: LiveObjects;
  /** The other claims that list them. */
  readonly others: readonly Claim[];
}

const FOREIGN_REMEDY =
  'What exists cannot be imported into the release. Remove it, or have the chart name it otherwise. To keep it, first ' +
  'list it in a Custom::Kubernetes of this stack with Adopt. From another stack, Adopt on the release is enough.';

/**
 * Records what a release is about to write, in its claim, and refuses what is someone else's. With the role `crd` these
 * are added to its members. Without, they replace all others, and those that are dropped get their fate.
 */
export async function admitMembers(
  session: Session,
  request: Write,
  objects: readonly KubeObject[],
  role?: 'crd',
): Promise<Admitted> {
  const { claim, item: parent, application } = request;
  const before = parent.members ?? [];
  const wanted = new Map(objects.map((object) => [identity(addressOf(object)), object]));
  const members = [...wanted.values()].map((object) => memberFor(parent, object, role));
  const absent = before.filter(({ address }) => !wanted.has(identity(address)));
  const stays = ({ role: its, retain }: Item): boolean =>
    role === 'crd' || its === 'crd' || (its === 'kept' && !!retain && application?.prune === 'Never');
  const unlisted = role
    ? []
    : (await unlistedMembers(session, parent, request.live)).filter(({ address }) => !wanted.has(identity(address)));
  const dropped = [...absent.filter((member) => !stays(member)), ...unlisted];

  const concerned = [...members, ...dropped];
  const live = await readForRules(session, concerned);
  const ownRecords = holdingsIn([claim]);
  const isKnown = (member: Item): boolean => {
    const object = live.get(identity(member.address));
    return !object || ownRecords(member).some((holding) => isRecorded(holding, object));
  };
  // Listed after the read, so that whoever takes an object later has changed its version by then.
  const needsListing = dropped.length > 0 || !members.every(isKnown);
  const listing = needsListing ? await session.claims.list(sharing({ items: concerned, needs: [] })) : undefined;
  const rest = listing?.filter(({ key }) => key !== claim.key) ?? [];
  const others = await claimsListing(session, rest, claim, concerned, live);

  const holdingsOf = holdingsIn([claim, ...others]);
  const moving = await establishMembers(session, request, members, wanted, live, holdingsOf);
  for (const item of unlisted) {
    const facts = { item, live: live.get(identity(item.address)), holdings: holdingsOf(item) };
    establish(claim, { ...facts, adopt: request.adopt, parentExists: true });
  }
  await noteOwnersOfVolumes(session, dropped, live);
  const leaving: Item[] = [];
  let needsCleanup = false;
  for (const member of dropped) {
    const fate = await fateOf(session, request, member, live.get(identity(member.address)), others);
    if (fate === 'replace the claim') needsCleanup = true;
    else if (fate) leaving.push(fate);
  }
  if (needsCleanup) await moveToNewKey(session, request);

  const newNeeds = members.flatMap(needsOf).filter((need) => !claim.needs.includes(need));
  const added = members.filter((member) => ownRecords(member).length === 0);
  parent.members = [...absent.filter(stays), ...members, ...leaving];
  claim.needs = needsOfAll(claim.items);
  if (JSON.stringify(sorted(before)) !== JSON.stringify(sorted(parent.members)) || needsCleanup)
    await session.claims.save(claim);
  const newcomers = { ...claim, items: added, needs: newNeeds };
  if (application && (listing ? isEntangled(newcomers, listing) : added.length > 0))
    await awaitDeletesInFlight(session, claim);
  for (const object of moving) await markAsMoving(session, object);
  return { live, others };
}

/** What a release has and its claim does not know of, as it was installed or upgraded by hand. */
export async function unlistedMembers(session: Session, parent: Item, live: KubeObject | undefined): Promise<Item[]> {
  const rendered = live && (await (await session.driverOf(parent.address)).members?.rendered(live));
  const known = new Set(parent.members?.map(({ address }) => identity(address)));
  return (rendered ?? []).filter((one) => !known.has(identity(addressOf(one)))).map((one) => memberFor(parent, one));
}

export function memberFor(parent: Item, object: KubeObject, role?: 'crd'): Item {
  return {
    address: addressOf(object),
    entry: parent.entry,
    mode: 'Apply',
    role,
    memberOf: parent.address,
    provides: providedBy(object),
    holdsData: holdsData(object) || undefined,
    retain: hasKeepPolicy(object) || undefined,
  };
}

/** Gives the live objects that come from another resource. */
async function establishMembers(
  session: Session,
  { claim, item: parent, live: installed, adopt, direction }: Write,
  members: readonly Item[],
  wanted: ReadonlyMap<string, KubeObject>,
  live: LiveObjects,
  holdingsOf: (item: Item) => Holding[],
): Promise<KubeObject[]> {
  const conflicts: string[] = [];
  const moving: KubeObject[] = [];
  for (const item of members) {
    const id = identity(item.address);
    const [object, holdings] = [live.get(id), holdingsOf(item)];
    const { origin, why } = establish(claim, { item, live: object, holdings, adopt, parentExists: !!installed });
    if (!origin && direction.way === 'undo') passBy(session, item, why);
    else if (!origin)
      conflicts.push(`${item.address.kind} "${item.address.name}"${inNamespace(item.address)} (${why})`);
    const isLent = holdings.some(
      (one) => isLive(one.claim) && one.claim !== claim && !isSameParent(one.item, item) && !one.item.role,
    );
    if (object && origin && isLent && !item.retain && !item.role && direction.way === 'forward') moving.push(object);
    const [stale] = direction.way === 'forward' ? await staleOwnersOf(session, wanted.get(id) as KubeObject) : [];
    if (stale) {
      throw new Failure(
        `${displayName(item.address)}: its owner ${stale.kind} ${stale.name} does not have that uid here`,
        {
          remedy: `Kubernetes would delete it at once. Remove ownerReferences from the chart of ${parent.address.name}.`,
        },
      );
    }
  }
  if (conflicts.length > 0) throw new NotOurs(conflicts, FOREIGN_REMEDY);
  return moving;
}

/** Should the stack go back to a provider that knows no members, Helm's own policy keeps its rollback from deleting it. */
async function markAsMoving(session: Session, live: KubeObject): Promise<void> {
  if (KEEP_POLICY in (live.metadata.annotations ?? {})) return;
  await mark(session, live, { annotations: { [KEEP_POLICY]: 'keep', [MOVING_ANNOTATION]: 'true' } });
}

const inNamespace = ({ namespace }: Address): string => (namespace ? ` in ${namespace}` : '');

/** A form in which equal records are equal text. */
function sorted(members: readonly Item[]): string[] {
  return members.map((member) => digest(member)).sort();
}
