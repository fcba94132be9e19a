import { groupBy } from '../../basics/group-by';
import { about, Failure } from '../../contract/failure';
import { CRD, displayName, groupKind, identity, isBuiltIn } from '../../objects/identity';
import { field } from '../../objects/object';
import { findPlaceholders } from '../../secrets/placeholders';
import { isWhole, type Item } from '../claims/claim';
import type { Session } from '../session/session';

/** Completes each address: a namespaced object gets a namespace, and a cluster-scoped one loses it. */
export async function completeAddresses(
  session: Session,
  items: readonly Item[],
  defaultNamespace: string,
): Promise<void> {
  const crds = items.filter((item) => isWhole(item) && groupKind(item.address) === CRD);
  const listedScopes = new Map(crds.map((crd) => [crd.provides, field(crd.content, 'spec', 'scope') !== 'Cluster']));
  const kinds = groupBy(items, ({ address }) => `${address.apiVersion}/${address.kind}`);
  await session.client.each(kinds.values(), async (group) => {
    const { address } = group[0] as Item;
    const namespaced =
      listedScopes.get(groupKind(address)) ??
      (await isNamespaced(session, group).catch((error) => {
        throw about(displayName(address), error);
      }));
    for (const item of group) {
      const namespace = namespaced === false ? undefined : item.address.namespace || defaultNamespace;
      item.address = { ...item.address, namespace };
      if (namespaced === undefined) item.scopeUnknown = true;
    }
  });
  refuseDuplicates(items);
}

/** Undefined for a kind that something else in the list may yet install. */
async function isNamespaced(session: Session, group: readonly Item[]): Promise<boolean | undefined> {
  const { address } = group[0] as Item;
  const comesLater = (item: Item): boolean =>
    !isWhole(item) || item.dependsOn !== undefined || findPlaceholders(item.content).outputs.size > 0;
  const mayBeMissing = !isBuiltIn(address.apiVersion) && group.every(comesLater);
  return (await session.driverOf(address)).isNamespaced(address, mayBeMissing);
}

function refuseDuplicates(items: readonly Item[]): void {
  for (const [first, second] of groupBy(items, (item) => identity(item.address)).values()) {
    if (!first || !second) continue;
    const where = first.entry === second.entry ? `entry ${first.entry}` : `entries ${first.entry} and ${second.entry}`;
    throw new Failure(`${displayName(first.address)}: is listed twice, in ${where}`, { remedy: 'Remove one.' });
  }
}
