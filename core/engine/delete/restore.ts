import { about } from '../../contract/failure';
import { normalize } from '../../fields/normalize';
import { deletesVolumesOnScaling, hasTemplatesReplicas } from '../../fields/replicas';
import { PromiseCache } from '../../net/promise-cache';
import { isHeadOnly } from '../../objects/head-only';
import { type Address, addressOf, displayName, identity } from '../../objects/identity';
import { belongsTo, isStamped, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isUndo, UNDO } from '../claims/claim';
import type { Holding } from '../claims/holdings';
import { isFound, isSameParent, type Item, newItem, type Wanted } from '../claims/item';
import { noteRestoring, noteUid } from '../claims/ledger';
import { describeOwner, sameOwner } from '../claims/request';
import { cameRightAfter, isUntouched } from '../rules/inverse';
import { isCleanedUpAfter } from '../rules/succession';
import type { Write, Written } from '../session/driver';
import { vouchedMembers } from '../session/lookup';
import type { Session } from '../session/session';
import { renderFor } from '../write/gone-secrets';
import { isRefusal } from '../write/not-restored';
import { writeObject } from '../write/object';
import { setPatch } from '../write/patch';
import { readValues, type Values } from '../write/render';
import { memberRoute } from '../write/routes';
import { mark } from './disown';

/** The heir whose content the object should have, if that is for the dropped claim to write. */
function authorAmong(heirs: readonly Holding[], dropped: Claim, item: Item): Holding | undefined {
  // CreateNamespace has no say in a namespace that an entry lists.
  const listed = heirs.filter(({ item }) => item.wanted.role !== 'implied');
  const hasContent = (other: Item): boolean =>
    other.wanted.memberOf ? !other.wanted.role : other.wanted.mode === 'Apply' && !!other.wanted.content;
  const authors = (listed.length > 0 ? listed : heirs).filter((heir) => hasContent(heir.item));
  // Never restore from a claim that is not `applied`: its content may be broken. If such a claim is the later request,
  // its own write or its rollback decides, so no older claim's content is restored either.
  const author = authors.find(({ claim }) => claim.state === 'applied' || claim.order > dropped.order);
  // A release puts back its own members.
  return author?.claim.state === 'applied' && !isSameParent(author.item, item) ? author : undefined;
}

/** Undoes what a dropped claim wrote to objects that stay. One object's refusal does not stop the others. */
export class Restorer {
  writes = 0;
  readonly refusals = new Map<Item, unknown>();
  /** What has been put back for the stack itself and is to be waited for, as items that have been written. */
  readonly awaited = new Map<string, Item>();
  private readonly values = new PromiseCache<Values>();
  private readonly members = new PromiseCache<KubeObject[]>();
  /** The objects that are offered an heir's content, although the dropped claim has not written them. */
  private readonly unwritten = new Set<Item>();
  /** Whose content each object has now, once that is no longer the dropped claim's. */
  private readonly restoredTo = new Map<Item, string>();

  constructor(
    private readonly dropped: Claim,
    /** The stack has asked for the claim to go. Otherwise it is being pruned, which shows no commit. */
    private readonly isAskedFor = false,
  ) {}

  /** Gives the object the content of its newest heir, unless that one wrote after the dropped claim did. */
  async handOver(session: Session, item: Item, live: KubeObject | undefined, heirs: readonly Holding[]): Promise<void> {
    const heir = authorAmong(heirs, this.dropped, item);
    if (heir && this.mayHaveWrittenAfter(heir, item, live) && this.restoredTo.get(item) !== heir.claim.key) {
      if (live && !item.members && !this.restoredTo.has(item) && isUntouched(item, live)) this.unwritten.add(item);
      else this.unwritten.delete(item);
      live = (await this.attempt(item, () => this.restore(session, item, live, heir))) ?? live;
    }
    const uid = live?.metadata.uid as string;
    // The heirs know an earlier object of this name, which the dropped claim has since created anew.
    const isUnknownTo = ({ item: other }: Holding): boolean =>
      (other.ownership.uid ?? uid) !== uid && (!other.wanted.memberOf || !!other.wanted.holdsData);
    if (live && item.ownership.origin === 'created' && !isStamped(live) && heirs.some(isUnknownTo)) {
      await this.attempt(item, () => mark(session, live, { annotations: { [UID_ANNOTATION]: uid } }));
    }
  }

