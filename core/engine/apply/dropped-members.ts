import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import { type Claim, isLive, isSureUndo, isUndo } from '../claims/claim';
import { asKept, asWaiting, isRemakable, isSameParent, type Item, type Progress, withWanted } from '../claims/item';
import { aboutToWrite } from '../rules/inverse';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';
import type { Gate } from '../write/gate';
import { dueAmong } from './commit';

/** What becomes of the members that a release no longer renders. */
export interface Fates {
  /** The members that stay in the claim, as leaving or kept. */
  readonly staying: readonly Item[];
  /** The members that must wait for the stack's cleanup, which takes a new physical id. */
  readonly forCleanup: readonly Item[];
}

export async function fatesOf(session: Session, write: Write, dropped: readonly Item[], gate: Gate): Promise<Fates> {
  const due = await dueAmong(session, dropped, write.direction);
  const fates: Fate[] = [];
  for (const member of dropped) fates.push(await fateOf(session, write, member, gate, due.has(member)));
  return {
    staying: fates.filter((fate) => typeof fate === 'object'),
    forCleanup: dropped.filter((_, n) => fates[n] === 'cleanup'),
  };
}

/**
 * The versions by which an undo knows that it can pass by what was left for the cleanup. A member that another resource
 * lists has none: that one may have written it already, so its version does not show the release's content.
 */
export function versionsOfLeft(
  { direction }: Write,
  { forCleanup }: Fates,
  live: LiveObjects,
  gate: Gate,
): Progress['versionsLeft'] {
  const unshared = forCleanup.filter((member) =>
    gate.holdingsOf(member).every(({ item }) => isSameParent(item, member)),
  );
  return Object.fromEntries(
    unshared.map((member) => [identity(member.address), aboutToWrite(member, live, direction).progress.versionBefore]),
  );
}

/** Whether a release that is upgraded in place can still take a new physical id, and so get a cleanup. */
export async function mayGetCleanup(session: Session, claim: Claim): Promise<boolean> {
  return !!claim.fallback?.overwritten && (await session.mayChangeId());
}

/** The member's new record, or why the claim needs none. */
type Fate = Item | 'gone' | 'left to an earlier claim' | 'cleanup';

async function fateOf(
  session: Session,
  { claim, prune, direction }: Write,
  member: Item,
  gate: Gate,
  isDue: boolean,
): Promise<Fate> {
  const judgement = await gate.judge(member, 'upgrade');
  if (!judgement) return 'gone';
  const { verdict, facts, heirs } = judgement;
  const leaving = withWanted(member, { role: 'leaving', waitsSince: undefined });
  // Should the resource that has taken the object roll back, the old claim must be there to have it again.
  const isTaken = facts.isPrecious && heirs.length > 0;
  if (!prune) return member.wanted.waitsSince === undefined ? leaving : member;
  if (isDue || (verdict.action !== 'delete on commit' && !isTaken)) return leaving;
  if (prune === 'Never' && !isUndo(direction)) return asKept(member);
  const holdings = gate.holdingsOf(member).filter((one) => isLive(one.claim));
  if (holdings.some(({ item }) => isSameParent(item, member))) return 'left to an earlier claim';
  if (isSureUndo(direction)) return member.wanted.waitsSince === undefined ? leaving : member;
  if (prune === 'Immediate' && member.ownership.takenBy !== claim.requestId) return leaving;
  if (session.options.keepsId && isRemakable(member) && !facts.holdsData) return leaving;
  return (await mayGetCleanup(session, claim)) ? 'cleanup' : asWaiting(member, claim.startedAt);
}
