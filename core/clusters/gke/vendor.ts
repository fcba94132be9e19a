import type { container_v1 as gke } from '@googleapis/container';
import type { GkeProperties, NodePoolProperties } from '../../contract/cluster';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';
import { type ClusterMarks, type LiveCluster, MARKS, matchPools, type Step, type Vendor } from '../managed/vendor';
import { compareVersions } from '../managed/version';
import { GkeApi } from './api';

const STATES: Readonly<Record<string, LiveCluster['state']>> = {
  RUNNING: 'idle',
  DEGRADED: 'idle',
  ERROR: 'broken',
  STOPPING: 'deleting',
};

export class Gke implements Vendor {
  private readonly api: GkeApi;

  /** GKE does not report a pool's size, so a resize follows from `formerPools`, the template's previous ones. */
  constructor(
    private readonly wanted: GkeProperties,
    private readonly formerPools: readonly NodePoolProperties[],
    deadline: Deadline,
  ) {
    this.api = new GkeApi(wanted, deadline);
  }

  async find(): Promise<LiveCluster[]> {
    const cluster = await this.api.cluster();
    if (!cluster) return [];
    return [
      {
        id: cluster.id ?? '',
        marks: { id: cluster.resourceLabels?.[MARKS.id], owner: cluster.resourceLabels?.[MARKS.owner] },
        createdAt: Date.parse(cluster.createTime ?? ''),
        version: cluster.currentMasterVersion ?? '',
        endpoint: `https://${cluster.endpoint}`,
        state: STATES[cluster.status ?? ''] ?? 'busy',
        status: statusOf(cluster),
        steps: () => [...this.controlPlaneSteps(cluster), ...this.poolSteps(cluster.nodePools ?? [])],
        remove: () => this.api.change('DELETE', this.api.clusterPath),
      },
    ];
  }

  create({ id, owner }: ClusterMarks): Promise<string> {
    const { Name, Version, Network, Subnetwork, ReleaseChannel, NodePools } = this.wanted;
    return this.api.change<gke.Schema$CreateClusterRequest>('POST', 'clusters', {
      cluster: {
        name: Name,
        initialClusterVersion: Version,
        network: Network,
        subnetwork: Subnetwork,
        ipAllocationPolicy: { useIpAliases: true },
        releaseChannel: ReleaseChannel && { channel: ReleaseChannel },
        resourceLabels: { [MARKS.id]: id, [MARKS.owner]: owner },
        nodePools: NodePools.map(newPool),
      },
    });
  }

  hasFinished(operation: string): Promise<boolean> {
    return this.api.hasFinished(operation);
  }

  /** GKE changes one field in each request. The channel comes first, since it decides which versions are offered. */
  private *controlPlaneSteps(cluster: gke.Schema$Cluster): Iterable<Step> {
    const { ReleaseChannel: channel, Version } = this.wanted;
    const update = (name: string, update: gke.Schema$ClusterUpdate): Step => ({
      name,
      start: () => this.api.change<gke.Schema$UpdateClusterRequest>('PUT', this.api.clusterPath, { update }),
    });
    if (channel && channel !== cluster.releaseChannel?.channel) {
      yield update(`move to the ${channel} channel`, { desiredReleaseChannel: { channel } });
    }
    if (compareVersions(cluster.currentMasterVersion ?? '', Version) < 0) {
      yield update(`upgrade the control plane to ${Version}`, { desiredMasterVersion: Version });
    }
  }

  private *poolSteps(pools: gke.Schema$NodePool[]): Iterable<Step> {
    const live = pools.map((pool) => ({
      ...pool,
      name: pool.name ?? '',
      machineType: pool.config?.machineType ?? '',
      marked: pool.config?.resourceLabels?.[MARKS.pool] !== undefined,
    }));
    const { pairs, unwanted } = matchPools(this.wanted.NodePools, live);
    const path = `${this.api.clusterPath}/nodePools`;
    for (const [pool, found] of pairs) {
      const add = (): Promise<string> =>
        this.api.change<gke.Schema$CreateNodePoolRequest>('POST', path, { nodePool: newPool(pool) });
      yield* found
        ? this.changesTo(pool, found, `${path}/${pool.Name}`)
        : [{ name: `add node pool ${pool.Name}`, start: add }];
    }
    for (const { name, status } of unwanted) {
      const start = (): Promise<string> => this.api.change('DELETE', `${path}/${encodeURIComponent(name)}`);
      yield { name: `remove node pool ${name}`, start: status === 'STOPPING' ? undefined : start };
    }
  }

  private *changesTo(pool: NodePoolProperties, found: gke.Schema$NodePool, path: string): Iterable<Step> {
    const { Name, Count, MinCount, MaxCount } = pool;
    const former = this.formerPools.find((one) => one.Name === Name);
    if (found.status === 'ERROR' && !former) throw new Failure(`Node pool ${Name} is ${statusOf(found)}`);
    if (['PROVISIONING', 'RECONCILING'].includes(found.status ?? '')) yield { name: `see node pool ${Name} running` };

    // Google leaves a zero out of its answers.
    const { enabled, minNodeCount = 0, maxNodeCount = 0 } = found.autoscaling ?? {};
    if (enabled ? minNodeCount !== MinCount || maxNodeCount !== MaxCount : MaxCount !== undefined) {
      const body: gke.Schema$SetNodePoolAutoscalingRequest = { autoscaling: autoscalingOf(pool) };
      yield {
        name: `set the autoscaling of node pool ${Name}`,
        start: () => this.api.change('POST', `${path}:setAutoscaling`, body),
      };
    }
    if (MaxCount === undefined && former && (former.Count !== Count || former.MaxCount !== undefined)) {
      const body: gke.Schema$SetNodePoolSizeRequest = { nodeCount: Count };
      const start = (): Promise<string> => this.api.change('POST', `${path}:setSize`, body);
      yield { name: `resize node pool ${Name} to ${Count}`, start, unseen: true };
    }
    if (compareVersions(found.version ?? '', this.wanted.Version) < 0) {
      // "-" is the control plane's version.
      const body: gke.Schema$UpdateNodePoolRequest = { nodeVersion: '-', imageType: found.config?.imageType };
      yield { name: `upgrade node pool ${Name}`, start: () => this.api.change('PUT', path, body) };
    }
  }
}

function newPool(pool: NodePoolProperties): gke.Schema$NodePool {
  return {
    name: pool.Name,
    initialNodeCount: pool.Count,
    autoscaling: autoscalingOf(pool),
    // GKE refuses a pool without auto-upgrade and auto-repair if the cluster is in a release channel.
    management: { autoUpgrade: true, autoRepair: true },
    config: {
      machineType: pool.MachineType,
      resourceLabels: { [MARKS.pool]: '1' },
      // A node may pull images, and send logs and metrics.
      oauthScopes: ['devstorage.read_only', 'logging.write', 'monitoring'].map(
        (scope) => `https://www.googleapis.com/auth/${scope}`,
      ),
    },
  };
}

function autoscalingOf({ MinCount, MaxCount }: NodePoolProperties): gke.Schema$NodePoolAutoscaling {
  return { enabled: MaxCount !== undefined, minNodeCount: MinCount, maxNodeCount: MaxCount };
}

function statusOf({ status, conditions, statusMessage }: gke.Schema$Cluster | gke.Schema$NodePool): string {
  const why = conditions?.map(({ message }) => message).join(' ') || statusMessage;
  return why ? `${status}: ${why}` : `${status}`;
}
