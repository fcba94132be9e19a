import { isMapping, type Mapping } from '../contract/schema';
import { groupKind } from './identity';
import { field, type KubeObject } from './object';

const TEMPLATE = ['spec', 'template', 'spec'];

const POD_SPECS = new Map([
  ['/Pod', ['spec']],
  ['/PodTemplate', ['template', 'spec']],
  ['/ReplicationController', TEMPLATE],
  ['apps/DaemonSet', TEMPLATE],
  ['apps/Deployment', TEMPLATE],
  ['apps/ReplicaSet', TEMPLATE],
  ['apps/StatefulSet', TEMPLATE],
  ['batch/CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
  ['batch/Job', TEMPLATE],
]);

/** The spec of the pods that an object of a built-in kind makes. It is the object's own, not a copy. */
export function podSpecOf(object: KubeObject): Mapping | undefined {
  const path = POD_SPECS.get(groupKind(object));
  const spec = path && field(object, ...path);
  return isMapping(spec) ? spec : undefined;
}

export function allContainers(pod: Mapping | undefined): Mapping[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((key) => mappingsAt(pod, key));
}

/** The items of a list in an object that nothing has checked yet. */
export function mappingsAt(root: unknown, ...path: string[]): Mapping[] {
  const list = field(root, ...path);
  return Array.isArray(list) ? list.filter(isMapping) : [];
}
