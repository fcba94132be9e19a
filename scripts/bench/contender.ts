import type { LocalCloud } from '../local/cloud';
import type { Workload } from './workloads';

/** The one control plane, reached directly or through a proxy. */
export interface Target {
  readonly cloud: LocalCloud;
  readonly clusterName: string;
  readonly url: string;
  readonly roleArn: string;
  /** The Node that runs this project's function. */
  readonly node: string;
}

export interface Step {
  readonly type: 'Create' | 'Update' | 'Delete';
  /** Use the process that served the step before. */
  readonly warm?: boolean;
}

export const CREATE: Step = { type: 'Create' };
export const UPDATE: Step = { type: 'Update' };
export const DELETE: Step = { type: 'Delete' };

export interface Sample {
  readonly ms: number;
  readonly peakBytes?: number;
  readonly requests?: number;
  readonly responseBytes?: number;
}

/** One copy of a workload. A step that fails throws. */
export interface Deployment {
  take(step: Step): Promise<Sample>;
  stop(): Promise<unknown>;
}

export interface Contender {
  readonly name: string;
  deploy(target: Target, workload: Workload, namespace: string): Deployment;
}
