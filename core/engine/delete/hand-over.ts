import { about } from '../../contract/failure';
import type { LiveObjects } from '../../kube/objects';
import { addressOf, displayName, identity } from '../../objects/identity';
import { RETAINED_LABEL } from '../../objects/marks';
import { inRanks, stageOf } from '../../objects/order';
import { establish } from '../apply/establish';
import { unlistedMembers } from '../apply/members';
import { type Claim, isFound, isSameParent, isWhole, type Item, needsOf, withMembers } from '../claims/claim';
import { type Holding, holdingsIn } from '../claims/holdings';
import { among, type Listed, listedPrints } from '../claims/listing';
import { sameOwner } from '../claims/request';
import { sharing, sharingOrNeeding } from '../claims/sieve';
import type { Doomed } from '../session/driver';
import { claimsListing, readForRules } from '../session/lookup';
import type { Session } from '../session/session';
import { type Case, heirsOf, judge, type Judgement, wanting } from '../write/gate';
import { disown, finishMove, mark, withdrawFields } from './disown';
import { Restorer } from './restore';

/** What is left of a dropped claim once the others have taken what they want. */
export interface Remainder {
  readonly doomed: readonly Doomed[];
  /** The Namespaces and CRDs that may go once their contents allow it. */
  readonly cascading: readonly Case[];
  /** Why objects could not get their earlier content back. */
  readonly refusals: readonly unknown[];
  readonly listing: readonly Listed[];
}

/** Gives each object of a dropped claim to the claim that still wants it, or leaves it to its owner. */
export async function handOver(session: Session, claim: Claim, restorer = new Restorer(claim)): Promise<Remainder> {
  for (;;) {
    const items = claim.items.filter(({ mode }) => mode !== 'Read');
    const [listing, live] = await Promise.all([
      session.claims.list(claim.state === 'lingering' ? sharingOrNeeding(claim) : sharing(claim)),
      readForRules(session, withMembers(items).filter(isWhole)),
    ]);
    const others = await claimsListing(
      session,
      listing.filter(({ key }) => key !== claim.key),
      claim,
      items,
      live,
    );
    const pass = new Pass(session, claim, restorer, {
      live,
      holdingsOf: holdingsIn(others),
      isListed: among(listing.map(listedPrints)),
    });
    const writesBefore = restorer.writes;
    await pass.decideAll(items);
    const release = pass.doomed.find(({ item }) => item.members);
    if (release && (await learnMembers(session, claim, release))) continue;
    // A release that has been rolled back has other members than it had.
    if (restorer.writes === writesBefore) for (const item of items) await pass.decideMembers(item);
    // A claim that got an object back may have been dropped meanwhile, without seeing what we did.
    if (restorer.writes > writesBefore) continue;
    await session.client.each(pass.afterwards, (step) => step());
    return { doomed: pass.doomed, cascading: pass.cascading, refusals: [...restorer.refusals.values()], listing };
  }
}

/** Adds to a release that is to go what an upgrade by hand has added to it. Says whether there was any. */
async function learnMembers(session: Session, claim: Claim, { item, live }: Doomed): Promise<boolean> {
  const unlisted = item.members ? await unlistedMembers(session, item, live) : [];
  const objects = await readForRules(session, unlisted);
  for (const member of unlisted) {
    const object = objects.get(identity(member.address));
    establish(claim, { item: member, live: object, holdings: [], adopt: false, parentExists: true });
    item.members?.push(member);
  }
  return unlisted.length > 0;
}

interface Sight {
  readonly live: LiveObjects;
  readonly holdingsOf: (item: Item) => Holding[];
  readonly isListed: (name: string) => boolean;
}

/** One look at the cluster, and what follows from it. */
class Pass {
  doomed: Doomed[] = [];
  readonly cascading: Case[] = [];
  /** Done only if this look is the last. */
  readonly afterwards: (() => Promise<void>)[] = [];

