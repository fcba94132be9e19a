import { CLUSTER_RESOURCE_TYPE } from '../../core/contract/clouds';
import { clusterProperties } from '../../core/contract/cluster';
import { field } from '../../core/objects/object';
import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { markedNames, withMarkers } from '../template/unknowns';
import { type Finding, findingAt } from './findings';
import { problemsIn } from './outline';

/** The properties of each Custom::KubernetesCluster, as far as their values are known. */
export function invalidClusters(evaluator: Evaluator): Finding[] {
  const { Resources } = evaluator.source.template;
  const clusters = [...evaluator.graph().keys()].filter((id) => Resources[id]?.Type === CLUSTER_RESOURCE_TYPE);
  return clusters.flatMap((id) => {
    const properties = withMarkers(evaluator.properties(id));
    return problemsIn(clusterProperties, properties)
      .filter(({ path, message }) => /known property/.test(message) || isKnown(field(properties, ...path)))
      .map((problem) => findingAt(evaluator, id, 'error', { ...problem, isPredicate: true }));
  });
}

function isKnown(value: unknown): boolean {
  return markedNames(value).length === 0 && !String(value).includes('{{resolve:');
}