  /** The refusals to take back what the dropped claim wrote. Any other fails no undo, and its object is only named. */
  failures(session: Session): unknown[] {
    return [...this.refusals].flatMap(([item, refusal]) => {
      if (!this.unwritten.has(item)) return [refusal];
      session.leave(item.address, 'this resource had not changed it, and the cluster refuses to write it');
      return [];
    });
  }

  /** A scale-down that deletes volumes has waited for this cleanup, so the StatefulSet gets its heir's content now. */
  async finishScalingDown(session: Session, item: Item, live: KubeObject, heirs: readonly Holding[]): Promise<void> {
    const heir = heirs.find(
      (one) => isCleanedUpAfter(this.dropped, one.claim) && one.item.wanted.mode === 'Apply' && !one.item.wanted.role,
    );
    const mayBeDue =
      this.isAskedFor && heir?.claim.state === 'applied' && deletesVolumesOnScaling(live) && hasTemplatesReplicas(live);
    if (mayBeDue && this.restoredTo.get(item) !== heir.claim.key) {
      noteUid(item, live.metadata.uid);
      await this.attempt(item, () => this.restore(session, item, live, heir));
    }
  }

  /** Undoes the adoption of an object that no claim wants any longer. */
  async giveBack(session: Session, item: Item, live: KubeObject): Promise<void> {
    const { original } = item.ownership;
    if (!original || session.isDryRun || this.restoredTo.has(item) || isUntouched(item, live)) return;
    await this.attempt(item, async () => {
      const write = { claim: this.dropped, item, live, adopt: false, direction: UNDO, isInverse: true };
      await (await session.driverOf(item.address)).giveBack(write, original);
      this.restoredTo.set(item, 'its owner');
      this.writes++;
      session.record('restored', item.address, 'its adoption is undone');
      this.awaitLater(item, item.wanted.waitFor, live);
    });
  }

  undoPatch(session: Session, item: Item, others: readonly Holding[]): Promise<void> {
    return this.attempt(item, () => this.restorePatches(session, item, others));
  }

