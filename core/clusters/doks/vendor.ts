import type { DoksProperties, NodePoolProperties } from '../../contract/cluster';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';
import { type ClusterMarks, type LiveCluster, MARKS, matchPools, type Step, type Vendor } from '../managed/vendor';
import { compareVersions, nextVersion } from '../managed/version';
import { DoksApi, type DoksCluster, type DoksPool } from './api';

const STATES: Readonly<Record<string, LiveCluster['state']>> = {
  running: 'idle',
  degraded: 'idle',
  error: 'broken',
  deleting: 'deleting',
};

export class Doks implements Vendor {
  private readonly api: DoksApi;

  constructor(
    private readonly wanted: DoksProperties,
    deadline: Deadline,
  ) {
    this.api = new DoksApi(wanted.Credentials, deadline);
  }

  async find(id: string): Promise<LiveCluster[]> {
    const clusters = (await this.api.clusters()).filter(({ status }) => status.state !== 'deleted');
    // Every cluster has the tag k8s. Without tags, our own cluster would pass for a stranger's.
    if (clusters.length > 0 && !clusters.some(({ tags }) => tags?.length)) {
      throw new Failure('DigitalOcean shows no tags, so it is unknown whose each cluster is', {
        remedy: 'Give the token the scope tag:read.',
      });
    }
    return clusters
      .filter((cluster) => cluster.name === this.wanted.Name || markOf(cluster, MARKS.id) === id)
      .map((cluster) => this.describe(cluster))
      .sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1));
  }

  create({ id, owner }: ClusterMarks): Promise<void> {
    const { Name, Region, Version, VpcUuid, HighAvailability, NodePools } = this.wanted;
    return this.api.change('POST', '', {
      name: Name,
      region: Region,
      version: Version,
      vpc_uuid: VpcUuid,
      // Always stated: from 1.36 the default is on, which costs money and cannot be undone.
      ha: HighAvailability,
      surge_upgrade: true,
      tags: [`${MARKS.id}:${id}`, `${MARKS.owner}:${owner}`],
      node_pools: NodePools.map(newPool),
    });
  }

  private describe(cluster: DoksCluster): LiveCluster {
    const { state, message } = cluster.status;
    return {
      id: cluster.id,
      marks: { id: markOf(cluster, MARKS.id), owner: markOf(cluster, MARKS.owner) },
      createdAt: Date.parse(cluster.created_at),
      version: cluster.version,
      endpoint: cluster.endpoint ?? '',
      state: STATES[state] ?? 'busy',
      status: `in state ${state}${message && message !== state ? `: ${message}` : ''}`,
      steps: () => [...this.controlPlaneSteps(cluster), ...this.poolSteps(cluster)],
      remove: () => this.api.change('DELETE', `/${cluster.id}`),
    };
  }

  private *controlPlaneSteps(cluster: DoksCluster): Iterable<Step> {
    const { Version, HighAvailability } = this.wanted;
    if (HighAvailability && !cluster.ha) {
      // Send the current settings along, because a PUT may reset a field that it leaves out.
      const { name, tags, auto_upgrade, surge_upgrade } = cluster;
      const body = { name, tags: ownTags(tags), auto_upgrade, surge_upgrade, ha: true };
      yield { name: 'turn on high availability', start: () => this.api.change('PUT', `/${cluster.id}`, body) };
    }
    if (compareVersions(cluster.version, Version) < 0) {
      yield { name: `upgrade from ${cluster.version} to ${Version}`, start: () => this.upgrade(cluster) };
    }
  }

  /** An upgrade takes an exact version, and carries the nodes along. */
  private async upgrade({ id, version: current }: DoksCluster): Promise<void> {
    const answer = await this.api.get<{ available_upgrade_versions: { slug: string }[] | null }>(`/${id}/upgrades`);
    const offered = answer.available_upgrade_versions?.map(({ slug }) => slug) ?? [];
    const version = nextVersion(current, this.wanted.Version, offered);
    if (!version) {
      throw new Failure(`DigitalOcean offers ${offered.join(', ') || 'no upgrade'}`, {
        remedy: 'Raise Version by one minor version at a time.',
      });
    }
    await this.api.change('POST', `/${id}/upgrade`, { version });
  }

  private *poolSteps({ id, node_pools }: DoksCluster): Iterable<Step> {
    const live = node_pools.map((pool) => ({
      ...pool,
      machineType: pool.size,
      marked: pool.tags?.includes(MARKS.pool) ?? false,
    }));
    const { pairs, unwanted } = matchPools(this.wanted.NodePools, live);
    const path = `/${id}/node_pools`;
    for (const [pool, found] of pairs) {
      if (!found) {
        yield { name: `add node pool ${pool.Name}`, start: () => this.api.change('POST', path, newPool(pool)) };
      } else if (needsResize(pool, found)) {
        const start = (): Promise<void> => this.api.change('PUT', `${path}/${found.id}`, resized(pool, found));
        yield { name: `resize node pool ${pool.Name}`, start };
      }
    }
    for (const [{ Name, Count, MinCount: least = Count }, found] of pairs) {
      const running = found?.nodes?.filter((node) => node.status?.state === 'running').length ?? 0;
      if (running < least) yield { name: `see the nodes of pool ${Name} running (${running} of ${least} are)` };
    }
    for (const pool of unwanted) {
      yield { name: `remove node pool ${pool.name}`, start: () => this.api.change('DELETE', `${path}/${pool.id}`) };
    }
  }
}

function markOf({ tags }: DoksCluster, key: string): string | undefined {
  return tags?.find((tag) => tag.startsWith(`${key}:`))?.slice(key.length + 1);
}

/** The cluster's tags, without the ones that DigitalOcean adds itself. */
function ownTags(tags: DoksCluster['tags']): string[] {
  return tags?.filter((tag) => !/^k8s($|:|-worker$)/.test(tag)) ?? [];
}

function scaleOf({ Name, Count, MinCount = 0, MaxCount }: NodePoolProperties): object {
  return {
    name: Name,
    count: Count,
    auto_scale: MaxCount !== undefined,
    min_nodes: MinCount,
    max_nodes: MaxCount ?? 0,
  };
}

function newPool(pool: NodePoolProperties): object {
  return { ...scaleOf(pool), size: pool.MachineType, tags: [MARKS.pool] };
}

function needsResize({ Count, MinCount, MaxCount }: NodePoolProperties, found: DoksPool): boolean {
  return found.auto_scale
    ? (found.min_nodes ?? 0) !== MinCount || found.max_nodes !== MaxCount
    : MaxCount !== undefined || found.count !== Count;
}

/** Keeps the tags, labels and taints that others have set, and the size that the autoscaler has chosen. */
function resized(pool: NodePoolProperties, { count, tags, labels, taints }: DoksPool): object {
  const { Count, MinCount = Count, MaxCount = Count } = pool;
  const scale = scaleOf({ ...pool, Count: Math.min(Math.max(count, MinCount), MaxCount) });
  return { ...scale, tags: ownTags(tags), labels, taints: taints ?? undefined };
}
