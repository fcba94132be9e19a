import { startKubelet } from '../kubelet/kubelet';
import { KubeAdmin } from './admin';
import { type RunningControlPlane, startControlPlane } from './control-plane';

/** The group that stands for AmazonEKSClusterAdminPolicy. Unlike system:masters, it is subject to rate limits. */
export const ADMIN_GROUP = 'eks:cluster-admins';

/** A control plane with what a new EKS cluster holds, and stand-ins for its node, load balancers and disks. */
export async function startCluster(): Promise<RunningControlPlane> {
  const plane = await startControlPlane();
  const kube = new KubeAdmin(plane);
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
  const kubelet = await startKubelet(kube, plane.tls);
  return {
    ...plane,
    stop() {
      kubelet.stop();
      kube.close();
      return plane.stop();
    },
  };
}