  private async attempt<T>(item: Item, work: () => Promise<T>): Promise<T | undefined> {
    if (this.refusals.has(item)) return undefined;
    return work().catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      // The write may have got half way, so the cluster is looked at again.
      this.writes++;
      return void this.refusals.set(item, about(displayName(item.address), error));
    });
  }

  private async restore(
    session: Session,
    item: Item,
    live: KubeObject | undefined,
    heir: Holding,
  ): Promise<KubeObject | undefined> {
    const written = await (heir.item.wanted.memberOf
      ? this.writeMember(session, item, live, heir)
      : this.writeItem(session, item, live, heir));
    if (!written) return undefined;
    this.restoredTo.set(item, heir.claim.key);
    this.writes++;
    if (written.action === 'kept') return undefined;
    if (written.action !== 'unchanged') session.record('restored', item.address, describeOwner(heir.claim));
    const {
      wanted: { waitFor },
    } = heir.claim.items.find(({ members }) => members?.includes(heir.item)) ?? heir.item;
    if (heir.claim.stackId === this.dropped.stackId) this.awaitLater(item, waitFor, written.object);
    return written.object;
  }

  private awaitLater(
    { address, wanted: { entry, terms }, members }: Item,
    waitFor: Wanted['waitFor'],
    live: KubeObject,
  ): void {
    const restored = newItem(address, { entry, mode: 'Apply', waitFor, terms }, { uid: live.metadata.uid });
    if (waitFor) this.awaited.set(identity(address), { ...restored, members, progress: { writtenAt: Date.now() } });
  }

  private async writeItem(
    session: Session,
    item: Item,
    live: KubeObject | undefined,
    heir: Holding,
  ): Promise<Written | undefined> {
    const { dropped: claim } = this;
    const isInverse = cameRightAfter(claim, heir.claim);
    const write = { claim, item, live, adopt: false, markFor: heir.claim.stackId, direction: UNDO, isInverse };
    const rendered = await this.render(session, write, heir);
    if (!rendered) return undefined;
    // The record stays the dropped claim's: only its owner may write the heir's claim.
    noteRestoring(item, heir.item.wanted);
    if (!live) await session.ledger.recordNewObject(claim, item);
    return (await session.driverOf(item.address)).write({ ...write, ...rendered });
  }

  /** A member's content is in its release's records. If those lack it, the release is about to be rolled back itself. */
  private async writeMember(
    session: Session,
    item: Item,
    live: KubeObject | undefined,
    heir: Holding,
  ): Promise<Written | undefined> {
    const parent = heir.item.wanted.memberOf as Address;
    const rendered = await this.members.obtain(identity(parent), () => vouchedMembers(session, heir));
    const content = rendered.find((object) => identity(addressOf(object)) === identity(item.address));
    if (!content || !live || isHeadOnly(content)) return undefined;
    const write = { claim: this.dropped, item, object: normalize(content), live, adopt: false, direction: UNDO };
    return writeObject(session, write, memberRoute(session, write));
  }

  /** Puts back the other patches of the object where the dropped one overrode them, and the original values elsewhere. */
  private async restorePatches(session: Session, item: Item, others: readonly Holding[]): Promise<void> {
    const { dropped } = this;
    const overridden = others.filter(({ claim }) => claim.state === 'applied' && claim.order < dropped.order).reverse();
    const outcome = overridden.map(({ claim }) => claim.key).join() + `/${others.length}`;
    if (this.restoredTo.get(item) === outcome) return;
    const successor = others.find(({ claim }) => sameOwner(claim, dropped));
    const write = { claim: dropped, item, live: undefined, adopt: false, direction: UNDO };
    const isAsItWas = item.progress.untouched && successor && cameRightAfter(dropped, successor.claim);
    for (const other of isAsItWas ? [] : overridden) {
      // Claims of one resource share a manager, so only its newest counts.
      if (other !== others.find(({ claim }) => sameOwner(claim, other.claim))) continue;
      const fields = await this.render(session, write, other);
      if (fields) await setPatch(session, { claim: dropped, item, owner: other.claim }, fields.object);
    }
    if (!successor) {
      await setPatch(session, { claim: dropped, item, owner: dropped });
      session.record('restored', item.address, 'the patch is undone');
    }
    this.restoredTo.set(item, outcome);
    if (others.length > 0) this.writes++;
  }

  private mayHaveWrittenAfter(heir: Holding, item: Item, live: KubeObject | undefined): boolean {
    if (
      item.wanted.memberOf
        ? item.wanted.role === 'kept' || isFound(item)
        : !item.wanted.content || item.wanted.role === 'implied'
    )
      return false;
    if (heir.item.wanted.role === 'implied') return true;
    // Between two releases, the object's own marks say which of them wrote last.
    if (live && item.wanted.memberOf && heir.item.wanted.memberOf && belongsTo(item.wanted.memberOf, live)) return true;
    if (cameRightAfter(this.dropped, heir.claim) && !this.restoredTo.has(item) && isUntouched(item, live)) return false;
    // A later undo has not written what its own update had left untouched.
    if (heir.claim.order < this.dropped.order || (isUndo(heir.claim.direction) && heir.item.progress.untouched))
      return true;
    // A Create that the stack has stopped waiting for writes on, past later requests. A killed one records no time.
    return (
      live !== undefined && (this.restoredTo.has(item) || (item.progress.writtenAt ?? Infinity) >= heir.claim.startedAt)
    );
  }

  private async render(
    session: Session,
    write: Omit<Write, 'object'>,
    { claim, item }: Holding,
  ): ReturnType<typeof renderFor> {
    return renderFor(session, write, item, await this.values.obtain(claim.key, () => readValues(session, claim, UNDO)));
  }
}
