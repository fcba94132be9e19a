import type { Difference } from './fields';
import { STATE_NAMESPACE } from './inventory';

/** Every way in which the function is meant to leave a cluster other than Helm does. */
const INTENDED: { reason: string; matches(difference: Difference): boolean }[] = [
  {
    reason: 'The function keeps its claims in a namespace of its own.',
    matches: ({ address }) => address === `Namespace ${STATE_NAMESPACE}` || address.includes(` ${STATE_NAMESPACE}/`),
  },
  {
    reason: 'A CRD of crds/ names the chart that wrote it, so that an older chart never replaces it.',
    matches: ({ address, path }) =>
      address.startsWith('CustomResourceDefinition ') && path === 'metadata.annotations.cfn-kubernetes/chart',
  },
];

export const isIntended = (difference: Difference) => INTENDED.some(({ matches }) => matches(difference));
