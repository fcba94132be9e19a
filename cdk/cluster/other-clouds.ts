import { CfnDeletionPolicy, type CfnResource, CustomResource, type Duration, Lazy, RemovalPolicy } from 'aws-cdk-lib';
import type * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import { CLOUDS_BUNDLE, CLUSTER_RESOURCE_TYPE } from '../../core/contract/clouds';
import { clusterProperties } from '../../core/contract/cluster';
import { isMapping, type Mapping } from '../../core/contract/schema';
import { checkProperties } from '../core/check-properties';
import { withoutUndefined } from '../core/plain';
import { concerning, invalid } from '../errors';
import { grantSecret } from '../secret-source';
import type { Binder } from './binding';

export interface NodePool {
  /** The pool's name. To change `machineType`, change the name too. */
  readonly name: string;
  /** Such as `e2-standard-2` on GKE, or `s-2vcpu-4gb` on DigitalOcean. */
  readonly machineType: string;
  /** The number of nodes, or with autoscaling the number to start with. On GKE, each count is per zone. */
  readonly count: number;
  /**
   * With `maxCount`, turns autoscaling on.
   * @default - a fixed size
   */
  readonly minCount?: number;
  /** @default - a fixed size */
  readonly maxCount?: number;
}

export interface SecretCredentials {
  readonly secret: secretsmanager.ISecret;
  /** @default - the whole secret */
  readonly jsonKey?: string;
}

export interface FederatedCredentials {
  /** `projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER` */
  readonly workloadIdentityProvider: string;
  /** The email address of the service account that the provider's role may act as. */
  readonly serviceAccount: string;
}

export interface ManagedClusterOptions {
  readonly name: string;
  /** Such as `'1.35'`. A cluster that is newer already stays as it is. */
  readonly version: string;
  readonly nodePools: readonly NodePool[];
  /** @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE */
  readonly removalPolicy?: RemovalPolicy;
  /** @default - one hour, which is the most that CloudFormation waits */
  readonly timeout?: Duration;
}

export interface GkeOptions extends ManagedClusterOptions {
  readonly cloud: 'gcp';
  readonly project: string;
  /** A region or a zone. */
  readonly location: string;
  /** Workload identity federation, or a secret that holds a service account's key file. */
  readonly credentials: FederatedCredentials | SecretCredentials;
  /** @default - the project's default network */
  readonly network?: string;
  /** @default - GKE's choice */
  readonly subnetwork?: string;
  /** @default - the most mature one that has the version */
  readonly releaseChannel?: 'RAPID' | 'REGULAR' | 'STABLE' | 'EXTENDED';
}

export interface DoksOptions extends ManagedClusterOptions {
  readonly cloud: 'digitalocean';
  readonly region: string;
  /** A secret that holds an API token. */
  readonly credentials: SecretCredentials;
  /** @default - the region's default VPC */
  readonly vpcUuid?: string;
  /**
   * A replicated control plane. It costs extra, and cannot be turned off again.
   * @default false
   */
  readonly highAvailability?: boolean;
}

/** @internal */
export function newManagedCluster({
  removalPolicy,
  timeout,
  credentials,
  ...options
}: GkeOptions | DoksOptions): Binder {
  return (scope, createProvider) => {
    const stored = 'secret' in Object(credentials) ? (credentials as SecretCredentials) : undefined;
    if (!isMapping(credentials) || (stored && !stored.secret?.secretArn)) {
      throw invalid(scope, 'credentials is required', 'Give { secret } with an ISecret, never the credential itself.');
    }
    const provider = createProvider({}, CLOUDS_BUNDLE);
    if (stored) grantSecret(provider._grantsToReach(stored.secret.secretArn), stored.secret);
    const properties = withoutUndefined({
      ...capitalized(options),
      NodePools: options.nodePools?.map(capitalized),
      Credentials: stored ? { SecretId: stored.secret.secretArn, JsonKey: stored.jsonKey } : capitalized(credentials),
    });
    concerning(scope.node.path, () => checkProperties(clusterProperties, properties));

    // Read at synth, because RemovalPolicies.of() may change the policy later.
    const isRetained = (): boolean =>
      (resource.node.defaultChild as CfnResource).cfnOptions.deletionPolicy !== CfnDeletionPolicy.DELETE;
    const resource: CustomResource = new CustomResource(scope, 'Cluster', {
      resourceType: CLUSTER_RESOURCE_TYPE,
      serviceToken: provider.handler.functionArn,
      serviceTimeout: timeout,
      removalPolicy: removalPolicy ?? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
      properties: { ...properties, DeletionProtection: Lazy.uncachedAny({ produce: isRetained }) },
    });
    resource.node.addDependency(provider.ready);
    return {
      key: `${options.cloud}:${scope.node.path}`,
      reference: resource.getAttString('Reference'),
      provider,
      created: true,
      cloudCluster: resource,
    };
  };
}

/** The resource's properties have the options' names. */
function capitalized(options: object): Mapping {
  return Object.fromEntries(
    Object.entries(options).map(([key, value]) => [key[0]!.toUpperCase() + key.slice(1), value]),
  );
}