  constructor(
    private readonly session: Session,
    private readonly claim: Claim,
    private readonly restorer: Restorer,
    private readonly sight: Sight,
  ) {}

  async decideAll(items: readonly Item[], isRendered: (item: Item) => boolean = () => false): Promise<void> {
    for (const stage of inRanks(items, ({ address }) => stageOf(address).apply)) {
      await this.session.client.each(stage, (item) =>
        this.decide(item, isRendered(item)).catch((error) => {
          throw about(displayName(item.address), error);
        }),
      );
    }
  }

  /** The members that go are deleted by their release, if that goes too, so that its hooks run around them. */
  async decideMembers(parent: Item): Promise<void> {
    if (!parent.members) return;
    const live = this.sight.live.get(identity(parent.address));
    const going = this.doomed.find(({ item }) => item === parent);
    const { members } = await this.session.driverOf(parent.address);
    const rendered = live && !going ? await members?.rendered(live) : undefined;
    const ids = new Set(rendered?.map((object) => identity(addressOf(object))));
    for (const member of parent.members) member.writtenAt = parent.writtenAt;
    const others = this.doomed.splice(0);
    await this.decideAll(parent.members, ({ address }) => ids.has(identity(address)));
    this.doomed = going
      ? others.map((one) => (one === going ? { ...one, members: this.doomed } : one))
      : [...others, ...this.doomed];
  }

  private async decide(item: Item, isRendered: boolean): Promise<void> {
    const { session, claim, restorer } = this;
    const [live, holdings] = [this.sight.live.get(identity(item.address)), this.sight.holdingsOf(item)];
    if (item.mode === 'Patch') {
      const patches = wanting(item, holdings).filter((one) => one.item.mode === 'Patch');
      if (!item.retain || patches.some((one) => sameOwner(one.claim, claim)))
        return restorer.undoPatch(session, item, patches);
      return void this.afterwards.push(async () => session.leave(item.address, 'the patch is retained'));
    }
    if (!live)
      return item.recreate
        ? restorer.handOver(session, item, undefined, heirsOf({ claim, item, holdings }))
        : undefined;

    const subject: Case = { claim, item, live, holdings, isRendered, cause: 'drop' };
    const judgement = judge(session, subject);
    const { verdict, heirs } = judgement;
    if (verdict.action === 'delete') this.doomed.push({ item, live, verdict });
    else if (verdict.action === 'delete on commit') this.cascading.push(subject);
    else if (verdict.action === 'keep') this.afterwards.push(() => this.keep(subject, judgement));
    else if (!isRendered) {
      await restorer.handOver(session, item, live, heirs);
      this.afterwards.push(async () => {
        if (!heirs.some((heir) => isSameParent(heir.item, item))) session.record('kept', item.address, verdict.why);
        if (!restorer.refusals.has(item)) await finishMove(session, claim, item, live, heirs);
      });
    }
  }

  private async keep({ item, live, isRendered }: Case, { verdict, facts, heirs }: Judgement): Promise<void> {
    const { session, claim } = this;
    if (item.role === 'implied' || isFound(item)) return;
    if (!isRendered) session.leave(item.address, verdict.why);
    if (item.role === 'crd') return;
    // The label keeps its Namespace and CRD from being deleted, so it is needed only where a claim lists those.
    const isInDanger = needsOf(item).some(this.sight.isListed);
    if (!facts.origin) {
      // Under another UID it may have been restored from a backup, and is as precious as before.
      const isPrecious = item.retain || item.origin === 'adopted' || facts.holdsData;
      if (isPrecious && isInDanger && heirs.length === 0)
        await mark(session, live, { labels: { [RETAINED_LABEL]: 'true' } });
    } else if (item.memberOf) {
      if (isInDanger) await disown(session, live, true, facts.retained ? claim.stackId : undefined);
    } else if (item.origin === 'system' && !facts.retained) await withdrawFields(session, live);
    else await disown(session, live, facts.retained || isInDanger, facts.retained ? claim.stackId : undefined);
  }
}
