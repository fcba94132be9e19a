import { about } from '../../contract/failure';
import { type Admitted, memberWrites } from '../../engine/apply/members';
import type { Item } from '../../engine/claims/item';
import { isUntouched, leavesAlone, liveVersionOf } from '../../engine/rules/inverse';
import type { Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { restoreFromCopy } from '../../engine/write/give-back';
import { type Address, byIdentity, displayName, identity, idOf } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import { renderedObjects } from '../record/members';
import type { ReleaseRecord } from '../record/storage';
import { hookObjectsOf, isEditable, type Voucher } from '../record/voucher';

/** Helm at work from a record, in a rollback or an uninstall. Beyond an editor's reach, it writes only what a voucher covers. */
export class Replay {
  /** The objects that Helm is told have been written, although they are not. */
  private passedBy: ReadonlySet<string> = new Set();
  private hooks = new Map<string, KubeObject>();

  constructor(
    private readonly session: Session,
    private readonly release: Item,
    private readonly voucher: Voucher,
    /** The live objects from before the update, which stand in for the record's that the voucher does not cover. */
    private copies: readonly KubeObject[],
  ) {}

  /** The members that a rollback to this record leaves the release with. */
  async membersIn(record: ReleaseRecord): Promise<KubeObject[]> {
    const { session, release, voucher } = this;
    const recorded = await renderedObjects(session, record.manifest, release.address.namespace as string);
    const covered = recorded.filter((one) => voucher.covers(one));
    const [written, listed] = [new Set(covered.map(idOf)), new Set(recorded.map(idOf))];
    const isComplete = voucher.isComplete([...recorded, ...(await this.learnHooks(record))]);
    const copied = new Set(this.copies.map(idOf));
    // Leaving an object out of the record must not get it deleted, unless it is the update that made it.
    const staying = (release.members ?? []).filter(({ address, wanted, progress }) => {
      const id = identity(address);
      if (written.has(id) || copied.has(id) || wanted.role === 'crd' || isEditable(release.address, address))
        return false;
      return listed.has(id) || (!wanted.role && !isComplete && progress.versionBefore !== liveVersionOf(undefined));
    });
    const live = await session.objects.readMany(staying.map(({ address }) => address));
    for (const { address } of staying.filter((member) => !isUntouched(member, live.get(identity(member.address))))) {
      session.leave(address, "only Helm's record has what it was, and others may have written that");
    }
    this.passedBy = new Set([...listed, ...copied, ...live.keys()].filter((id) => !written.has(id)));
    this.copies = this.copies.filter((one) => !written.has(idOf(one)));
    return [...covered, ...this.copies, ...live.values()];
  }

  /** Gives back the objects that there are copies of. Due before Helm records that the rollback is over. */
  async restoreCopies(request: Write, admitted: Admitted): Promise<void> {
    const writeFor = memberWrites(request, admitted);
    for (const stage of inRanks(this.copies, (one) => stageOf(one).apply)) {
      await this.session.client.each(stage, async (copy) => {
        const write = { ...writeFor(copy), isInverse: request.isInverse };
        if (!write.item.ownership.origin || leavesAlone(write)) return;
        await restoreFromCopy(this.session, write, copy).catch((error: unknown) => {
          throw about(displayName(write.item.address), error);
        });
      });
    }
  }

  /** Notes which of a record's hooks are covered, and gives them all. */
  async learnHooks(record: ReleaseRecord): Promise<KubeObject[]> {
    const hooks = await hookObjectsOf(this.session, record, this.release.address);
    this.hooks = byIdentity(hooks.filter((one) => this.voucher.covers(one)));
    return hooks;
  }

  passesBy(address: Address): boolean {
    return this.passedBy.has(identity(address));
  }

  mayWriteHook(address: Address): boolean {
    return isEditable(this.release.address, address) || this.hooks.has(identity(address));
  }

  /** Helm may read a record otherwise than we do, so what we have checked is what is sent. A patch names no kind. */
  checked(address: Address, sent: KubeObject, member?: KubeObject): KubeObject {
    const checked =
      sent.kind && !isEditable(this.release.address, address) && (member ?? this.hooks.get(identity(address)));
    return checked ? { ...checked, apiVersion: address.apiVersion } : sent;
  }
}
