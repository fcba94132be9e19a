import { field, type KubeObject } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';

/** An operator does nothing unless its Deployment runs. Throwing makes the controller try again later. */
export async function runningDeployment(kube: KubeAdmin, namespace: string, name: string): Promise<KubeObject> {
  const deployment = await kube.get('apps/v1', 'Deployment', namespace, name);
  if (!deployment || !field(deployment, 'status', 'readyReplicas')) throw new Error(`${name} is not running.`);
  return deployment;
}

export function patch(kube: KubeAdmin, { apiVersion, kind, metadata }: KubeObject, change: object): Promise<unknown> {
  return kube.patch(apiVersion, kind, metadata.namespace, metadata.name, change);
}
