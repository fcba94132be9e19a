import type { Session } from '../core/engine/session';
import { dataIn } from '../core/objects/data';
import { groupKind, NAMESPACE } from '../core/objects/identity';
import { field, type KubeObject } from '../core/objects/object';

const VOLUME_CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

/** What is lost for good when this object is deleted, if anything. */
export async function dataLossOf(session: Session, object: KubeObject): Promise<string | undefined> {
  if (field(object, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain') return undefined;
  if (groupKind(object) !== NAMESPACE) return dataIn(object);
  const claims = await session.objects.list(VOLUME_CLAIM, { namespace: object.metadata.name, detail: 'metadata' });
  const names = claims.map(({ metadata }) => metadata.name).join(', ');
  return `${dataIn(object)}${names && `, with the volume claims ${names}`}`;
}
