import { Failure } from '../../contract/failure';
import type { Item } from '../../engine/claims/item';
import { isUntouched, liveVersionOf } from '../../engine/rules/inverse';
import type { Session } from '../../engine/session/session';
import { type Address, displayName, identity, idOf } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { renderedObjects } from '../record/members';
import type { ReleaseRecord } from '../record/storage';
import { hookObjectsOf, isEditable, type Voucher } from '../record/voucher';

/** What a rollback or an uninstall, which Helm makes from a record, may write beyond an editor's reach. */
export interface Replay {
  readonly voucher: Voucher;
  /** The record's members are covered, and none has been taken out. */
  readonly isSound: boolean;
  /** The voucher covers all of the command's hooks. */
  readonly mayRunHooks: boolean;
}

/** The objects of a record that a rollback goes back to, and the addresses of the members that it must pass by. */
export async function replayedMembers(
  session: Session,
  release: Item,
  { voucher }: Replay,
  record: ReleaseRecord,
): Promise<{ objects: KubeObject[]; passedBy: Set<string> }> {
  const recorded = await renderedObjects(session, record.manifest, release.address.namespace as string);
  const objects = recorded.filter((one) => voucher.covers(one));
  const written = new Set(objects.map(idOf));
  const listed = new Set(recorded.map(idOf));
  const isComplete = voucher.isComplete([...recorded, ...(await hookObjectsOf(session, record, release.address))]);
  // Leaving an object out of the record must not get it deleted, unless it is the update that made it.
  const staying = (release.members ?? []).filter(({ address, wanted, progress }) => {
    const id = identity(address);
    if (written.has(id) || wanted.role === 'crd' || isEditable(release.address, address)) return false;
    return listed.has(id) || (!wanted.role && !isComplete && progress.versionBefore !== liveVersionOf(undefined));
  });
  const live = await session.objects.readMany(staying.map(({ address }) => address));
  for (const { address } of staying.filter((member) => !isUntouched(member, live.get(identity(member.address))))) {
    session.leave(address, "only Helm's record has what it was, and others may have written that");
  }
  const passedBy = new Set([...listed, ...live.keys()].filter((id) => !written.has(id)));
  return { objects: [...objects, ...live.values()], passedBy };
}

export class NotVouchedFor extends Failure {
  constructor(address: Address) {
    super(`its record lists ${displayName(address)}, which the stack did not put there`, {
      remedy: "Someone may have edited Helm's record. Try again.",
    });
  }
}
