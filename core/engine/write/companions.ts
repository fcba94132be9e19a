import { type Address, addressOf, groupKind, VOLUME, VOLUME_CLAIM, VOLUME_CLAIM_KIND } from '../../objects/identity';
import { hasKeepPolicy, isRetained } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import { type Claim, isLive } from '../claims/claim';
import { isRecorded } from '../claims/holdings';
import type { Item } from '../claims/item';
import { occupies, outlastsOwner, takesContentsAlong } from '../rules/cascade';
import { holdingsOfObject } from '../session/lookup';
import type { Session } from '../session/session';
import { type OwnerChains, referencesOf } from './owner-chains';

// A companion is an object that must stay, and so keeps one that it could not do without.

/** Whether an object outlasts the present operation. Undefined if no stack has a say in it. */
async function stays(session: Session, { stackId }: Claim, object: KubeObject): Promise<boolean | undefined> {
  if (hasKeepPolicy(object)) return true;
  const holdings = (await holdingsOfObject(session, stackId, object)).filter((one) => isRecorded(one, object));
  if (isRetained(object) && !holdings.some(({ item }) => item.ownership.takenBy)) return true;
  if (holdings.length === 0) return undefined;
  for (const { claim, item } of holdings) {
    const isOwn = item.ownership.origin === 'created' || (!!item.ownership.takenBy && !isLive(claim));
    if (item.wanted.retain || !isOwn) return true;
    // When the whole stack goes, so does what its other resources still list.
    if (isLive(claim) && !(claim.stackId === stackId && (await session.options.askStack?.())?.isEnding)) return true;
  }
  return false;
}

/** Whether an object stays by a record of its own, or else because the owners that keep it alive are not the stack's to delete. */
async function staysByOwners(
  session: Session,
  claim: Claim,
  chains: OwnerChains,
  object: KubeObject,
): Promise<boolean> {
  const own = outlastsOwner(object) ? await stays(session, claim, object) : undefined;
  if (own !== undefined) return own;
  const ancestors = await chains.ancestorsOf(object);
  for (const ancestor of ancestors.filter(outlastsOwner)) {
    const verdict = await stays(session, claim, ancestor);
    if (verdict !== undefined) return verdict;
  }
  return (await chains.rootsOf(object)).some((root) => !isSystemObject(addressOf(root)));
}

/** One of the contents of a Namespace or CRD that is retained, or is someone else's. */
export async function occupantOf(
  session: Session,
  claim: Claim,
  item: Item,
  contents: readonly KubeObject[],
  chains: OwnerChains,
): Promise<KubeObject | undefined> {
  const retained = contents.find(isRetained);
  if (retained) return retained;
  chains.learn(contents);
  const candidates = contents.filter((one) => occupies(one, takesContentsAlong(item), claim.stackId));
  // A Deployment tells the user more than its ReplicaSet does.
  for (const object of candidates.sort((a, b) => referencesOf(a).length - referencesOf(b).length)) {
    if (await staysByOwners(session, claim, chains, object)) return object;
  }
  return undefined;
}

/**
 * The other half of a bound volume or volume claim, if that stays. A volume cannot go before its claim, and a claim takes
 * a volume along whose reclaim policy is Delete.
 */
export async function boundCompanionOf(
  session: Session,
  claim: Claim,
  { address }: Item,
  chains: OwnerChains,
): Promise<KubeObject | undefined> {
  const read = (what: Address): Promise<KubeObject | undefined> =>
    session.unlessDenied((objects) => objects.read(what));
  if (groupKind(address) === VOLUME) {
    const reference = field<Address & { uid?: string }>(await read(address), 'spec', 'claimRef');
    const user = reference?.uid ? await read({ ...reference, ...VOLUME_CLAIM_KIND }) : undefined;
    const isBound = user && user.metadata.uid === reference?.uid && !user.metadata.deletionTimestamp;
    return isBound && (await staysByOwners(session, claim, chains, user)) ? user : undefined;
  }
  const name = groupKind(address) === VOLUME_CLAIM && field<string>(await read(address), 'spec', 'volumeName');
  const volume = name ? await read({ apiVersion: 'v1', kind: 'PersistentVolume', name }) : undefined;
  const goesAlong = volume && field(volume, 'spec', 'persistentVolumeReclaimPolicy') !== 'Retain';
  return goesAlong && outlastsOwner(volume) && (await stays(session, claim, volume)) ? volume : undefined;
}
