import { field, type KubeObject } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';
import { asksFor } from './behaviour';

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const DRIVER = 'disks.stand-in.invalid';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

export interface VolumeOptions {
  /** Each volume is a folder of the real node. */
  readonly holdsFiles: boolean;
}

/** Makes a volume for a claim, which the real controller then binds. A claim with no class gets one at once. */
export async function provisionVolume(
  kube: KubeAdmin,
  claim: KubeObject,
  { holdsFiles }: VolumeOptions,
): Promise<void> {
  const { name, namespace, uid, annotations, deletionTimestamp } = claim.metadata;
  if (deletionTimestamp || field(claim, 'spec', 'volumeName') || asksFor(claim, 'never-ready')) return;
  const storageClassName = field<string>(claim, 'spec', 'storageClassName');
  const storageClass = storageClassName
    ? await kube.get('storage.k8s.io/v1', 'StorageClass', undefined, storageClassName)
    : undefined;
  if (storageClassName && !storageClass) return;
  if (storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && !annotations?.[SELECTED_NODE]) return;

  await kube.apply({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: DRIVER } },
    spec: {
      storageClassName,
      accessModes: field(claim, 'spec', 'accessModes'),
      volumeMode: field(claim, 'spec', 'volumeMode'),
      capacity: field(claim, 'spec', 'resources', 'requests'),
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
      ...(holdsFiles
        ? { hostPath: { path: `/var/lib/volumes/${uid}`, type: 'DirectoryOrCreate' } }
        : { csi: { driver: DRIVER, volumeHandle: uid } }),
    },
  });
}

export async function reclaimVolume(kube: KubeAdmin, volume: KubeObject): Promise<void> {
  const disposable =
    volume.metadata.annotations?.[PROVISIONED_BY] === DRIVER &&
    field(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete';
  if (disposable && field(volume, 'status', 'phase') === 'Released' && !volume.metadata.deletionTimestamp) {
    await kube.delete('v1', 'PersistentVolume', undefined, volume.metadata.name);
  }
}
