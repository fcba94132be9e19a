import type { LiveObjects } from '../../kube/objects';
import { mayHoldDataBySpec } from '../../objects/data';
import { identity, isBuiltIn } from '../../objects/identity';
import { isLive, isSureUndo, isUndo } from '../claims/claim';
import { heirsAmong } from '../claims/holdings';
import { asKept, isSameParent, type Item, withWanted } from '../claims/item';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';
import type { Gate } from '../write/gate';

/** What becomes of the members that a release no longer renders. */
export interface Fates {
  /** Those that stay in the claim, as leaving or kept. */
  readonly staying: readonly Item[];
  /** Some must wait for the stack's cleanup, which takes a new physical id. */
  readonly needsCleanup: boolean;
}

export async function fatesOf(session: Session, write: Write, dropped: readonly Item[], gate: Gate): Promise<Fates> {
  const fates = [];
  for (const member of await withOwnersOfVolumesNoted(session, dropped, gate.live))
    fates.push(await fateOf(session, write, member, gate));
  return { staying: fates.filter((fate) => typeof fate === 'object'), needsCleanup: fates.includes('cleanup') };
}

/** The member's new record, or why the claim needs none. */
async function fateOf(
  session: Session,
  { claim, prune, direction }: Write,
  member: Item,
  gate: Gate,
): Promise<Item | 'gone' | 'left to an earlier claim' | 'cleanup'> {
  const judgement = await gate.judge(member, 'upgrade');
  if (!judgement) return 'gone';
  const leaving = withWanted(member, { role: 'leaving' });
  const holdings = gate.holdingsOf(member).filter((one) => isLive(one.claim));
  // Should the resource that has taken the object roll back, the old claim must be there to have it again.
  const isTaken = judgement.facts.holdsData && heirsAmong(holdings, member, claim.stackId, judgement.live).length > 0;
  if (!prune || (judgement.verdict.action !== 'delete on commit' && !isTaken)) return leaving;
  if (prune === 'Never' && !isUndo(direction)) return asKept(member);
  if (holdings.some(({ item }) => isSameParent(item, member))) return 'left to an earlier claim';
  const isDue = prune === 'Immediate' || isSureUndo(direction) || member.wanted.role === 'kept';
  if (isDue || !claim.fallback?.overwritten) return leaving;
  return (await session.options.askStack?.())?.rollbackOff
    ? withWanted(asKept(member), { retain: undefined })
    : 'cleanup';
}

/** The garbage collector deletes a volume claim with its owner, such as an operator's object, which so holds its data. */
async function withOwnersOfVolumesNoted(
  session: Session,
  dropped: readonly Item[],
  live: LiveObjects,
): Promise<Item[]> {
  const owners = new Set<string | undefined>();
  const mayOwn = ({ address, wanted: { holdsData } }: Item): boolean =>
    !holdsData && live.has(identity(address)) && (!isBuiltIn(address.apiVersion) || mayHoldDataBySpec(address));
  for (const namespace of new Set(dropped.filter(mayOwn).map(({ address }) => address.namespace))) {
    const volumes = await session.objects.list(
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
      { namespace, detail: 'metadata' },
    );
    const references = volumes.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    // An operator often owns them through a StatefulSet.
    const sets = references.some(({ kind }) => kind === 'StatefulSet')
      ? await session.objects.list({ apiVersion: 'apps/v1', kind: 'StatefulSet' }, { namespace, detail: 'metadata' })
      : [];
    references.forEach(({ uid }) => owners.add(uid));
    for (const { metadata } of sets.filter(({ metadata }) => owners.has(metadata.uid as string))) {
      metadata.ownerReferences?.forEach(({ uid }) => owners.add(uid));
    }
  }
  const isOwner = (member: Item): boolean =>
    mayOwn(member) && owners.has(live.get(identity(member.address))?.metadata.uid);
  return dropped.map((member) => (isOwner(member) ? withWanted(member, { holdsData: true }) : member));
}
