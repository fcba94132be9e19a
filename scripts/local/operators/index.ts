import type { KubeObject } from '../../../core/objects/object';
import type { LocalCloud } from '../cloud';
import { Controller } from '../kubelet/controller';
import { reconcileApplication } from './argo-cd';
import { Velero, VELERO } from './velero';

/** Stands in for what the charts' containers would do. Each waits until its kind is installed. */
export function startOperators(cloud: LocalCloud): { stop(): void } {
  const { kube } = cloud;
  const stopped = new AbortController();
  const control = (apiVersion: string, kind: string, reconcile: (object: KubeObject) => Promise<void>): Controller =>
    new Controller(kube, stopped.signal, reconcile).watch(apiVersion, kind);

  const velero = new Velero(cloud);
  control(VELERO, 'BackupStorageLocation', (object) => velero.location(object));
  control(VELERO, 'Schedule', (object) => velero.schedule(object));
  control(VELERO, 'Backup', (object) => velero.backup(object));
  control(VELERO, 'Restore', (object) => velero.restore(object));
  control('argoproj.io/v1alpha1', 'Application', (object) => reconcileApplication(kube, object));
  return { stop: () => stopped.abort() };
}
