import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import type * as ec2 from 'aws-cdk-lib/aws-ec2';
import type * as eksV1 from 'aws-cdk-lib/aws-eks';
import * as eks from 'aws-cdk-lib/aws-eks-v2';
import type * as iam from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { invalid } from '../errors';
import type { ProviderOptions } from '../provider';
import { addAccessEntry } from './access-entry';
import type { Binder } from './binding';
import { computeOf } from './neighbours';

export interface EksAccessOptions {
  /**
   * Whether to create the access entry that lets the provider's role into the cluster.
   * @default - true, unless the provider reaches the cluster through `role`
   */
  readonly accessEntry?: boolean;
  /** @default - AmazonEKSClusterAdminPolicy on the whole cluster */
  readonly accessPolicies?: readonly eks.IAccessPolicy[];
}

/** Every option of aws-cdk-lib's cluster, less those that need its kubectl provider. */
export interface NewEksOptions
  extends
    EksAccessOptions,
    Omit<eks.ClusterProps, 'clusterName' | 'version' | 'kubectlProviderOptions' | 'albController' | 'prune'> {
  readonly name: string;
  /** Such as `'1.35'`. */
  readonly version: string | eks.KubernetesVersion;
}

export interface ExistingEksOptions extends EksAccessOptions {
  /** @default - the ARN's, else the stack's */
  readonly region?: string;
  /**
   * A role that has access to the cluster, for the provider to assume. Another account's cluster needs one.
   * @default - the provider's own role is used
   */
  readonly role?: iam.IRole;
  /**
   * With `certificateAuthority`, spares the call to EKS, for a VPC that cannot reach it.
   * @default - asked of EKS on every event
   */
  readonly endpoint?: string;
  /** @default - asked of EKS on every event */
  readonly certificateAuthority?: string;
}

export type AwsCdkCluster = eks.ICluster | eksV1.ICluster;

/** @internal */
export function newEks({ name, version, accessEntry, accessPolicies, ...clusterProps }: NewEksOptions): Binder {
  return (scope, createProvider) => {
    if (!name || !version) throw invalid(scope, 'name and version are required', "For example, 'prod' and '1.35'.");
    if (typeof version === 'number') {
      throw invalid(scope, 'version is a number, which cannot tell 1.3 from 1.30', 'Put it in quotes.');
    }
    const eksCluster = new eks.Cluster(scope, 'Cluster', {
      ...clusterProps,
      clusterName: name,
      version: typeof version === 'string' ? eks.KubernetesVersion.of(version) : version,
    });
    const binding = awsCdkEks(eksCluster, { accessEntry, accessPolicies })(scope, createProvider);
    return { ...binding, eksCluster };
  };
}

/** @internal */
export function awsCdkEks(cluster: AwsCdkCluster, options: EksAccessOptions): Binder {
  return (scope, createProvider) => {
    if (options.accessEntry !== false && usesAwsAuthOnly(cluster)) {
      throw invalid(
        scope,
        `${cluster.node.path} does not accept access entries`,
        'Set its authenticationMode to API_AND_CONFIG_MAP, or pass accessEntry: false and map provider.role in aws-auth.',
      );
    }
    const provider = createProvider(privateNetwork(cluster));
    const resource = cluster.node.defaultChild as eksV1.CfnCluster | undefined;
    // If CloudFormation is to choose the cluster's name, `resource.name` is a token that resolves to undefined.
    const name = Stack.of(cluster).resolve(resource?.name) === undefined ? cluster.clusterName : resource!.name!;
    provider._grantsToReach(name).allow('describeCluster', cluster.clusterArn);
    // The first EKS module's cluster is a custom resource, so only the construct knows the name that it was given.
    const given = Reflect.get(cluster, 'physicalName') as string | undefined;
    const key = eksKey(scope, given && !Token.isUnresolved(given) ? given : name);
    if (options.accessEntry !== false) {
      addAccessEntry(scope, provider, { key, name: cluster.clusterName }, options.accessPolicies);
    }
    const stack = Stack.of(scope);
    const eks = {
      name: cluster.clusterName,
      names: [cluster.clusterName, name, given ?? name],
      construct: cluster,
      isLocal: !differ(cluster.env.region, stack.region) && !differ(cluster.env.account, stack.account),
    };
    return {
      key,
      alias: eksKey(scope, name),
      reference: cluster.clusterName,
      provider,
      created: resource !== undefined,
      eks,
      compute: (user) => computeOf(eks, scope, user),
    };
  };
}

