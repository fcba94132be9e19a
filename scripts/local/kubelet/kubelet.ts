import { field } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';
import type { Certificates } from '../network/certificates';
import { LOOPBACK } from '../network/loopback';
import { Controller } from './controller';
import { startLogServer } from './logs';
import { NODE_NAME, reconcilePod } from './pods';

/** Stands in for one node and the scheduler. It writes status, and the real controllers do the rest. */
export async function startKubelet(kube: KubeAdmin, tls: Certificates, stopped: AbortSignal): Promise<void> {
  const logs = await startLogServer(kube, tls);
  stopped.addEventListener('abort', () => void logs.stop());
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

  const pods = new Controller(kube, stopped, (pod, again) => reconcilePod(kube, pod, again)).watch('v1', 'Pod');
  new Controller(kube, stopped, async ({ metadata: { namespace } }) =>
    pods.revisit((pod) => pod.metadata.namespace === namespace && !field(pod, 'spec', 'nodeName')),
  ).watch('v1', 'PersistentVolumeClaim');
}
