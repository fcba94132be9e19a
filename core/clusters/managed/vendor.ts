import type { NodePoolProperties } from '../../contract/cluster';
import { Failure } from '../../contract/failure';

/**
 * The keys of our labels on GKE and tags on DigitalOcean. They must never change, as existing clusters are found by
 * them.
 */
export const MARKS = { id: 'cfn-kubernetes-id', owner: 'cfn-kubernetes-owner', pool: 'cfn-kubernetes-pool' } as const;

export interface ClusterMarks {
  /** The physical id of the resource. */
  readonly id: string;
  /** A hash of the stack and the logical id. */
  readonly owner: string;
}

/** One change, or one thing to wait for. It is planned again and again until the cluster shows that it is done. */
export interface Step {
  /** Completes "could not ..." and "waiting to ...". Unique within a request. */
  readonly name: string;
  /** Gives the operation to poll, if the cloud has such a thing. */
  readonly start?: () => Promise<string | void>;
  /** Set if the cluster never shows the step's effect. The step is then done when its operation is. */
  readonly unseen?: boolean;
}

/** A cluster as it was at one look. */
export interface LiveCluster {
  readonly id: string;
  readonly marks: Partial<ClusterMarks>;
  readonly createdAt: number;
  readonly version: string;
  readonly endpoint: string;
  readonly state: 'idle' | 'busy' | 'broken' | 'deleting';
  /** The state in the cloud's own words. */
  readonly status: string;
  /** What is left to do, in order. Throws if the cluster cannot become what is wanted. */
  steps(): Step[];
  remove(): Promise<string | void>;
}

/** One cloud's side of one request. */
export interface Vendor {
  /** The clusters that have the wanted name or are marked with this id, oldest first. */
  find(id: string): Promise<LiveCluster[]>;
  create(marks: ClusterMarks): Promise<string | void>;
  /** Throws the operation's error if it has failed. */
  hasFinished?(operation: string): Promise<boolean>;
}

export interface LivePool {
  readonly name: string;
  readonly machineType: string;
  readonly marked: boolean;
}

/** Pairs each wanted pool with the one that exists. Pools that others have added are never changed or removed. */
export function matchPools<P extends LivePool>(
  wanted: readonly NodePoolProperties[],
  live: readonly P[],
): { pairs: [NodePoolProperties, P | undefined][]; unwanted: P[] } {
  const pairs = wanted.map((pool): [NodePoolProperties, P | undefined] => [
    pool,
    live.find(({ name }) => name === pool.Name),
  ]);
  for (const [{ Name, MachineType }, found] of pairs) {
    if (found && !found.marked) {
      throw new Failure(`Node pool ${Name} exists, but this stack did not create it`, {
        remedy: 'Choose another name.',
      });
    }
    if (found && found.machineType !== MachineType) {
      throw new Failure(`Node pool ${Name} cannot change from ${found.machineType} to ${MachineType}`, {
        remedy: 'Give it a new name too: the new pool is then created before the old one is removed.',
      });
    }
  }
  return { pairs, unwanted: live.filter(({ name, marked }) => marked && !wanted.some(({ Name }) => Name === name)) };
}
