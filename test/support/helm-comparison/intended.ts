import type { Difference, Fields } from './fields';
import { STATE_NAMESPACE } from './inventory';

/** Every way in which the function is meant to leave a cluster other than Helm does. */
const INTENDED: { reason: string; matches(difference: Difference, isHook: boolean): boolean }[] = [
  {
    reason: 'The function keeps its claims in a namespace of its own.',
    matches: ({ address }) => address === `Namespace ${STATE_NAMESPACE}` || address.includes(` ${STATE_NAMESPACE}/`),
  },
  {
    reason: 'A CRD of crds/ names the chart that wrote it, so that an older chart never replaces it.',
    matches: ({ address, path }) =>
      address.startsWith('CustomResourceDefinition ') && path === 'metadata.annotations.cfn-kubernetes/chart',
  },
  {
    reason: 'A kept object names the stack that it outlasted, so that a stack of the same name takes it back.',
    matches: ({ path }) => path === 'metadata.annotations.cfn-kubernetes/retained-by',
  },
  {
    reason:
      'What is precious outlasts a failed upgrade that drops it. Helm deletes it, and its rollback makes it anew.',
    matches: ({ helm, ours }, isHook) =>
      !isHook &&
      helm === 'generated in rollback' &&
      ['generated in install', 'generated in upgrade'].includes(String(ours)),
  },
];

export function isIntended(difference: Difference, helm: Fields) {
  const isHook = !!helm.get(difference.address)?.has('metadata.annotations.helm.sh/hook');
  return INTENDED.some(({ matches }) => matches(difference, isHook));
}
