import { startKubelet } from '../kubelet/kubelet';
import { startRealNode } from '../node/node';
import { installPrograms } from '../control-plane/programs';
import { startCloudControllers } from '../kubelet/cloud-controllers';
import { ADMIN_GROUP, KubeAdmin } from '../control-plane/admin';
import { type RunningControlPlane, startControlPlane } from '../control-plane/control-plane';

export interface ClusterSettings {
  /** A node whose pods run, in place of the stand-in. It throws, and says why, where the machine does not allow one. */
  readonly realNode?: boolean;
  readonly withoutWebhooks?: boolean;
}

/** A control plane with what a new EKS cluster holds, one node, and stand-ins for its load balancers and disks. */
export async function startCluster({ realNode, withoutWebhooks }: ClusterSettings = {}): Promise<RunningControlPlane> {
  if (realNode) await installPrograms();
  const plane = await startControlPlane({ inNamespaces: realNode, withoutWebhooks });
  const kube = new KubeAdmin(plane);
  const stopped = new AbortController();
  const stop = (): Promise<void> => {
    stopped.abort();
    kube.close();
    return plane.stop();
  };
  try {
    await addEksDefaults(kube);
    if (plane.namespaces) await startRealNode(plane, plane.namespaces, kube);
    else await startKubelet(kube, plane.tls, stopped.signal);
    startCloudControllers(kube, stopped.signal, { holdsFiles: !!realNode });
    return { ...plane, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function addEksDefaults(kube: KubeAdmin): Promise<void> {
  await kube.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: ADMIN_GROUP },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: ADMIN_GROUP }],
  });
  await kube.create({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'gp2' },
    provisioner: 'kubernetes.io/aws-ebs',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
}
