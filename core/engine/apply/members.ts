import { Failure } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { addressOf, displayName, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { isUndo, newestFirst } from '../claims/claim';
import { holdingsIn, isRecorded } from '../claims/holdings';
import { type Item, memberFor, needsOf } from '../claims/item';
import { noteMembers, noteProgress } from '../claims/ledger';
import { awaitDeletesInFlight, overlapsOthers } from '../locks/in-flight';
import { aboutToWrite } from '../rules/inverse';
import { NotOurs } from '../rules/ownership';
import type { Write } from '../session/driver';
import { readForRules, unlistedMembers } from '../session/lookup';
import type { Session } from '../session/session';
import { Gate } from '../write/gate';
import { noteOriginals } from '../write/originals';
import { staleOwnersOf } from '../write/owners';
import { anyRefusedHasGone, assign, type Assignment, orPassedBy } from './check';
import { anyScalesVolumesAway } from './commit';
import { fatesOf, mayGetCleanup, versionsOfLeft } from './dropped-members';

/** What a request knows of a release's members once they are in its claim. */
export interface Admitted {
  readonly live: LiveObjects;
  /** Given if the release drops any member. */
  readonly gate?: Gate;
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
  const { claim, item: parent, prune } = request;
  const rendered = new Map(objects.map((object) => [identity(addressOf(object)), object]));
  const isAbsent = ({ address }: Item): boolean => !rendered.has(identity(address));
  const stays = ({ wanted }: Item): boolean =>
    role === 'crd' || wanted.role === 'crd' || (wanted.role === 'kept' && !!wanted.retain && prune === 'Never');
  const fresh = [...rendered.values()].map((object) => memberFor(parent, object, role));
  const absent = (parent.members ?? []).filter(isAbsent);
  const listed = absent.filter((member) => !stays(member));
  const unlisted = role ? [] : (await unlistedMembers(session, parent, request.live)).filter(isAbsent);

  const concerned = [...fresh, ...listed, ...unlisted];
  const live = await readForRules(session, concerned);
  const ownRecords = holdingsIn([claim]);
  const isKnown = (member: Item): boolean => {
    const object = live.get(identity(member.address));
    return !object || ownRecords(member).some((holding) => isRecorded(holding, object));
  };
  // Other claims matter only to what is dropped, or exists without being this claim's.
  const needsOthers = concerned.length > fresh.length || !fresh.every(isKnown);
  const gate = needsOthers ? await Gate.open(session, claim, concerned, live) : undefined;
  const assignTo = (item: Item, parentExists: boolean): Assignment => {
    const holdings = [...ownRecords(item), ...(gate?.holdingsOf(item) ?? [])].sort((a, b) =>
      newestFirst(a.claim, b.claim),
    );
    return assign(claim, {
      item,
      live: live.get(identity(item.address)),
      holdings,
      adopt: request.adopt,
      parentExists,
      isParentAdopted: parent.ownership.origin === 'adopted',
    });
  };

  const assignments = fresh.map((item) => assignTo(item, !!request.live));
  if (await anyRefusedHasGone(session, assignments)) return admitMembers(session, request, objects, role);
  if (!isUndo(request.direction)) await refuseWhatCannotBeWritten(session, parent, assignments, objects);
  const members = assignments.map(({ item, refusal }) => {
    const ifLeft = request.isInverse ? parent.progress.versionsLeft?.[identity(item.address)] : undefined;
    const { versionBefore = ifLeft, untouched } = ownRecords(item)[0]?.item.progress ?? {};
    const known = { ...item, progress: { versionBefore, untouched } };
    return orPassedBy(session, { item: aboutToWrite(known, live, request.direction), refusal });
  });
  const dropped = [...listed, ...unlisted.map((item) => assignTo(item, true).item)];
  const fates = gate && (await fatesOf(session, request, dropped, gate));

  const added = members.filter((member) => ownRecords(member).length === 0);
  const newcomers = {
    ...claim,
    items: added,
    needs: members.flatMap(needsOf).filter((need) => !claim.needs.includes(need)),
  };
  const all = [...absent.filter(stays), ...members, ...(fates?.staying ?? [])];
  const scalesDown =
    !!prune && prune !== 'Immediate' && (await anyScalesVolumesAway(session, objects, request.direction));
  await noteOriginals(session, members);
  if (fates?.forCleanup.length || (scalesDown && (await mayGetCleanup(session, claim)))) {
    noteMembers(parent, all);
    if (gate && fates) noteProgress(parent, { versionsLeft: versionsOfLeft(request, fates, live, gate) });
    await session.ledger.moveToNewKey(claim, fates?.forCleanup);
  } else await session.ledger.recordMembers(claim, parent, all);
  if (prune && (gate ? overlapsOthers(newcomers, gate.listing) : added.length > 0))
    await awaitDeletesInFlight(session, claim);
  return { live, gate };
}

/** Makes the write of each object that has been admitted, from the write of its release. */
export function memberWrites(
  { claim, item: parent, adopt, direction, prune }: Write,
  { live }: Admitted,
): (object: KubeObject) => Write {
  const members = new Map(parent.members?.map((member) => [identity(member.address), member]));
  return (object) => {
    const id = identity(addressOf(object));
    const item = members.get(id) ?? memberFor(parent, object);
    return { claim, item, object, live: live.get(id), adopt, direction, prune };
  };
}

async function refuseWhatCannotBeWritten(
  session: Session,
  parent: Item,
  assignments: readonly Assignment[],
  objects: readonly KubeObject[],
): Promise<void> {
  for (const object of objects) {
    const [stale] = await staleOwnersOf(session, object);
    if (!stale) continue;
    throw new Failure(
      `${displayName(addressOf(object))}: its owner ${stale.kind} ${stale.name} does not have that uid here`,
      {
        remedy: `Kubernetes would delete it at once. Remove ownerReferences from the chart of ${parent.address.name}.`,
      },
    );
  }
  const conflicts = assignments.flatMap(({ item: { address }, refusal }) =>
    refusal
      ? `${address.kind} "${address.name}"${address.namespace ? ` in ${address.namespace}` : ''} (${refusal})`
      : [],
  );
  if (conflicts.length > 0) throw new NotOurs(conflicts, FOREIGN_REMEDY);
}
