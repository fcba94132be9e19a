import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { unknownNames } from '../../core/cloudformation/template/unknown';
import { Failure } from '../../core/contract/failure';
import type { Cluster } from '../cluster';
import type { StackRecord } from '../deployed/record';
import { clusterName, engineResources, namedCluster, type Selection } from '../template/selection';

const EKS_ARN = /^arn:[^:]+:eks:(?<region>[^:]+):\d+:cluster\/(?<name>.+)$/;
const EKSCTL_CONTEXT = /^.*@(?<name>[^.@]+)\.(?<region>[^.]+)\.eksctl\.io$/;

/**
 * The clusters that these resources name. A provider whose cluster is left open, as in a product that its customer
 * installs anywhere, names none.
 */
export function clustersOf(evaluator: Evaluator, ids: Iterable<string>): string[] {
  const naming = [...ids].filter(
    (id) => evaluator.properties(id).Cluster !== undefined || unknownNames(namedCluster(evaluator, id)).length === 0,
  );
  return [...new Set(naming.flatMap((id) => clusterName(evaluator, id) || []))];
}

/** Whether a context has a cluster's name, plainly or as `aws eks update-kubeconfig` or eksctl writes it. */
export function isContextOf(context: string, cluster: string): boolean {
  const { name, region } = (EKS_ARN.exec(context) ?? EKSCTL_CONTEXT.exec(context))?.groups ?? {};
  return cluster === context || (name !== undefined && [name, `${name} ${region}`].includes(cluster));
}

/** The current context is whichever was used last, so it stands only for a cluster whose name it has. */
export function unchosenContextRefusal(
  { unchosenContext: context }: Pick<Cluster, 'unchosenContext'>,
  stack: string,
  clusters: readonly string[],
): Failure | undefined {
  const others = context === undefined ? [] : [...new Set(clusters)].filter((name) => !isContextOf(context, name));
  if (others.length === 0) return undefined;
  return new Failure(
    `Stack ${stack} names the cluster ${others.join(' and ')}, but the current context is ${context}`,
    {
      remedy: `Choose the cluster with --context or --cluster. If the current one is meant, add --context ${context}.`,
    },
  );
}

/**
 * Refuses a selection that would delete another cluster's part of the template from the stack. A resource that the
 * template has moved out of this cluster is deleted here as usual, while others of the stack stay.
 */
export function otherPartRefusal(
  evaluator: Evaluator,
  selection: Selection,
  record: StackRecord | undefined,
): Failure | undefined {
  const held = engineResources(evaluator).filter((id) => Object.hasOwn(record?.state.resources ?? {}, id));
  const left = held.filter((id) => !selection.has(id));
  const staysHere = (id: string): boolean => !!record?.provenance?.clusters.includes(clusterName(evaluator, id) ?? '');
  const lost = left.length === held.length ? left : left.filter(staysHere);
  if (lost.length === 0) return undefined;
  const chosen = [...selection.keys()].join(', ');
  return new Failure(
    `Here the stack has ${lost.join(', ')}, which the template puts in another cluster than ${chosen}`,
    {
      remedy: `Check --context or --cluster. To have both in this cluster, add --cluster-of ${lost[0]}, or choose another --stack-name.`,
    },
  );
}
