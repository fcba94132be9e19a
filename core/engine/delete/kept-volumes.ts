import { groupBy } from '../../basics/group-by';
import { addressOf, groupKind, STATEFUL_SET, VOLUME_CLAIM_KIND } from '../../objects/identity';
import type { Session } from '../session/session';

/** Kubernetes leaves the volume claims of a StatefulSet, and they go on costing money. */
export async function noteVolumeClaims(session: Session): Promise<void> {
  const sets = session.changes.filter(
    ({ action, address }) => action === 'deleted' && groupKind(address) === STATEFUL_SET,
  );
  for (const [namespace, group] of groupBy(sets, ({ address }) => address.namespace)) {
    for (const volume of await session.objects.list(VOLUME_CLAIM_KIND, { namespace, detail: 'metadata' })) {
      const { name, ownerReferences, deletionTimestamp } = volume.metadata;
      const set = group.find(
        ({ address }) => /-\d+$/.test(name) && name.replace(/-\d+$/, '').endsWith(`-${address.name}`),
      );
      if (set && !ownerReferences?.length && !deletionTimestamp) {
        session.leave(addressOf(volume), `Kubernetes keeps the volume claims of StatefulSet ${set.address.name}`);
      }
    }
  }
}