/** @internal */
export function namedEks(nameOrArn: string, options: ExistingEksOptions): Binder {
  return (scope, createProvider) => {
    const { role, endpoint, certificateAuthority } = options;
    const stack = Stack.of(scope);
    const { name, account, region } = locate(scope, nameOrArn, options);
    const provider = createProvider();
    if (role) {
      provider._grantsToReach(role.roleArn).allow('assumeRole', role.roleArn);
    } else if (!endpoint) {
      const arn = stack.formatArn({ service: 'eks', account, region, resource: 'cluster', resourceName: name });
      provider._grantsToReach(arn).allow('describeCluster', arn);
    }
    const key = eksKey(scope, nameOrArn, options);
    const eks = { name, names: [name], isLocal: !differ(region, stack.region) && !differ(account, stack.account) };
    if (options.accessEntry ?? !role) {
      if (!eks.isLocal) {
        throw invalid(
          scope,
          `this stack cannot create an access entry for ${name}, which is in another region or account`,
          'Pass a role that has access to the cluster, or create the entry there and pass accessEntry: false.',
        );
      }
      addAccessEntry(scope, provider, { key, name }, options.accessPolicies);
    }
    const details = {
      Region: region === stack.region ? undefined : region,
      RoleArn: role?.roleArn,
      Endpoint: endpoint,
      CertificateAuthority: certificateAuthority,
    };
    return {
      key,
      reference: Object.values(details).some(Boolean) ? { Name: name, ...details } : name,
      provider,
      eks,
      compute: (user) => (eks.isLocal ? computeOf(eks, scope, user) : []),
    };
  };
}

/** @internal */
export function eksKey(scope: Construct, nameOrArn: string, options: ExistingEksOptions = {}): string {
  const { account, region, name } = locate(scope, nameOrArn, options);
  return `eks ${account} ${region} ${name}`;
}

function locate(
  scope: Construct,
  nameOrArn: string,
  options: ExistingEksOptions,
): { name: string; account: string; region: string } {
  const stack = Stack.of(scope);
  const arn = nameOrArn.startsWith('arn:') ? stack.splitArn(nameOrArn, ArnFormat.SLASH_RESOURCE_NAME) : undefined;
  return {
    name: arn?.resourceName ?? nameOrArn,
    account: arn?.account ?? options.role?.env.account ?? stack.account,
    region: options.region ?? arn?.region ?? stack.region,
  };
}

/**
 * True only when both are known at synth.
 * @internal
 */
export function differ(a: string, b: string): boolean {
  return a !== b && !Token.isUnresolved(a) && !Token.isUnresolved(b);
}

/** Where the function must run when the public endpoint is off or admits only some addresses. */
function privateNetwork(cluster: AwsCdkCluster): ProviderOptions {
  const resource = cluster.node.defaultChild as eksV1.CfnCluster | undefined;
  const { kubectlPrivateSubnets, kubectlSecurityGroup } = cluster as eksV1.ICluster;
  const place = (subnets: ec2.ISubnet[]): ProviderOptions => {
    // An imported cluster knows only the security groups that were passed to the import.
    const imported = kubectlSecurityGroup ? [kubectlSecurityGroup] : cluster.connections.securityGroups;
    const groups = resource ? [cluster.clusterSecurityGroup] : imported;
    return { vpc: cluster.vpc, vpcSubnets: { subnets }, securityGroups: groups.length > 0 ? groups : undefined };
  };
  if (kubectlPrivateSubnets?.length) return place(kubectlPrivateSubnets);

  const config = resource?.resourcesVpcConfig as eksV1.CfnCluster.ResourcesVpcConfigProperty | undefined;
  if (!config || (config.endpointPublicAccess !== false && !config.publicAccessCidrs?.length)) return {};
  const { privateSubnets, isolatedSubnets } = cluster.vpc;
  const subnets = privateSubnets.length > 0 ? privateSubnets : isolatedSubnets;
  const ofCluster = subnets.filter(({ subnetId }) => config.subnetIds.includes(subnetId));
  return place(ofCluster.length > 0 ? ofCluster : subnets);
}

/** The default of aws-cdk-lib's first EKS module. Of an import, nothing is known. */
function usesAwsAuthOnly(cluster: AwsCdkCluster): boolean {
  return (
    cluster.node.defaultChild !== undefined &&
    'awsAuth' in cluster &&
    ((cluster as eksV1.Cluster).authenticationMode ?? 'CONFIG_MAP') === 'CONFIG_MAP'
  );
}
