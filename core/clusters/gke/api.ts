import type { container_v1 as gke } from '@googleapis/container';
import type { GkeAccess } from '../../contract/cluster';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';
import { UNTIL_DEADLINE } from '../../net/retry';
import { call, callOnce, CloudRefusal, type CloudRequest, undefinedIfMissing } from '../managed/call';
import type { Renewing } from '../renewing';
import { googleToken } from './token';

/** How GKE says that the cluster is busy with another change. */
const BUSY = /incompatible operation|please wait and try again/i;

/** GKE's REST API for one cluster. Paths are relative to its location. */
export class GkeApi {
  readonly token: Renewing<string>;
  readonly clusterPath: string;

  constructor(
    private readonly access: GkeAccess,
    private readonly deadline: Deadline,
  ) {
    this.token = googleToken(access.Credentials, deadline);
    this.clusterPath = `clusters/${access.Name}`;
  }

  async cluster(): Promise<gke.Schema$Cluster | undefined> {
    return call<gke.Schema$Cluster>(await this.request('GET', this.clusterPath), this.deadline).catch(
      undefinedIfMissing,
    );
  }

  /** Gives the name of the operation that carries the change out. */
  async change<Body extends object>(method: string, path: string, body?: Body): Promise<string> {
    try {
      return (await callOnce<gke.Schema$Operation>(await this.request(method, path, body), this.deadline)).name!;
    } catch (error) {
      const busy = error instanceof CloudRefusal && BUSY.test(error.problem);
      throw busy ? new Failure(error.problem, { retryForMs: UNTIL_DEADLINE }) : error;
    }
  }

  async hasFinished(name: string): Promise<boolean> {
    const request = await this.request('GET', `operations/${encodeURIComponent(name)}`);
    const { status, error, statusMessage } = await call<gke.Schema$Operation>(request, this.deadline);
    if (status !== 'DONE') return false;
    if (!error?.code && !error?.message && !statusMessage) return true;
    throw new Failure(`${error?.message || statusMessage || `error ${error?.code}`} (${name})`);
  }

  private async request(method: string, path: string, body?: object): Promise<CloudRequest> {
    const { Project, Location } = this.access;
    return {
      method,
      url: `https://container.googleapis.com/v1/projects/${Project}/locations/${Location}/${path}`,
      body,
      token: await this.token.get(),
    };
  }
}
