import type { CustomResource } from 'aws-cdk-lib';
import type * as eks from 'aws-cdk-lib/aws-eks-v2';
import type { Construct, IConstruct } from 'constructs';
import type { ClusterReference } from '../../core/contract/common';
import type { KubernetesProvider, ProviderOptions } from '../provider';

/** What differs between kinds of cluster. A new cloud is one more function that returns this. */
export interface ClusterBinding {
  /** Equal for two constructs that mean the same cluster. */
  readonly key: string;
  /** The `Cluster` property of every resource. */
  readonly reference: ClusterReference;
  readonly provider: KubernetesProvider;
  /** Set when the app creates the cluster, so that other stacks which name it must wait for it. */
  readonly created?: boolean;
  readonly eksCluster?: eks.Cluster;
  readonly cloudCluster?: CustomResource;
  /** The nodes, asked for at synth: they may be added after the cluster. */
  compute?(): IConstruct[];
}

/** Builds a binding inside the cluster construct. `createProvider` is called once, with defaults for its options. */
export type Binder = (
  scope: Construct,
  createProvider: (defaults?: ProviderOptions, bundle?: string) => KubernetesProvider,
) => ClusterBinding;
