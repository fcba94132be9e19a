import { groupBy } from '../basics/group-by';
import { type Address, CRD, groupKind, isBuiltIn, type Kind, NAMESPACE } from './identity';
import type { KubeObject } from './object';

interface Stage {
  readonly kinds: readonly string[];
  readonly apply: number;
  readonly remove: number;
}

const inGroup = (group: string, ...kinds: string[]): string[] => kinds.map((kind) => `${group}/${kind}`);

const STAGES: readonly Stage[] = [
  // Other objects live in these.
  { kinds: [NAMESPACE, CRD], apply: 0, remove: 7 },
  // Pods read these as they start, and controllers need their permissions until they have cleaned up.
  {
    kinds: [
      ...inGroup('', 'ConfigMap', 'Secret', 'LimitRange', 'ResourceQuota'),
      ...inGroup('', 'PersistentVolume', 'PersistentVolumeClaim'),
      ...inGroup('rbac.authorization.k8s.io', 'Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'),
      ...inGroup('networking.k8s.io', 'IngressClass', 'NetworkPolicy'),
      'scheduling.k8s.io/PriorityClass',
      'node.k8s.io/RuntimeClass',
    ],
    apply: 2,
    remove: 5,
  },
  // A volume claim takes the default class only if that exists when the claim is made.
  { kinds: ['storage.k8s.io/StorageClass'], apply: 1, remove: 6 },
  // The token controller deletes a token Secret whose account does not exist.
  { kinds: ['/ServiceAccount'], apply: 1, remove: 5 },
  // Their finalizers hold load balancers, which only a running controller with its settings can remove.
  { kinds: ['networking.k8s.io/Ingress'], apply: 4, remove: 1 },
  // So do theirs. A pod gets variables only for the Services that exist as it starts.
  { kinds: ['/Service'], apply: 3, remove: 3 },
  // Without a backend it breaks discovery, but the objects that it serves need it to the last.
  { kinds: ['apiregistration.k8s.io/APIService'], apply: 5, remove: 3 },
  // While its backend is not running, a hook would refuse the other writes.
  {
    kinds: inGroup(
      'admissionregistration.k8s.io',
      'MutatingWebhookConfiguration',
      'ValidatingWebhookConfiguration',
      'ValidatingAdmissionPolicyBinding',
      'MutatingAdmissionPolicyBinding',
    ),
    apply: 5,
    remove: 0,
  },
];

// Their finalizers need the controllers, which are among the other built-in kinds.
const CUSTOM_RESOURCES: Stage = { kinds: [], apply: 4, remove: 2 };
const OTHER_BUILT_INS: Stage = { kinds: [], apply: 4, remove: 4 };

const STAGE_BY_KIND = new Map(STAGES.flatMap((stage) => stage.kinds.map((kind) => [kind, stage] as const)));

export function stageOf(kind: Kind): Stage {
  return STAGE_BY_KIND.get(groupKind(kind)) ?? (isBuiltIn(kind.apiVersion) ? OTHER_BUILT_INS : CUSTOM_RESOURCES);
}

/** The account of a token Secret, which must exist before it. */
export function accountOf(object: KubeObject | undefined, namespace: string | undefined): Address | undefined {
  const isToken = object?.type === 'kubernetes.io/service-account-token' && groupKind(object) === '/Secret';
  const name = isToken && object.metadata.annotations?.['kubernetes.io/service-account.name'];
  return name ? { apiVersion: 'v1', kind: 'ServiceAccount', name, namespace } : undefined;
}

/** Groups of equal rank, lowest first. A group's members may be handled at once. */
export function inRanks<T>(items: readonly T[], rankOf: (item: T) => number): T[][] {
  return [...groupBy(items, rankOf)].sort(([a], [b]) => a - b).map(([, group]) => group);
}
