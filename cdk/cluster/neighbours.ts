// Finds the other resources that the app defines for an EKS cluster. The search runs at synth, because they may be
// added after the cluster, in any scope.
import { Annotations, CfnResource, Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { field } from '../../core/objects/object';
import { assemblyScopeOf, perStage } from '../core/copies';
import { followsKubernetes } from '../core/cycles';

const GROUP_TYPES = ['AWS::EKS::Nodegroup', 'AWS::EKS::FargateProfile', 'Custom::AWSCDK-EKS-FargateProfile'];
const COMPUTE_TYPES = [...GROUP_TYPES, 'AWS::AutoScaling::AutoScalingGroup'];
const CLUSTER_TYPES = ['AWS::EKS::Cluster', 'Custom::AWSCDK-EKS-Cluster'];

/** An EKS cluster, by each text that the app may use for it. */
export interface EksNames {
  readonly names: readonly string[];
  readonly construct?: IConstruct;
}

const standaloneIn = perStage('standalone nodes', () => new Map<EksNames, CfnResource[]>());

/** The nodes that the resources of `user` should follow. */
export function computeOf(cluster: EksNames, home: IConstruct, user: IConstruct): CfnResource[] {
  const known = standaloneIn(home);
  if (!known.has(cluster)) {
    // Skip a node group that waits for a Kubernetes resource, such as the network plugin's settings: the user chose
    // that order.
    known.set(
      cluster,
      belongingTo(cluster, home, GROUP_TYPES).filter((group) => !followsKubernetes(group)),
    );
  }
  // Leave out what a third stack defines: that stack may be deployed after the one that needs the nodes.
  const stacks = [user, home, cluster.construct ?? home].map((one) => Stack.of(one));
  const standalone = known.get(cluster)!.filter(({ stack }) => stacks.includes(stack));
  return [...new Set([...(cluster.construct ? ofTypes(cluster.construct, COMPUTE_TYPES) : []), ...standalone])];
}

export function addonOf(cluster: EksNames, scope: IConstruct, name: string): CfnResource | undefined {
  return belongingTo(cluster, scope, ['AWS::EKS::Addon']).find((addon) => property(addon, 'addonName') === name);
}

/**
 * Warns if the app itself creates a cluster that is given here only by name. A named cluster is taken to exist, so no
 * resource would wait for its creation.
 */
export function warnIfDefinedElsewhere(scope: IConstruct, name: string): void {
  const stack = Stack.of(scope);
  const defined = ofTypes(assemblyScopeOf(scope), CLUSTER_TYPES).find(
    (one) =>
      (property(one, 'name') ?? property(one, 'Config', 'name')) === name &&
      one.stack.environment === stack.environment &&
      !stack.dependencies.includes(one.stack) &&
      !scope.node.scopes.some(({ node }) => node.dependencies.some((to) => one.node.scopes.includes(to))),
  );
  if (!defined) return;
  Annotations.of(scope).addWarningV2(
    'cfn-kubernetes:clusterNotAwaited',
    `${defined.node.path} creates the cluster '${name}', and nothing here waits for it. ` +
      'Wrap it with KubernetesCluster.fromCluster() before any resource names it.',
  );
}

function belongingTo({ names }: EksNames, scope: IConstruct, types: readonly string[]): CfnResource[] {
  const { environment } = Stack.of(scope);
  return ofTypes(assemblyScopeOf(scope), types).filter((one) => {
    const cluster = property(one, 'clusterName') ?? property(one, 'Config', 'clusterName');
    return one.stack.environment === environment && names.includes(cluster as string);
  });
}

function ofTypes(scope: IConstruct, types: readonly string[]): CfnResource[] {
  return scope.node
    .findAll()
    .filter((one): one is CfnResource => CfnResource.isCfnResource(one) && types.includes(one.cfnResourceType));
}

function property(resource: CfnResource, ...path: string[]): unknown {
  return field(Reflect.get(resource, 'cfnProperties'), ...path);
}
