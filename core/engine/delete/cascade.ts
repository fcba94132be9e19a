import { addressOf, displayName, groupKind, NAMESPACE } from '../../objects/identity';
import { isRetained, RETAINED_LABEL } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import type { Claim } from '../claims/claim';
import { among, listedPrints, mentions } from '../claims/listing';
import { disown, type Doomed, handOver } from './hand-over';
import { removeAll } from './remove';
import type { Session } from '../session';

// Kubernetes removes these by itself, soon after what they belong to.
const BY_PRODUCTS = ['Event', 'Endpoints', 'Lease'];

/**
 * Deleting a Namespace or CRD deletes all that is in it, so each waits in a lingering claim until no claim needs it.
 * This finishes the dropped claim's own, and those that were waiting for it.
 */
export async function finishCascades(session: Session, dropped: Claim): Promise<void> {
  const wasNeeded = mentions(dropped.needs);
  const waiting = (await session.claims.list()).filter(
    (head) => head.state === 'lingering' && head.key !== dropped.key && wasNeeded(listedPrints(head)),
  );
  // Its own claim goes last, so that a repeated Delete finds it and comes back here.
  for (const claim of [...(await session.claims.loadAll(waiting)), dropped]) {
    if (claim.items.length === 0 || (await sweep(session, claim))) await session.claims.remove(claim.key);
  }
}

/** Says whether the claim has nothing left to wait for. */
async function sweep(session: Session, claim: Claim): Promise<boolean> {
  const { doomed, listing } = await handOver(session, claim);
  const isInUse = among(listing.filter(({ state }) => state !== 'lingering').map(({ needPrints }) => needPrints));
  const isNeeded = ({ item, live }: Doomed): boolean =>
    !live.metadata.deletionTimestamp && isInUse(item.provides as string);
  const needed = doomed.filter(isNeeded);
  for (const { item } of needed) session.record('kept', item.address, "until other resources' objects have left it");
  const free = doomed.filter((one) => !isNeeded(one));
  const isNamespace = ({ live }: Doomed): boolean => groupKind(live) === NAMESPACE;
  // Namespaces go first, as they take along custom resources that would otherwise keep a CRD.
  for (const group of [free.filter(isNamespace), free.filter((one) => !isNamespace(one))]) {
    const empty: Doomed[] = [];
    for (const one of group) {
      const occupant = one.live.metadata.deletionTimestamp
        ? undefined
        : await (isNamespace(one) ? occupantOfNamespace(session, one) : occupantOfCrd(session, one));
      if (!occupant) {
        empty.push(one);
        continue;
      }
      await disown(session, one.live, true);
      session.record('kept', one.item.address, `${displayName(addressOf(occupant))} depends on it`);
    }
    await removeAll(session, empty);
  }
  return needed.length === 0;
}

/** Someone made it on purpose, and nothing is about to remove it. */
function isStandalone(object: KubeObject): boolean {
  return !object.metadata.ownerReferences?.length && !object.metadata.deletionTimestamp;
}

/** A namespace in the template takes its contents along, unless retained. That of CreateNamespace goes only if empty. */
async function occupantOfNamespace(session: Session, { item }: Doomed): Promise<KubeObject | undefined> {
  const labelSelector = item.role === 'implied' ? undefined : `${RETAINED_LABEL}=true`;
  const kinds = (await session.discovery.namespacedKinds()).filter(({ kind }) => !BY_PRODUCTS.includes(kind));
  let occupant: KubeObject | undefined;
  await session.client.each(kinds, async (kind) => {
    const found = await session.objects.list(kind, { namespace: item.address.name, labelSelector, detail: 'metadata' });
    occupant ??= found.find((one) => isRetained(one) || (isStandalone(one) && !isSystemObject(addressOf(one))));
  });
  return occupant;
}

async function occupantOfCrd(session: Session, { item }: Doomed): Promise<KubeObject | undefined> {
  const crd = await session.objects.read(item.address);
  const version = field<{ name: string; served: boolean }[]>(crd, 'spec', 'versions')?.find(({ served }) => served);
  if (!version) return undefined;
  const apiVersion = `${field(crd, 'spec', 'group')}/${version.name}`;
  const kind = { apiVersion, kind: field(crd, 'spec', 'names', 'kind') as string };
  return (await session.objects.list(kind, { detail: 'metadata' })).find((one) => isRetained(one) || isStandalone(one));
}
