import { groupKind, NAMESPACE } from '../../objects/identity';
import { RETAINED_LABEL } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import type { Claim, Item } from '../claims/claim';
import { among, listedPrints, mentions } from '../claims/listing';
import { BY_PRODUCTS, decideCascade, takesContentsAlong } from '../rules/cascade';
import type { Session } from '../session';
import { disown, handOver } from './hand-over';
import { type Doomed, removeAll } from './remove';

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
  const isNamespace = ({ live }: Doomed): boolean => groupKind(live) === NAMESPACE;
  let isDone = true;
  // Namespaces go first, as they take along custom resources that would otherwise keep a CRD.
  for (const group of [doomed.filter(isNamespace), doomed.filter((one) => !isNamespace(one))]) {
    const free = group.filter(({ live }) => live.metadata.deletionTimestamp);
    for (const { item, live } of group.filter((one) => !free.includes(one))) {
      const needed = isInUse(item.provides as string);
      const { action, why } = decideCascade({ item, needed, contents: needed ? [] : await contentsOf(session, item) });
      if (action === 'delete') free.push({ item, live });
      else session.record('kept', item.address, why);
      if (action === 'keep') await disown(session, live, true);
      if (action === 'wait') isDone = false;
    }
    await removeAll(session, free);
  }
  return isDone;
}

async function contentsOf(session: Session, item: Item): Promise<KubeObject[]> {
  if (groupKind(item.address) !== NAMESPACE) return instancesOf(session, item);
  const labelSelector = takesContentsAlong(item) ? `${RETAINED_LABEL}=true` : undefined;
  const kinds = (await session.discovery.namespacedKinds()).filter(({ kind }) => !BY_PRODUCTS.includes(kind));
  const found: KubeObject[][] = [];
  await session.client.each(kinds, async (kind) =>
    found.push(await session.objects.list(kind, { namespace: item.address.name, labelSelector, detail: 'metadata' })),
  );
  return found.flat();
}

async function instancesOf(session: Session, item: Item): Promise<KubeObject[]> {
  const crd = await session.objects.read(item.address);
  const version = field<{ name: string; served: boolean }[]>(crd, 'spec', 'versions')?.find(({ served }) => served);
  if (!version) return [];
  const apiVersion = `${field(crd, 'spec', 'group')}/${version.name}`;
  const kind = { apiVersion, kind: field(crd, 'spec', 'names', 'kind') as string };
  return session.objects.list(kind, { detail: 'metadata' });
}
