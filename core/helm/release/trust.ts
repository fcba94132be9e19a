import { Failure } from '../../contract/failure';
import type { Item } from '../../engine/claims/item';
import { noteTrusted } from '../../engine/claims/ledger';
import type { Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { isRefusal } from '../../engine/write/not-restored';
import { OutOfTime } from '../../net/deadline';
import { addressOf, groupKind, identity, idOf } from '../../objects/identity';
import { belongsTo } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { fingerprintOf } from '../chart/spec';
import { renderedObjects, withHelmMarks } from '../record/members';
import { storedIn } from '../record/release';
import { LABELS, type ReleaseRecord, type Revision } from '../record/storage';
import { hookObjectsOf, isEditable, Voucher, withNewest } from '../record/voucher';
import { Replay } from '../review/replay';
import { previewRelease } from './compare';

/** What a chart comes to, hooks included, as a record would list it. */
export interface RenderedAgain {
  readonly objects: readonly KubeObject[];
  readonly hooks: readonly KubeObject[];
  readonly crds: readonly KubeObject[];
}

/** Renders the wanted chart again, for content that Helm's record cannot be trusted with. Gives the failure if it cannot. */
export async function renderAgain(
  session: Session,
  wanted: KubeObject,
  live: KubeObject,
): Promise<RenderedAgain | Failure> {
  const { namespace } = live.metadata;
  const bounded = session.within(session.deadline.remainingMs() / 3);
  try {
    const { record, crds, unchecked } = await previewRelease(
      bounded,
      { ...wanted, metadata: { ...wanted.metadata, namespace } },
      live,
    );
    const objects = await renderedObjects(session, record?.manifest, namespace as string);
    const hooks = record ? await hookObjectsOf(session, record, addressOf(live)) : [];
    // Without its CRDs, a chart that has objects of their kinds cannot be rendered.
    return unchecked && crds.length === 0 ? new Failure(unchecked) : { objects, hooks, crds };
  } catch (error) {
    if (!isRefusal(error) && !(error instanceof OutOfTime)) throw error;
    return error as Failure;
  }
}

/**
 * Prepares the rollback of an update from this revision. If the claim does not vouch for the revision, as after an adoption
 * or an upgrade by hand, the rollback gets the objects beyond an editor's reach from copies of the live ones.
 */
export async function prepareRollback(
  session: Session,
  item: Item,
  revision: Revision,
  recorded: readonly KubeObject[],
): Promise<void> {
  const fingerprint = revision.labels[LABELS.content] ?? '';
  noteTrusted(item, { vouched: withNewest(item.ownership.vouched, fingerprint) });
  // After a failed attempt, the live objects are no longer as they were found.
  if (item.ownership.asFound?.revision === revision.number) return;
  const voucher = new Voucher(item, fingerprint);
  // No claim holds the value of a Secret.
  const open = recorded.filter((one) => !voucher.covers(one) && groupKind(one) !== '/Secret');
  const live = [...(await session.objects.readMany(open.map(addressOf))).values()];
  const objects = live.filter((one) => belongsTo(item.address, one)).map(({ status: _status, ...rest }) => rest);
  noteTrusted(item, { asFound: objects.length > 0 ? { revision: revision.number, objects } : undefined });
}

/** The members of a revision that stays. Beyond an editor's reach, its record can neither add one nor drop one. */
export async function membersToClaim(
  session: Session,
  { claim, item, object }: Write,
  live: KubeObject,
): Promise<KubeObject[]> {
  const recorded = await renderedObjects(session, storedIn(live).record.manifest, item.address.namespace as string);
  const voucher = new Voucher(item, fingerprintOf(object, claim.stackId));
  const covered = recorded.filter((one) => voucher.covers(one));
  const listed = new Set(covered.map(idOf));
  const hooks = await hookObjectsOf(session, storedIn(live).record, item.address);
  const members = voucher.isComplete([...recorded, ...hooks])
    ? []
    : (item.members ?? []).filter(({ wanted }) => !wanted.role);
  const open = [...recorded.map(addressOf), ...members.map(({ address }) => address)].filter(
    (address) => !listed.has(identity(address)) && !isEditable(item.address, address),
  );
  const objects = [...(await session.objects.readMany(open)).values()];
  return [...withHelmMarks(covered, live), ...objects.filter((one) => belongsTo(item.address, one))];
}

export interface PlannedReplay {
  readonly replay: Replay;
  /** The record's members are covered or copied, and none has been taken out. */
  readonly isSound: boolean;
  /** All of the command's hooks are covered. */
  readonly mayRunHooks: boolean;
}

/** What a rollback or an uninstall may write from a record. Hooks that the claim does not cover are rendered again. */
export async function replayOf(
  session: Session,
  { item, live }: Pick<Write, 'item'> & { live: KubeObject },
  record: ReleaseRecord | undefined,
  command: 'rollback' | 'delete',
  wanted?: { object: KubeObject; fingerprint?: string },
  copies: readonly KubeObject[] = [],
): Promise<PlannedReplay> {
  const manifest = command === 'rollback' ? record?.manifest : '';
  const members = await renderedObjects(session, manifest, item.address.namespace as string);
  const hooks = record ? await hookObjectsOf(session, record, item.address, command) : [];
  const stored = new Voucher(item, wanted?.fingerprint);
  const again =
    wanted && !hooks.every((one) => stored.covers(one)) && (await renderAgain(session, wanted.object, live));
  const voucher = new Voucher(item, wanted?.fingerprint, again && !(again instanceof Failure) ? again.hooks : []);
  const copied = new Set(copies.map(idOf));
  const all = [...members, ...(record ? await hookObjectsOf(session, record, item.address) : [])];
  return {
    replay: new Replay(session, item, voucher, copies),
    isSound: members.every((one) => voucher.covers(one) || copied.has(idOf(one))) && voucher.isComplete(all) !== false,
    mayRunHooks: hooks.every((one) => voucher.covers(one)),
  };
}
