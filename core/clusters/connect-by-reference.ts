import type { Connection } from '../kube/connection';
import type { Deadline } from '../net/deadline';
import { parseReference } from './managed/reference';

export async function connectByReference(reference: string, deadline: Deadline): Promise<Connection> {
  const cluster = parseReference(reference);
  return cluster.Cloud === 'gcp'
    ? (await import('./gke/connect')).connectToGke(cluster, deadline)
    : (await import('./doks/connect')).connectToDoks(cluster, deadline);
}
