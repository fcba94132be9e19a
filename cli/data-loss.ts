import type { Session } from '../core/engine/session/session';
import { scalesVolumesAway } from '../core/fields/replicas';
import { dataIn } from '../core/objects/data';
import { CRD, groupKind, isBuiltIn, type Kind, NAMESPACE, VOLUME_CLAIM_KIND } from '../core/objects/identity';
import { field, type KubeObject } from '../core/objects/object';
import { sizeChanges } from '../core/objects/volume-sizes';

const BUILT_IN_WITH_DATA = new Set(['/PersistentVolumeClaim', '/PersistentVolume', 'apps/StatefulSet', NAMESPACE, CRD]);

/** False only for a kind of which `dataLossOf` never reports an object. `apply` makes no plan for a stack of those. */
export function mayHoldData(kind: Kind): boolean {
  return !isBuiltIn(kind.apiVersion) || BUILT_IN_WITH_DATA.has(groupKind(kind));
}

/** What is lost for good when this object is deleted or replaced by `successor`, if anything. */
export async function dataLossOf(
  session: Session,
  object: KubeObject,
  successor?: KubeObject,
): Promise<string | undefined> {
  // For a new size, a StatefulSet is replaced under its pods and volumes.
  if (successor && sizeChanges(object, successor).length > 0) return undefined;
  if (field(object, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain') return undefined;
  if (groupKind(object) !== NAMESPACE) return dataIn(object);
  const claims = await session.objects.list(VOLUME_CLAIM_KIND, { namespace: object.metadata.name, detail: 'metadata' });
  const names = claims.map(({ metadata }) => metadata.name).join(', ');
  return `${dataIn(object)}${names && `, with the volume claims ${names}`}`;
}

/** What is lost for good when this object is changed in place, if anything. */
export function dataLossOfUpdate(before: KubeObject, after: KubeObject): string | undefined {
  return scalesVolumesAway(after, before) ? 'the volume claims of the replicas that go' : undefined;
}
