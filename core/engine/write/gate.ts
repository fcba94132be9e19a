import { digest } from '../../basics/digest';
import { ignoreReplaced } from '../../kube/errors';
import type { LiveObjects } from '../../kube/objects';
import { PromiseCache } from '../../net/promise-cache';
import { holdsData } from '../../objects/data';
import { isDisposableKind } from '../../objects/disposable';
import { addressOf, displayName, identity, namespaceAddress, providedBy } from '../../objects/identity';
import { belongsTo, hasKeepPolicy, isRetained, MADE_FOR_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Claim } from '../claims/claim';
import { heirsAmong, type Holding, holdingsIn, isRecorded, wanting } from '../claims/holdings';
import { isSameParent, isWhole, type Item, needsOf, newItem, type Wanted, withMembers } from '../claims/item';
import { among, type Listed, mentions } from '../claims/listing';
import { describeOwner, sameOwner } from '../claims/request';
import { sharing, sharingOrNeeding } from '../claims/sieve';
import { type Cause, decideDeletion, type DeletionFacts, type Verdict } from '../rules/deletion';
import type { Permit } from '../session/driver';
import { claimsListing, readForRules } from '../session/lookup';
import type { Session } from '../session/session';
import { boundCompanionOf, occupantOf } from './companions';
import { contentsOf } from './contents';
import { anchor, Dependents, type Descendants, NO_DESCENDANTS } from './dependents';
import { OwnerChains } from './owner-chains';

/**
 * Why an object is to go.
 * - `drop`: its claim is dropped. A Namespace or CRD is put off until the `sweep`, which looks at what is in it.
 * - `upgrade`: its release no longer renders it.
 * - `recreate`, `resize`: another takes its name. In a resize, a StatefulSet's pods and volumes stay.
 * - `rerun`, `discard`: it is in no claim. That is a hook or pod which comes back, or a hook that this run has made.
 */
export type Occasion = 'drop' | 'sweep' | 'upgrade' | 'recreate' | 'resize' | 'rerun' | 'discard';

const CAUSES: Readonly<Record<Occasion, Cause>> = {
  drop: 'drop',
  sweep: 'drop',
  upgrade: 'upgrade',
  recreate: 'replace',
  resize: 'replace',
  rerun: 'replace',
  discard: 'replace',
};

export interface Judgement {
  readonly live: KubeObject;
  readonly verdict: Verdict;
  readonly facts: DeletionFacts;
  readonly heirs: readonly Holding[];
  /** The object's release stays, and renders it. */
  readonly isRendered: boolean;
  /** Given if the verdict is to delete. Nothing can be deleted without one. */
  readonly permit?: Permit;
}

/** The one caller of the deletion rule. It looks once at some items' objects and at the claims that list them. */
export class Gate {
  /** The other claims' records of an object, newest first. */
  readonly holdingsOf: (item: Pick<Item, 'address'>) => Holding[];
  private readonly parents: ReadonlyMap<Item, Item>;
  private readonly rendered = new PromiseCache<ReadonlySet<string>>();
  private readonly dependents: Dependents;
  private isListed?: (name: string) => boolean;

  private constructor(
    private readonly session: Session,
    private readonly claim: Claim | undefined,
    items: readonly Item[],
    readonly live: LiveObjects,
    readonly listing: readonly Listed[],
    others: readonly Claim[],
  ) {
    this.holdingsOf = holdingsIn(others);
    this.dependents = new Dependents(session, live);
    this.parents = new Map(
      items.flatMap((parent) => (parent.members ?? []).map((member) => [member, parent] as const)),
    );
  }

  /** `alreadyRead` is what `readForRules` has just given for these items. */
  static async open(
    session: Session,
    claim: Claim | undefined,
    items: readonly Item[],
    alreadyRead?: LiveObjects,
  ): Promise<Gate> {
    const live = alreadyRead ?? (await readForRules(session, withMembers(items).filter(isWhole)));
    const interest = { items, needs: claim?.needs ?? [] };
    // Listed after the read, so that whoever takes an object later has changed its version by then.
    const listing = await session.claims.list(
      claim?.state === 'lingering' ? sharingOrNeeding(interest) : sharing(interest),
    );
    const rest = listing.filter(({ key }) => key !== claim?.key);
    return new Gate(
      session,
      claim,
      items,
      live,
      listing,
      await claimsListing(session, rest, claim?.stackId, items, live),
    );
  }

