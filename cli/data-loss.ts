import type { Session } from '../core/engine/session';
import { CRD, groupKind, NAMESPACE } from '../core/objects/identity';
import { field, type KubeObject } from '../core/objects/object';

const VOLUME_CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

/** What is lost for good when this object is deleted, if anything. */
export async function dataLossOf(session: Session, object: KubeObject): Promise<string | undefined> {
  switch (groupKind(object)) {
    case '/PersistentVolumeClaim':
      return "the volume's data, unless its reclaim policy is Retain";
    case '/PersistentVolume':
      return field(object, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain' ? undefined : "the volume's data";
    case 'apps/StatefulSet':
      return field(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
        ? "its pods' volumes"
        : undefined;
    case 'snapshot.storage.k8s.io/VolumeSnapshot':
      return 'the snapshot, unless its deletion policy is Retain';
    case CRD:
      return `every ${field(object, 'spec', 'names', 'kind')} in the cluster`;
    case NAMESPACE: {
      const claims = await session.objects.list(VOLUME_CLAIM, { namespace: object.metadata.name, detail: 'metadata' });
      const names = claims.map(({ metadata }) => metadata.name).join(', ');
      return `everything in the namespace${names && `, with the volume claims ${names}`}`;
    }
    default:
      return undefined;
  }
}
