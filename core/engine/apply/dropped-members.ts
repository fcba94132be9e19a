import { groupBy } from '../../basics/group-by';
import type { LiveObjects } from '../../kube/objects';
import { mayHoldDataBySpec } from '../../objects/data';
import { identity, isBuiltIn } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Claim, isLive, isSameParent, type Item, itemKey, needsOfAll } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { formatPhysicalId } from '../claims/physical-id';
import { isSureUndo } from '../rules/direction';
import { asKept, prunedKeyOf, setAside } from '../rules/succession';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';
import { heirsOf, judge } from '../write/gate';

/** What the claim goes on to say of a member that its release no longer renders. */
export async function fateOf(
  session: Session,
  { claim, application, direction }: Write,
  member: Item,
  live: KubeObject | undefined,
  others: readonly Claim[],
): Promise<Item | 'replace the claim' | undefined> {
  if (!live) return undefined;
  const leaving: Item = { ...member, role: 'leaving' };
  const holdings = holdingsIn(others.filter(isLive))(member);
  const { verdict } = judge(session, { claim, item: member, live, holdings: [], cause: 'upgrade' });
  // Should the resource that has taken it roll back, the old claim must be there to have it again.
  const isTaken = member.holdsData && heirsOf({ claim, item: member, live, holdings }).length > 0;
  if (!application || (verdict.action !== 'delete on commit' && !isTaken)) return leaving;
  if (application.prune === 'Never' && direction.way === 'forward') return asKept(member);
  // The Delete of an earlier claim of this release is still to come.
  if (holdings.some(({ item }) => isSameParent(item, member))) return undefined;
  const isDue = application.prune === 'Immediate' || isSureUndo(direction) || member.role === 'kept';
  if (isDue || !claim.fallback?.overwritten) return leaving;
  return (await session.options.askStack?.())?.rollbackOff
    ? { ...asKept(member), retain: undefined }
    : 'replace the claim';
}

/**
 * Puts the overwritten claim back, and carries on under a new physical id. What holds data then stays in the old claim,
 * which CloudFormation deletes only once the whole stack has succeeded.
 */
export async function moveToNewKey(session: Session, { claim, application }: Write): Promise<void> {
  const { claim: overwritten, nextKey: key } = claim.fallback?.overwritten as { claim: Claim; nextKey: string };
  await session.claims.save(overwritten);
  const physicalId = formatPhysicalId({ key, replaced: overwritten.key });
  Object.assign(claim, { key, physicalId, replaces: overwritten.key, fallback: undefined });
  application?.onClaim?.(physicalId);
}

/** Moves the members that are still there, and no longer wanted, to a claim that is to be dropped. Says whether any are. */
export async function setLeavingAside(session: Session, claim: Claim): Promise<boolean> {
  const leaving = claim.items.flatMap(({ members = [] }) => members.filter(({ role }) => role === 'leaving'));
  if (leaving.length === 0) return false;
  const aside = await session.claims.load(prunedKeyOf(claim, claim.requestId));
  const items = new Map([...(aside?.items ?? []), ...leaving].map((item) => [itemKey(item), item]));
  await session.claims.save(setAside(aside ?? claim, claim, [...items.values()]));
  for (const item of claim.items) item.members &&= item.members.filter(({ role }) => role !== 'leaving');
  claim.needs = needsOfAll(claim.items);
  return true;
}

/** The garbage collector deletes a volume claim with its owner, such as an operator's object, which so holds its data. */
export async function noteOwnersOfVolumes(
  session: Session,
  dropped: readonly Item[],
  live: LiveObjects,
): Promise<void> {
  const mayOwn = ({ address, holdsData }: Item): boolean =>
    !holdsData && live.has(identity(address)) && (!isBuiltIn(address.apiVersion) || mayHoldDataBySpec(address));
  for (const [namespace, members] of groupBy(dropped.filter(mayOwn), ({ address }) => address.namespace)) {
    const volumes = await session.objects.list(
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
      { namespace, detail: 'metadata' },
    );
    const references = volumes.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    // An operator often owns them through a StatefulSet.
    const sets = references.some(({ kind }) => kind === 'StatefulSet')
      ? await session.objects.list({ apiVersion: 'apps/v1', kind: 'StatefulSet' }, { namespace, detail: 'metadata' })
      : [];
    const owners = new Set(references.map(({ uid }) => uid));
    for (const { metadata } of sets.filter(({ metadata }) => owners.has(metadata.uid as string))) {
      metadata.ownerReferences?.forEach(({ uid }) => owners.add(uid));
    }
    for (const member of members) {
      if (owners.has(live.get(identity(member.address))?.metadata.uid as string)) member.holdsData = true;
    }
  }
}
