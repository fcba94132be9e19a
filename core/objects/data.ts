import { CRD, groupKind, type Kind, NAMESPACE } from './identity';
import { field, type KubeObject } from './object';

type Loss = (object: KubeObject) => string | false;

/** What holds data that no template can bring back, and what goes with it. */
const HOLDS_DATA: Readonly<Record<string, Loss>> = {
  '/PersistentVolumeClaim': () => "the volume's data, unless its reclaim policy is Retain",
  '/PersistentVolume': (volume) =>
    field(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain' ? "the volume's address" : "the volume's data",
  'snapshot.storage.k8s.io/VolumeSnapshot': () => 'the snapshot, unless its deletion policy is Retain',
  'apps/StatefulSet': (set) =>
    field(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' && "its pods' volumes",
  [NAMESPACE]: () => 'everything in the namespace',
  [CRD]: (crd) => `every ${field(crd, 'spec', 'names', 'kind')} in the cluster`,
};

/** What is lost for good when this object is deleted, if anything. */
export function dataIn(object: KubeObject): string | undefined {
  return HOLDS_DATA[groupKind(object)]?.(object) || undefined;
}

export function holdsData(object: KubeObject): boolean {
  return dataIn(object) !== undefined;
}

/** Whether `holdsData` needs more of such an object than its metadata. */
export function mayHoldDataBySpec(kind: Kind): boolean {
  return groupKind(kind) === 'apps/StatefulSet';
}
