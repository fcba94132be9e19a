import { field, type KubeObject } from '../../../core/objects/object';
import type { KubeAdmin } from '../cluster/admin';
import type { Certificates } from '../network/certificates';
import { LOOPBACK } from '../network/loopback';
import { Controller } from './controller';
import { provisionLoadBalancer } from './load-balancers';
import { startLogServer } from './logs';
import { NODE_NAME, reconcilePod } from './pods';
import { provisionVolume, reclaimVolume } from './volumes';

/** Stands in for one node and for the cloud's controllers. It writes status, and the real controllers do the rest. */
export async function startKubelet(kube: KubeAdmin, tls: Certificates): Promise<{ stop(): void }> {
  const logs = await startLogServer(kube, tls);
  await kube.create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: NODE_NAME, labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/hostname': NODE_NAME } },
    status: {
      conditions: [{ type: 'Ready', status: 'True' }],
      addresses: [{ type: 'InternalIP', address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port: logs.port } },
    },
  });

  const stopped = new AbortController();
  const control = (
    apiVersion: string,
    kind: string,
    reconcile: (kube: KubeAdmin, object: KubeObject, again: (ms: number) => void) => Promise<unknown>,
  ): Controller => new Controller(kube, stopped.signal, (...rest) => reconcile(kube, ...rest)).watch(apiVersion, kind);

  const pods = control('v1', 'Pod', reconcilePod);
  const claims = control('v1', 'PersistentVolumeClaim', (_, claim) => {
    pods.revisit((pod) => pod.metadata.namespace === claim.metadata.namespace && !field(pod, 'spec', 'nodeName'));
    return provisionVolume(kube, claim);
  });
  control('storage.k8s.io/v1', 'StorageClass', async (_, { metadata }) =>
    claims.revisit((claim) => field(claim, 'spec', 'storageClassName') === metadata.name),
  );
  control('v1', 'PersistentVolume', reclaimVolume);
  control('v1', 'Service', provisionLoadBalancer);
  control('networking.k8s.io/v1', 'Ingress', provisionLoadBalancer);
  stopped.signal.addEventListener('abort', () => void logs.stop());
  return { stop: () => stopped.abort() };
}
