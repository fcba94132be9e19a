import { field, type KubeObject } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';
import { Controller } from './controller';
import { provisionLoadBalancer } from './load-balancers';
import { provisionVolume, reclaimVolume, type VolumeOptions } from './volumes';

/** Stands in for the cloud's controllers of disks and load balancers, beside either kind of node. */
export function startCloudControllers(kube: KubeAdmin, stopped: AbortSignal, volumes: VolumeOptions): void {
  const control = (apiVersion: string, kind: string, reconcile: (object: KubeObject) => Promise<unknown>): Controller =>
    new Controller(kube, stopped, reconcile).watch(apiVersion, kind);

  const claims = control('v1', 'PersistentVolumeClaim', (claim) => provisionVolume(kube, claim, volumes));
  control('storage.k8s.io/v1', 'StorageClass', async ({ metadata }) =>
    claims.revisit((claim) => field(claim, 'spec', 'storageClassName') === metadata.name),
  );
  control('v1', 'PersistentVolume', (volume) => reclaimVolume(kube, volume));
  control('v1', 'Service', (service) => provisionLoadBalancer(kube, service));
  control('networking.k8s.io/v1', 'Ingress', (ingress) => provisionLoadBalancer(kube, ingress));
}
