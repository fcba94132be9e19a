import { about } from '../../contract/failure';
import { displayName, identity } from '../../objects/identity';
import { belongsTo, RETAINED_LABEL } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import type { Claim } from '../claims/claim';
import { heirsAmong, type Holding, holdingsIn, isRecorded, wanting } from '../claims/holdings';
import { isFound, isSameParent, type Item, needsOf } from '../claims/item';
import { noteMembers, noteProgress } from '../claims/ledger';
import { among, listedPrints } from '../claims/listing';
import { sameOwner } from '../claims/request';
import { isUntouched } from '../rules/inverse';
import { ownershipFor } from '../rules/ownership';
import type { Permit } from '../session/driver';
import { readForRules, unlistedMembers } from '../session/lookup';
import type { Session } from '../session/session';
import { Gate, type Judgement } from '../write/gate';
import { discardCopy } from '../write/originals';
import { disown, finishMove, mark, withdrawFields } from './disown';
import type { ItemWithLive } from './remove';
import { Restorer } from './restore';

/** What is left of a dropped claim once the others have taken what they want. */
export interface Remainder {
  readonly permits: readonly Permit[];
  /** The Namespaces and CRDs that may go once their contents allow it. */
  readonly cascading: readonly ItemWithLive[];
  readonly gate: Gate;
}

/** Gives each object of a dropped claim to the claim that still wants it, or leaves it to its owner. */
export async function handOver(session: Session, claim: Claim, restorer = new Restorer(claim)): Promise<Remainder> {
  const items = claim.items.filter(({ wanted }) => wanted.mode !== 'Read');
  for (;;) {
    const gate = await Gate.open(session, claim, items);
    const pass = new Pass(session, claim, restorer, gate);
    const writesBefore = restorer.writes;
    await pass.decideAll(items);
    const release = pass.permits.find(({ item }) => item.members);
    if (release && (await learnMembers(session, claim, release))) continue;
    // A release that has been rolled back has other members than it had.
    if (restorer.writes === writesBefore) for (const item of items) await pass.decideMembers(item);
    // A claim that got an object back may have been dropped meanwhile, without seeing what we did.
    if (restorer.writes > writesBefore) continue;
    await session.client.each(pass.afterwards, (step) => step());
    return { permits: pass.permits, cascading: pass.cascading, gate };
  }
}

/** Adds to a release that is to go what an upgrade by hand has added to it. Says whether there was any. */
async function learnMembers(session: Session, claim: Claim, { item: parent, live }: Permit): Promise<boolean> {
  const unlisted = await unlistedMembers(session, parent, live);
  const objects = await readForRules(session, unlisted);
  const learnt = unlisted.map((item): Item => {
    const facts = { item, live: objects.get(identity(item.address)), holdings: [], adopt: false, parentExists: true };
    return { ...item, ownership: ownershipFor(claim, facts).ownership ?? {} };
  });
  noteMembers(parent, [...(parent.members ?? []), ...learnt]);
  return learnt.length > 0;
}

/** What follows from one look at the cluster. */
class Pass {
  permits: Permit[] = [];
  readonly cascading: ItemWithLive[] = [];
  /** Done only if this look is the last. */
  readonly afterwards: (() => Promise<void>)[] = [];
  private readonly ownRecordsOf: (item: Item) => Holding[];
  private readonly isListed: (name: string) => boolean;
  /** The items whose objects go to another resource, or were never the stack's. */
  private readonly passedOn = new Set<Item>();

  constructor(
    private readonly session: Session,
    private readonly claim: Claim,
    private readonly restorer: Restorer,
    private readonly gate: Gate,
  ) {
    this.ownRecordsOf = holdingsIn([claim]);
    this.isListed = among(gate.listing.map(listedPrints));
  }

  async decideAll(items: readonly Item[]): Promise<void> {
    for (const stage of inRanks(items, ({ address }) => stageOf(address).apply)) {
      await this.session.client.each(stage, (item) =>
        this.decide(item).catch((error) => {
          throw about(displayName(item.address), error);
        }),
      );
    }
  }

  /** The members that go are deleted by their release, if that goes too, so that its hooks run around them. */
  async decideMembers(parent: Item): Promise<void> {
    if (!parent.members) return;
    for (const member of parent.members) noteProgress(member, { writtenAt: parent.progress.writtenAt });
    const others = this.permits.splice(0);
    await this.decideAll(parent.members);
    const skipsHooks = parent.members.some((member) => this.passedOn.has(member) && !member.wanted.provides);
    this.permits = others.some(({ item }) => item === parent)
      ? others.map((permit) => (permit.item === parent ? { ...permit, members: this.permits, skipsHooks } : permit))
      : [...others, ...this.permits];
  }

