import type { GkeAccess } from '../../contract/cluster';
import { Failure } from '../../contract/failure';
import { ClusterGone, type Connection } from '../../kube/connection';
import type { Deadline } from '../../net/deadline';
import { certificateAuthority } from '../certificate-authority';
import { GkeApi } from './api';

const ACCESS_DELAY_MS = 30_000;

export async function connectToGke(locator: GkeAccess & { Id: string }, deadline: Deadline): Promise<Connection> {
  const name = `GKE cluster ${locator.Name}`;
  const api = new GkeApi(locator, deadline);
  const cluster = await api.cluster();
  // A later cluster of the same name is someone else's.
  if (cluster?.id !== locator.Id) throw new ClusterGone(`${name} no longer exists in project ${locator.Project}`);
  if (cluster.status === 'STOPPING') throw new ClusterGone(`${name} is being deleted`);
  const authority = cluster.masterAuth?.clusterCaCertificate;
  if (!cluster.endpoint || !authority) throw new Failure(`${name} is ${cluster.status} and has no IP endpoint`);

  const grant = `Give the service account roles/container.admin in project ${locator.Project}.`;
  return {
    name,
    server: `https://${cluster.endpoint}`,
    tls: { ca: certificateAuthority(authority, `The certificate authority of ${name}`) },
    headers: async () => ({ authorization: `Bearer ${await api.token.get()}` }),
    forgetCredentials: api.token.forget,
    accessDelayMs: ACCESS_DELAY_MS,
    remedies: {
      unauthorized: grant,
      forbidden: grant,
      unreachable: "If the cluster has authorized networks, add the function's outgoing address to them.",
    },
  };
}
