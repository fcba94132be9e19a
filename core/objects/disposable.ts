import { holdsData } from './data';
import { groupKind, type Kind } from './identity';
import type { KubeObject } from './object';

const WORKLOADS = [
  '/Pod',
  '/ReplicationController',
  'apps/DaemonSet',
  'apps/Deployment',
  'apps/ReplicaSet',
  'apps/StatefulSet',
  'batch/CronJob',
  'batch/Job',
];

/**
 * The kinds that their manifest makes again exactly, and that can stand in a successor's way: workloads, and what scales,
 * guards or intercepts them. Every other kind is precious, as nobody can know what its objects stand for.
 */
const DISPOSABLE: ReadonlySet<string> = new Set([
  ...WORKLOADS,
  'autoscaling/HorizontalPodAutoscaler',
  'policy/PodDisruptionBudget',
  'networking.k8s.io/NetworkPolicy',
  '/LimitRange',
  '/ResourceQuota',
  'admissionregistration.k8s.io/MutatingAdmissionPolicy',
  'admissionregistration.k8s.io/MutatingAdmissionPolicyBinding',
  'admissionregistration.k8s.io/MutatingWebhookConfiguration',
  'admissionregistration.k8s.io/ValidatingAdmissionPolicy',
  'admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding',
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration',
  'apiregistration.k8s.io/APIService',
]);

export function isWorkload(kind: Kind): boolean {
  return WORKLOADS.includes(groupKind(kind));
}

/** An object of such a kind is disposable unless it takes a volume along. */
export function isDisposableKind(kind: Kind): boolean {
  return DISPOSABLE.has(groupKind(kind));
}

export function isDisposable(object: KubeObject): boolean {
  return isDisposableKind(object) && !holdsData(object);
}
