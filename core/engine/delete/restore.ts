import { PromiseCache } from '../../net/promise-cache';
import { isStamped, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { setPatch } from '../apply/patch';
import { readValues, render, type Values } from '../apply/render';
import type { Claim, Item } from '../claims/claim';
import type { Holding } from '../claims/holdings';
import { describeOwner, sameOwner } from '../request';
import type { Session } from '../session';

/** The heir whose content the object should have, if that is for the dropped claim to write. */
function authorAmong(heirs: readonly Holding[], dropped: Claim): Holding | undefined {
  // CreateNamespace has no say in a namespace that an entry lists.
  const listed = heirs.filter(({ item }) => item.role !== 'implied');
  const authors = (listed.length > 0 ? listed : heirs).filter(({ item }) => item.mode === 'Apply' && item.content);
  // One that has not succeeded may hold anything. If it is the later request, its own write or its rollback decides.
  const author = authors.find(({ claim }) => claim.state === 'applied' || claim.order > dropped.order);
  return author?.claim.state === 'applied' ? author : undefined;
}

/** Undoes what a dropped claim wrote to objects that stay. */
export class Restorer {
  writes = 0;
  private readonly values = new PromiseCache<Values>();
  /** Whose content each object has now, once that is no longer the dropped claim's. */
  private readonly restoredTo = new Map<Item, string>();

  constructor(
    private readonly session: Session,
    private readonly dropped: Claim,
  ) {}

  /** Gives the object the content of its newest heir, unless that one wrote after the dropped claim did. */
  async handOver(item: Item, live: KubeObject | undefined, heirs: readonly Holding[]): Promise<void> {
    const { session, dropped } = this;
    const driver = await session.driverOf(item.address);
    const heir = authorAmong(heirs, dropped);
    const isDue = heir && this.mayHaveWrittenAfter(heir, item, live) && this.restoredTo.get(item) !== heir.claim.key;
    const object = isDue && (await this.render(heir, item));
    if (heir && object) {
      // The record stays the dropped claim's: only its owner may write the heir's claim.
      Object.assign(item, { mode: 'Apply', ignore: heir.item.ignore, recreate: item.recreate ?? heir.item.recreate });
      if (!live) {
        item.uid = undefined;
        await session.claims.save(dropped);
      }
      const written = await driver.write({
        claim: dropped,
        item,
        object,
        live,
        adopt: false,
        markFor: heir.claim.stackId,
      });
      if (written.action !== 'unchanged') session.record('restored', item.address, describeOwner(heir.claim));
      this.restoredTo.set(item, heir.claim.key);
      this.writes++;
      live = written.object;
    }
    const uid = live?.metadata.uid as string;
    // The heirs know an earlier object of this name, which the dropped claim has since created anew.
    if (live && item.origin === 'created' && !isStamped(live) && heirs.some((one) => (one.item.uid ?? uid) !== uid)) {
      await driver.mark(live, { annotations: { [UID_ANNOTATION]: uid } });
    }
  }

  /** Puts back the other patches of the object where the dropped one overrode them, and the original values elsewhere. */
  async undoPatch(item: Item, others: readonly Holding[]): Promise<void> {
    const { session, dropped } = this;
    const overridden = others.filter(({ claim }) => claim.state === 'applied' && claim.order < dropped.order).reverse();
    const outcome = overridden.map(({ claim }) => claim.key).join() + `/${others.length}`;
    if (this.restoredTo.get(item) === outcome) return;
    const successor = others.find(({ claim }) => sameOwner(claim, dropped));
    for (const other of overridden) {
      // Claims of one resource share a manager, so only its newest counts.
      if (other !== others.find(({ claim }) => sameOwner(claim, other.claim))) continue;
      const fields = await this.render(other, item);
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
    if (!item.content || item.role === 'implied') return false;
    if (heir.claim.order < this.dropped.order || heir.item.role === 'implied') return true;
    // A Create that the stack has stopped waiting for writes on, past later requests. A killed one records no time.
    return live !== undefined && (this.restoredTo.has(item) || (item.writtenAt ?? Infinity) >= heir.claim.startedAt);
  }

  /** Undefined if a secret that it needs is gone, which must not block a Delete. */
  private async render({ claim, item }: Holding, dropped: Item): Promise<KubeObject | undefined> {
    const values = this.values.obtain(claim.key, () => readValues(this.session, claim));
    try {
      return await render(this.session, item, await values);
    } catch (error) {
      const { SecretGone } = await import('../../aws/secrets');
      if (!(error instanceof SecretGone)) throw error;
      this.session.record('kept', dropped.address, `its earlier content cannot be restored: ${error.message}`);
      return undefined;
    }
  }
}
