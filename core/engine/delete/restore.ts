import { about } from '../../contract/failure';
import { normalize } from '../../fields/normalize';
import { deletesVolumesOnScaling, hasTemplatesReplicas } from '../../fields/replicas';
import { PromiseCache } from '../../net/promise-cache';
import { isHeadOnly } from '../../objects/head-only';
import { type Address, addressOf, displayName, identity } from '../../objects/identity';
import { isStamped, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, UNDO } from '../claims/claim';
import type { Holding } from '../claims/holdings';
import { isFound, isSameParent, type Item, newItem } from '../claims/item';
import { noteRestoring } from '../claims/ledger';
import { describeOwner, sameOwner } from '../claims/request';
import { isCleanedUpAfter } from '../rules/succession';
import type { Written } from '../session/driver';
import type { Session } from '../session/session';
import { isRefusal } from '../write/not-restored';
import { writeObject } from '../write/object';
import { setPatch } from '../write/patch';
import { readValues, render, type Values } from '../write/render';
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
  readonly awaited = new Map<Item, Item>();
  private readonly values = new PromiseCache<Values>();
  private readonly members = new PromiseCache<KubeObject[]>();
  /** Whose content each object has now, once that is no longer the dropped claim's. */
  private readonly restoredTo = new Map<Item, string>();

  constructor(private readonly dropped: Claim) {}

  /** Gives the object the content of its newest heir, unless that one wrote after the dropped claim did. */
  async handOver(session: Session, item: Item, live: KubeObject | undefined, heirs: readonly Holding[]): Promise<void> {
    const heir = authorAmong(heirs, this.dropped, item);
    if (heir && this.mayHaveWrittenAfter(heir, item, live) && this.restoredTo.get(item) !== heir.claim.key) {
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

  /** A scale-down that deletes volumes has waited for this cleanup, so the StatefulSet gets its heir's content now. */
  async finishScalingDown(session: Session, item: Item, live: KubeObject, heirs: readonly Holding[]): Promise<void> {
    const heir = heirs.find(
      (one) => isCleanedUpAfter(this.dropped, one.claim) && one.item.wanted.mode === 'Apply' && !one.item.wanted.role,
    );
    const mayBeDue = heir?.claim.state === 'applied' && deletesVolumesOnScaling(live) && hasTemplatesReplicas(live);
    if (mayBeDue && this.restoredTo.get(item) !== heir.claim.key) {
      await this.attempt(item, () => this.restore(session, item, live, heir));
    }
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
    if (waitFor && heir.claim.stackId === this.dropped.stackId) {
      const restored = newItem(
        item.address,
        { entry: item.wanted.entry, mode: 'Apply', waitFor },
        { uid: written.object.metadata.uid },
      );
      this.awaited.set(item, { ...restored, members: item.members, progress: { writtenAt: Date.now() } });
    }
    return written.object;
  }

  private async writeItem(
    session: Session,
    item: Item,
    live: KubeObject | undefined,
    heir: Holding,
  ): Promise<Written | undefined> {
    const { dropped: claim } = this;
    const object = await this.render(session, heir, item);
    if (!object) return undefined;
    // The record stays the dropped claim's: only its owner may write the heir's claim.
    noteRestoring(item, heir.item.wanted);
    if (!live) await session.ledger.recordNewObject(claim, item);
    const driver = await session.driverOf(item.address);
    return driver.write({ claim, item, object, live, adopt: false, markFor: heir.claim.stackId, direction: UNDO });
  }

  /** A member's content is in its release's record. If that lacks it, the release is about to be rolled back itself. */
  private async writeMember(
    session: Session,
    item: Item,
    live: KubeObject | undefined,
    heir: Holding,
  ): Promise<Written | undefined> {
    const parent = heir.item.wanted.memberOf as Address;
    const rendered = await this.members.obtain(identity(parent), async () => {
      const release = await session.read(parent);
      return (release && (await (await session.driverOf(parent)).members?.rendered(release))) ?? [];
    });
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
    for (const other of overridden) {
      // Claims of one resource share a manager, so only its newest counts.
      if (other !== others.find(({ claim }) => sameOwner(claim, other.claim))) continue;
      const fields = await this.render(session, other, item);
      if (fields) await setPatch(session, { claim: dropped, item, owner: other.claim }, fields);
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
    if (heir.claim.order < this.dropped.order || heir.item.wanted.role === 'implied') return true;
    // A Create that the stack has stopped waiting for writes on, past later requests. A killed one records no time.
    return (
      live !== undefined && (this.restoredTo.has(item) || (item.progress.writtenAt ?? Infinity) >= heir.claim.startedAt)
    );
  }

  /** Undefined if a secret that the content needs is gone, which must not block a Delete. */
  private async render(session: Session, { claim, item }: Holding, dropped: Item): Promise<KubeObject | undefined> {
    const values = this.values.obtain(claim.key, () => readValues(session, claim));
    try {
      return await render(session, item, await values);
    } catch (error) {
      const { SecretGone } = await import('../../aws/secrets');
      if (!(error instanceof SecretGone)) throw error;
      session.leave(dropped.address, `its earlier content cannot be restored: ${error.message}`);
      return undefined;
    }
  }
}
