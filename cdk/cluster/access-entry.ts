import { Stack } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks-v2';
import type { Construct } from 'constructs';
import { CLUSTER_ACCESS_POLICY } from '../../core/contract/provider';
import { perStage } from '../core/copies';
import { identityOf } from '../core/grants';
import { invalid } from '../errors';
import type { KubernetesProvider } from '../provider';

const entriesIn = perStage('access entries', () => new Map<string, { entry: eks.AccessEntry; grants: string }>());

/** EKS allows one entry for a role and a cluster, so providers with the same role share it. */
export function addAccessEntry(
  scope: Construct,
  provider: KubernetesProvider,
  cluster: { readonly key: string; readonly name: string },
  given: readonly eks.IAccessPolicy[] | undefined,
): void {
  const admin = eks.AccessPolicy.fromAccessPolicyName(CLUSTER_ACCESS_POLICY, {
    accessScopeType: eks.AccessScopeType.CLUSTER,
  });
  const accessPolicies = [...(given ?? [admin])];
  const grants = JSON.stringify(accessPolicies.map(({ policy, accessScope }) => [policy, accessScope]));
  const key = `${cluster.key} ${identityOf(provider.role)}`;
  const earlier = entriesIn(scope).get(key);
  if (earlier && (Stack.of(earlier.entry) !== Stack.of(scope) || earlier.grants !== grants)) {
    throw invalid(
      scope,
      `${earlier.entry.node.path} is the access entry of this role already, and EKS allows only one`,
      'Pass accessEntry: false here and deploy that one first, or give each provider its own role.',
    );
  }
  const entry =
    earlier?.entry ??
    new eks.AccessEntry(scope, 'AccessEntry', {
      cluster: eks.Cluster.fromClusterAttributes(scope, 'AccessEntryCluster', { clusterName: cluster.name }),
      principal: provider.role.roleArn,
      accessPolicies,
    });
  entriesIn(scope).set(key, { entry, grants });
  provider.ready.add(entry);
}
