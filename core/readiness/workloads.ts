import { field, type KubeObject } from '../objects/object';
import { lastWriteOf } from './freshness';
import { podTrouble } from './pod-trouble';
import {
  because,
  conditionOf,
  count,
  failed,
  holds,
  isStale,
  NOT_SEEN,
  type Readiness,
  ready,
  waiting,
} from './verdict';

/**
 * Workload controllers always write `observedGeneration`, so its absence means that the controller has not seen the
 * object yet.
 */
function isUnseen(object: KubeObject): boolean {
  return isStale(object, { observedGeneration: count(object, 'observedGeneration') });
}

function replicasOf(object: KubeObject): number {
  return field<number>(object, 'spec', 'replicas') ?? 1;
}

function pods(have: number, wanted: number, state: string): string {
  return `${Math.min(have, wanted)} of ${wanted} pods ${state}`;
}

interface Rollout {
  wanted: number;
  ready: number;
  available: number;
  /** How many pods still have to get the new template. */
  outdated: number;
  /** Pods beyond the wanted number. */
  surplus: number;
}

function rollout({ wanted, ready: readyPods, available, outdated, surplus }: Rollout): Readiness {
  const message = pods(readyPods, wanted, 'ready');
  if (readyPods < wanted) return waiting(message);
  if (outdated > 0) return waiting(pods(wanted - outdated, wanted, 'updated'));
  if (surplus > 0) return waiting(`${surplus} old ${surplus === 1 ? 'pod is' : 'pods are'} still to be replaced`);
  return available < wanted ? waiting(pods(available, wanted, 'available')) : ready(message);
}

function replicated(object: KubeObject, outdated: number): Readiness {
  const wanted = replicasOf(object);
  const verdict = rollout({
    wanted,
    ready: count(object, 'readyReplicas'),
    available: count(object, 'availableReplicas'),
    outdated,
    surplus: count(object, 'replicas') - wanted,
  });
  // A quota or an admission policy that refuses the pods shows only here.
  const refusal = conditionOf(object, 'ReplicaFailure');
  return verdict.state === 'waiting' && holds(refusal) ? waiting(because(verdict.message, refusal)) : verdict;
}

export function deployment(object: KubeObject, quietMs: number): Readiness {
  if (isUnseen(object)) return NOT_SEEN;
  if (field(object, 'spec', 'paused')) return ready('its rollout is paused');
  const verdict = replicated(object, replicasOf(object) - count(object, 'updatedReplicas'));
  if (verdict.state === 'ready' || !isOverdue(object, quietMs)) return verdict;
  return failed(`${verdict.message}, and no progress within its progressDeadlineSeconds`);
}

/**
 * Whether a rollout has passed its deadline without the controller saying so. After a rollback, a scaling or a lost
 * write, the controller keeps an earlier rollout's verdict for the new generation, and does not time the change. The
 * rollout is then overdue if no new pod has come up in time.
 */
function isOverdue(object: KubeObject, quietMs: number): boolean {
  const progress = conditionOf(object, 'Progressing');
  const isUntimed = lastWriteOf(object, 'spec') >= Date.parse(progress?.lastUpdateTime ?? '');
  if (!isUntimed) return progress?.reason === 'ProgressDeadlineExceeded';
  const allowedSeconds = field<number>(object, 'spec', 'progressDeadlineSeconds') ?? Infinity;
  const isStarting = count(object, 'updatedReplicas') > 0 && count(object, 'readyReplicas') === 0;
  return isStarting && quietMs > 1000 * allowedSeconds;
}

export function replicaSet(object: KubeObject): Readiness {
  return isUnseen(object) ? NOT_SEEN : replicated(object, 0);
}

/** With OnDelete, pods get the new template only when someone deletes them. */
function updatesItself(object: KubeObject): boolean {
  return field(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
}

export function statefulSet(object: KubeObject): Readiness {
  if (isUnseen(object)) return NOT_SEEN;
  const partition = field<number>(object, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0;
  const outdated = replicasOf(object) - partition - count(object, 'updatedReplicas');
  return replicated(object, updatesItself(object) ? outdated : 0);
}

export function daemonSet(object: KubeObject): Readiness {
  if (isUnseen(object)) return NOT_SEEN;
  const wanted = count(object, 'desiredNumberScheduled');
  return rollout({
    wanted,
    ready: count(object, 'numberReady'),
    available: count(object, 'numberAvailable'),
    outdated: updatesItself(object) ? wanted - count(object, 'updatedNumberScheduled') : 0,
    surplus: 0,
  });
}

export function job(object: KubeObject): Readiness {
  // FailureTarget and SuccessCriteriaMet settle the outcome while the last pods are still stopping.
  const failure = ['Failed', 'FailureTarget'].map((type) => conditionOf(object, type)).find(holds);
  if (failure) return failed(because('it failed', failure));
  if (['Complete', 'SuccessCriteriaMet'].some((type) => holds(conditionOf(object, type)))) return ready('it completed');
  if (field(object, 'spec', 'suspend')) return waiting('it is suspended');
  const progress = pods(count(object, 'succeeded'), field<number>(object, 'spec', 'completions') ?? 1, 'completed');
  return waiting(count(object, 'failed') > 0 ? `${progress}, ${count(object, 'failed')} failed` : progress);
}

export function pod(object: KubeObject): Readiness {
  const status = field<{ phase?: string; reason?: string; message?: string }>(object, 'status');
  if (status?.phase === 'Succeeded') return ready('it completed');
  if (status?.phase === 'Failed') return failed(because('it failed', { message: podTrouble(object)?.cause }));
  if (holds(conditionOf(object, 'Ready')) && !isStale(object)) return ready('it is ready');
  return waiting(`it is ${status?.phase ?? 'Pending'} and not ready`);
}
