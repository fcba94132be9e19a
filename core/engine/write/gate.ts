import { holdsData } from '../../objects/data';
import { identity, namespaceAddress } from '../../objects/identity';
import { belongsTo, hasKeepPolicy, isRetained } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isLive, isWhole, type Item } from '../claims/claim';
import { type Holding, isRecorded } from '../claims/holdings';
import { describeOwner, sameOwner } from '../claims/request';
import { type CascadeFacts, takesContentsAlong } from '../rules/cascade';
import { type Cause, decideDeletion, type DeletionFacts, type Verdict } from '../rules/deletion';
import type { Session } from '../session/session';

export interface Case {
  readonly claim: Claim;
  readonly item: Item;
  readonly live: KubeObject;
  /** The other claims that list its name. */
  readonly holdings: readonly Holding[];
  readonly cause: Cause;
  /** Its release stays, and renders it. */
  readonly isRendered?: boolean;
  readonly cascade?: Omit<CascadeFacts, 'takesContentsAlong'>;
}

export interface Judgement {
  readonly verdict: Verdict;
  readonly facts: DeletionFacts;
  readonly heirs: readonly Holding[];
}

/** The live claims that want an object in some way. */
export function wanting(item: Item, holdings: readonly Holding[]): Holding[] {
  // CreateNamespace holds only a namespace that its stack created, and would not go on retaining it.
  const counts = (other: Item): boolean =>
    other.role !== 'leaving' && (other.role !== 'implied' || (other.origin === 'created' && !item.retain));
  return holdings.filter((one) => isLive(one.claim) && counts(one.item));
}

/** Those that want the whole of it. Another stack's claim counts only if it has this very object, and not merely its name. */
export function heirsOf({
  claim,
  item,
  live,
  holdings,
}: Pick<Case, 'claim' | 'item' | 'holdings'> & { live?: KubeObject }): Holding[] {
  return wanting(item, holdings).filter(
    (one) => isWhole(one.item) && (one.claim.stackId === claim.stackId || (live && isRecorded(one, live))),
  );
}

/** Gathers the facts about an object that a claim no longer wants, and puts them to the gate. */
export function judge(session: Session, subject: Case): Judgement {
  const { claim, item, live, holdings, cause } = subject;
  const heirs = heirsOf(subject);
  const { memberOf } = item;
  // Changing a member's annotations by hand is Helm's way to move it out of a release.
  const hasLeft = memberOf && item.role !== 'crd' && heirs.length === 0 && !belongsTo(memberOf, live);
  const isOurs = isRecorded({ claim, item }, live) && !hasLeft;
  const facts: DeletionFacts = {
    cause,
    origin: !isOurs ? undefined : item.takenBy ? 'created' : item.origin,
    heir: heirs[0] && describeOwner(heirs[0].claim),
    retained:
      (isRetained(live) && !item.takenBy) ||
      (!!memberOf && hasKeepPolicy(live)) ||
      [item, ...holdings.map((one) => one.item)].some(({ retain }) => retain),
    stillUsed: subject.isRendered || wanting(item, holdings).some((one) => sameOwner(one.claim, claim)),
    isChartCrd: item.role === 'crd',
    holdsClaims: identity(item.address) === identity(namespaceAddress(session.options.stateNamespace)),
    holdsData: !!item.holdsData || holdsData(live),
    cascade: item.provides ? { ...subject.cascade, takesContentsAlong: takesContentsAlong(item) } : undefined,
  };
  return { verdict: decideDeletion(facts), facts, heirs };
}
