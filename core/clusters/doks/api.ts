import type { SecretReference } from '../../contract/common';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';
import { call, callOnce, type CloudRequest } from '../managed/call';
import { describeCredentials, readCredentials } from '../managed/credentials';

const PAGE_SIZE = 200;

export interface DoksPool {
  readonly id: string;
  readonly name: string;
  readonly size: string;
  readonly count: number;
  readonly tags?: string[] | null;
  readonly labels?: Record<string, string> | null;
  readonly taints?: object[] | null;
  readonly auto_scale?: boolean;
  readonly min_nodes?: number;
  readonly max_nodes?: number;
  readonly nodes?: { readonly status?: { readonly state?: string } }[] | null;
}

export interface DoksCluster {
  readonly id: string;
  readonly name: string;
  readonly version: string;
  readonly endpoint?: string;
  readonly tags?: string[] | null;
  readonly ha?: boolean;
  readonly auto_upgrade?: boolean;
  readonly surge_upgrade?: boolean;
  readonly created_at: string;
  readonly status: { readonly state: string; readonly message?: string };
  readonly node_pools: DoksPool[];
}

interface Page {
  readonly kubernetes_clusters: DoksCluster[] | null;
  readonly links?: { readonly pages?: { readonly next?: string } };
}

/** DigitalOcean's REST API. Paths are relative to the list of clusters. */
export class DoksApi {
  private token?: string;

  constructor(
    private readonly credentials: SecretReference,
    private readonly deadline: Deadline,
  ) {}

  async get<T>(path: string): Promise<T> {
    return call<T>(await this.request('GET', path), this.deadline);
  }

  async change(method: string, path: string, body?: object): Promise<void> {
    await callOnce(await this.request(method, path, body), this.deadline);
  }

  /** Counts the pages itself, so that the token never follows a link. */
  async clusters(): Promise<DoksCluster[]> {
    const clusters = new Map<string, DoksCluster>();
    for (let page = 1; ; page++) {
      const { kubernetes_clusters, links } = await this.get<Page>(`?per_page=${PAGE_SIZE}&page=${page}`);
      // By id: a cluster that moves to the next page meanwhile must not look like a duplicate.
      for (const cluster of kubernetes_clusters ?? []) clusters.set(cluster.id, cluster);
      if (!links?.pages?.next) return [...clusters.values()];
    }
  }

  private async request(method: string, path: string, body?: object): Promise<CloudRequest> {
    const source = describeCredentials(this.credentials);
    this.token ??= await readCredentials(this.credentials, this.deadline);
    if (!/^[\w.-]+$/.test(this.token)) {
      throw new Failure(`Credentials: ${source} is not a DigitalOcean token`, {
        remedy: 'Store the token alone, or name its key in a JSON secret with JsonKey.',
      });
    }
    const remedies = {
      401: `Put a valid token in ${source}.`,
      403: `Check the scopes of the token in ${source}.`,
    };
    return {
      method,
      url: `https://api.digitalocean.com/v2/kubernetes/clusters${path}`,
      body,
      remedies,
      token: this.token,
    };
  }
}
