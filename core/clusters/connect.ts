import { needsCloudsBundle, REFERENCE_SCHEME } from '../contract/clouds';
import type { ClusterReference } from '../contract/common';
import type { Connection } from '../kube/connection';
import type { Deadline } from '../net/deadline';

type ReferenceSource = (reference: string, deadline: Deadline) => Promise<Connection>;

let connectByReference: ReferenceSource = () => Promise.reject(needsCloudsBundle('A Cluster on GKE or DOKS'));

/** Turns on connections to GKE and DOKS. Called by the entry point of the bundle that has their code. */
export function useReferences(source: ReferenceSource): void {
  connectByReference = source;
}

/** Finds a resource's cluster, or the function's own. Each source is loaded only when it is used. */
export async function connect(cluster: ClusterReference | undefined, deadline: Deadline): Promise<Connection> {
  const reference = cluster ?? (process.env.CLUSTER_NAME || undefined);
  if (reference === undefined) return connectLikeKubectl(undefined, deadline);
  if (typeof reference === 'string' && reference.startsWith(REFERENCE_SCHEME)) {
    return connectByReference(reference, deadline);
  }
  if (typeof reference === 'object' && 'KubeconfigSecret' in reference) {
    return (await import('./kubeconfig-secret')).connectBySecret(reference, deadline);
  }
  return (await import('./eks')).connectToEks(
    typeof reference === 'string' ? { Name: reference } : reference,
    deadline,
  );
}

/**
 * Connects by KUBECONFIG, else ~/.kube/config, else the pod's service account. `context` overrides the current context.
 */
export async function connectLikeKubectl(context: string | undefined, deadline: Deadline): Promise<Connection> {
  return (await import('./kubeconfig-files')).connectByFiles(context, deadline);
}