  /** Gathers the facts about an item's object, and asks the rule. Undefined if there is no such object. */
  async judge(item: Item, occasion: Occasion): Promise<Judgement | undefined> {
    const { session, claim } = this;
    const live = this.live.get(identity(item.address));
    if (!live) return undefined;
    const { wanted, ownership } = item;
    // An earlier claim of the same release lists all that an upgrade drops.
    const holdings = this.holdingsOf(item).filter((one) => occasion !== 'upgrade' || !isSameParent(one.item, item));
    // Whoever else wants the object gets its successor.
    const hasSuccessor = occasion === 'recreate' || occasion === 'resize';
    const heirs = hasSuccessor ? [] : heirsAmong(holdings, item, claim?.stackId, live);
    // Changing a member's annotations by hand is Helm's way to move it out of a release.
    const hasLeft =
      wanted.memberOf &&
      wanted.role !== 'crd' &&
      !hasSuccessor &&
      heirs.length === 0 &&
      !belongsTo(wanted.memberOf, live);
    const isOurs = (claim ? isRecorded({ claim, item }, live) : ownership.uid === live.metadata.uid) && !hasLeft;
    const isRendered = occasion === 'drop' && (await this.isRendered(item));
    const isUsedByResource =
      !!claim && !hasSuccessor && wanting(item, holdings).some((one) => sameOwner(one.claim, claim));
    const own: DeletionFacts = {
      cause: CAUSES[occasion],
      origin: !isOurs ? undefined : ownership.takenBy ? 'created' : ownership.origin,
      heir: heirs[0] && describeOwner(heirs[0].claim),
      retained:
        (isRetained(live) && !ownership.takenBy) ||
        (hasKeepPolicy(live) && (!!wanted.memberOf || CAUSES[occasion] === 'drop')) ||
        [item, ...holdings.map((one) => one.item)].some((one) => one.wanted.retain),
      stillUsed: isRendered || isUsedByResource,
      isChartCrd: wanted.role === 'crd',
      holdsClaims: identity(item.address) === identity(namespaceAddress(session.options.stateNamespace)),
      holdsData: occasion !== 'resize' && occasion !== 'discard' && (!!wanted.holdsData || holdsData(live)),
      isPrecious: !isDisposableKind(live) || holdsData(live) || !!ownership.takenBy,
      cascade: wanted.provides ? {} : undefined,
    };
    // Other objects are looked at only for one that may go on its own account.
    const { action } = decideDeletion(own);
    const mayGo =
      !!claim && !item.members && (action === 'delete' || (action === 'delete on commit' && occasion === 'sweep'));
    const descendants = mayGo ? await this.descendantsOf(item, live, occasion) : NO_DESCENDANTS;
    const others = mayGo && CAUSES[occasion] === 'drop' ? await this.companionFacts(claim, item, occasion) : {};
    const isPrecious = own.isPrecious || descendants.spared.length > 0;
    const facts = { ...own, ...others, isPrecious, holdsData: own.holdsData || descendants.hasVolume };
    const verdict = decideDeletion(facts);
    const { spared, leftVolumes } = descendants;
    const terms = { ifUnchanged: occasion === 'upgrade', orphans: occasion === 'resize' };
    const made =
      leftVolumes.length > 0 && facts.origin === 'created'
        ? { stackId: claim?.stackId, volumes: leftVolumes }
        : undefined;
    const permit = { item, live, ...terms, spared, made } as Permit;
    return { live, verdict, facts, heirs, isRendered, permit: verdict.action === 'delete' ? permit : undefined };
  }

  private async descendantsOf(item: Item, live: KubeObject, occasion: Occasion): Promise<Descendants> {
    const found = await this.dependents.of(live);
    // A volume claim's maker matters only to the deletion of its Namespace, which some claim must list.
    this.isListed ??= among(this.listing.map(({ objectPrints }) => objectPrints));
    const leftVolumes = needsOf(item).some(this.isListed) ? found.leftVolumes : [];
    return { ...(occasion === 'resize' ? NO_DESCENDANTS : found), leftVolumes };
  }

  private async companionFacts(claim: Claim, item: Item, occasion: Occasion): Promise<Partial<DeletionFacts>> {
    const { session } = this;
    const { chains } = this.dependents;
    const named = (object: KubeObject | undefined): string | undefined => object && displayName(addressOf(object));
    if (occasion !== 'sweep') return { companion: named(await boundCompanionOf(session, claim, item, chains)) };
    const isNeeded = mentions([item.wanted.provides as string]);
    if (this.listing.some(({ state, needPrints }) => state !== 'lingering' && isNeeded(needPrints))) {
      return { cascade: { needed: true } };
    }
    const contents = await contentsOf(session, item);
    if (contents === 'unlistable') return { cascade: { contents } };
    // What the gate read when it was opened may have been deleted since.
    const occupant = await occupantOf(session, claim, item, contents, new OwnerChains(session));
    return { cascade: { contents: 'listed' }, companion: named(occupant) };
  }

  private async isRendered(member: Item): Promise<boolean> {
    const parent = this.parents.get(member);
    if (!parent) return false;
    const rendered = await this.rendered.obtain(identity(parent.address), async () => {
      const release = await this.judge(parent, 'drop');
      const { members } = await this.session.driverOf(parent.address);
      const objects = release && !release.permit ? await members?.rendered(release.live) : [];
      return new Set(objects?.map((object) => identity(addressOf(object))));
    });
    return rendered.has(identity(member.address));
  }
}

/** Judges one object on a look of its own. */
export async function judgeAlone(
  session: Session,
  claim: Claim,
  item: Item,
  occasion: Occasion,
): Promise<Judgement | undefined> {
  return (await Gate.open(session, claim, [item])).judge(item, occasion);
}

/** Judges a hook or a pod, as it has just been read. */
export async function judgeUnclaimed(
  session: Session,
  live: KubeObject,
  occasion: 'rerun' | 'discard',
): Promise<Judgement> {
  const address = addressOf(live);
  const wanted: Wanted = { entry: address.name, mode: 'Apply', provides: providedBy(live) };
  const item = newItem(address, wanted, { origin: 'created', uid: live.metadata.uid });
  const gate = await Gate.open(session, undefined, [item], new Map([[identity(address), live]]));
  return (await gate.judge(item, occasion)) as Judgement;
}

/** Every deletion of a user's object ends here. Says whether the object is gone already. */
export async function deleteObject(session: Session, permit: Permit): Promise<boolean> {
  const { live, spared, made } = permit;
  if (live.metadata.deletionTimestamp) return false;
  await session.client.each(spared, (dependent) => anchor(session, dependent));
  await session.client.each(made?.volumes ?? [], async (volume) => {
    const annotations = { [MADE_FOR_ANNOTATION]: digest(made?.stackId) };
    await session.objects.merge(volume, { metadata: { annotations } }).catch(ignoreReplaced);
  });
  return (await session.driverOf(live)).delete(permit);
}
