import type { DoksAccess } from '../../contract/cluster';
import { Failure } from '../../contract/failure';
import { ClusterGone, type Connection } from '../../kube/connection';
import type { Deadline } from '../../net/deadline';
import { certificateAuthority } from '../certificate-authority';
import { undefinedIfMissing } from '../managed/call';
import { renewing } from '../renewing';
import { DoksApi, type DoksCluster } from './api';

/** The lifetime to ask for. DigitalOcean's default is a week. */
const TOKEN_SECONDS = 900;
const TOKEN_USE_MS = 10 * 60_000;
const ACCESS_DELAY_MS = 30_000;

interface Credentials {
  readonly server: string;
  readonly certificate_authority_data: string;
  readonly token?: string;
}

export async function connectToDoks(locator: DoksAccess & { Id: string }, deadline: Deadline): Promise<Connection> {
  const name = `DOKS cluster ${locator.Name}`;
  const api = new DoksApi(locator.Credentials, deadline);
  const found = await api.get<{ kubernetes_cluster: DoksCluster }>(`/${locator.Id}`).catch(undefinedIfMissing);
  if (!found || ['deleting', 'deleted'].includes(found.kubernetes_cluster.status.state)) {
    throw new ClusterGone(`${name} no longer exists`);
  }
  const credentials = renewing(async () => ({
    renewAt: Date.now() + TOKEN_USE_MS,
    value: await api.get<Credentials>(`/${locator.Id}/credentials?expiry_seconds=${TOKEN_SECONDS}`),
  }));
  const { server, certificate_authority_data: authority, token } = await credentials.get();
  if (!token) throw new Failure(`DigitalOcean gave no token for ${name}`);

  const grant = "Use a token with the scope kubernetes:access_cluster, whose user may administer the team's clusters.";
  return {
    name,
    server,
    tls: { ca: certificateAuthority(authority, `The certificate authority of ${name}`) },
    headers: async () => ({ authorization: `Bearer ${(await credentials.get()).token}` }),
    forgetCredentials: credentials.forget,
    accessDelayMs: ACCESS_DELAY_MS,
    remedies: {
      unauthorized: grant,
      forbidden: grant,
      unreachable: "If the cluster has a control plane firewall, add the function's outgoing address to it.",
    },
  };
}