  private async decide(item: Item): Promise<void> {
    const { session, claim, restorer, gate } = this;
    if (item.wanted.mode === 'Patch') return this.decidePatch(item);
    const judgement = await gate.judge(item, 'drop');
    if (!judgement) {
      // A recreation may have been killed after it had deleted the object.
      const heirs =
        item.wanted.recreate || item.ownership.replacing ? heirsAmong(gate.holdingsOf(item), item, claim.stackId) : [];
      return restorer.handOver(session, item, undefined, heirs);
    }

    const { live, verdict, facts, heirs, permit, isRendered } = judgement;
    if (heirs.length > 0 || !facts.origin || facts.origin === 'adopted') this.passedOn.add(item);
    if (permit) this.permits.push(permit);
    else if (verdict.action === 'delete on commit') this.cascading.push({ item, live });
    else if (verdict.action === 'keep') {
      if (facts.origin) await restorer.giveBack(session, item, live);
      // The heir may have replaced the StatefulSet, for another size of its volumes.
      else
        await restorer.finishScalingDown(
          session,
          item,
          live,
          heirs.filter((heir) => isRecorded(heir, live)),
        );
      this.afterwards.push(() => this.keep(item, judgement));
    } else {
      await restorer.finishScalingDown(session, item, live, heirs);
      if (isRendered) return;
      await restorer.handOver(session, item, live, heirs);
      this.afterwards.push(async () => {
        if (!heirs.some((heir) => isSameParent(heir.item, item))) session.record('kept', item.address, verdict.why);
        if (!restorer.refusals.has(item)) await finishMove(session, claim, item, live, heirs);
      });
    }
  }

  private async decidePatch(item: Item): Promise<void> {
    const { session, claim, restorer, gate } = this;
    const patches = wanting(item, gate.holdingsOf(item)).filter((one) => one.item.wanted.mode === 'Patch');
    const stays = item.wanted.retain && !patches.some((one) => sameOwner(one.claim, claim));
    if (stays) this.afterwards.push(async () => session.leave(item.address, 'the patch is retained'));
    else await restorer.undoPatch(session, item, patches);
  }

  /** A member of a renamed release may have a record under each name. That of its present release decides. */
  private hasMovedWithinClaim(item: Item, live: KubeObject): boolean {
    return this.ownRecordsOf(item).some((one) => {
      const { memberOf } = one.item.wanted;
      return one.item !== item && !!memberOf && belongsTo(memberOf, live) && isRecorded(one, live);
    });
  }

  private async keep(item: Item, { live, verdict, facts, heirs, isRendered }: Judgement): Promise<void> {
    const { session, claim } = this;
    const { wanted, ownership } = item;
    if (wanted.role === 'implied' || isFound(item) || this.restorer.refusals.has(item)) return;
    if (!facts.origin && this.hasMovedWithinClaim(item, live)) return;
    await discardCopy(session, item, live);
    if (!isRendered && !heirs.some((heir) => isRecorded(heir, live))) session.leave(item.address, verdict.why);
    // An adoption that never wrote its object has left no mark, and a policy may refuse any write.
    if (wanted.role === 'crd' || (ownership.original && isUntouched(item, live))) return;
    // The label keeps an object's Namespace and CRD from being deleted, so it is needed only where a claim may do that.
    const isNotOurs = (need: string): boolean =>
      claim.items.some(
        (one) => one.wanted.provides === need && one.ownership.origin === 'adopted' && !one.ownership.takenBy,
      );
    const isInDanger = needsOf(item).some((need) => this.isListed(need) && !isNotOurs(need));
    // A stack of the same name takes back what is retained, and what has stayed for another object's sake.
    const isRetained = facts.retained || !!facts.companion;
    const retainedBy = isRetained ? claim.stackId : undefined;
    if (!facts.origin) {
      // Under another UID the object may have been restored from a backup, and is as precious as before.
      const mustStay = wanted.retain || ownership.origin === 'adopted' || facts.holdsData;
      if (mustStay && ownership.origin && isInDanger && heirs.length === 0)
        await mark(session, live, { labels: { [RETAINED_LABEL]: 'true' } });
    } else if (wanted.memberOf) {
      if (isInDanger || (isRetained && !isRendered)) await disown(session, live, isInDanger, retainedBy);
    } else if (ownership.origin === 'system' && !facts.retained) await withdrawFields(session, live);
    else await disown(session, live, isRetained || isInDanger, retainedBy);
  }
}
