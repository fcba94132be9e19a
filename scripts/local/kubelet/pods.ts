import { field, type KubeObject } from '../../../core/objects/object';
import { conditionOf, holds } from '../../../core/readiness/verdict';
import type { KubeAdmin } from '../control-plane/admin';
import { asksFor } from './behaviour';
import { msUntilCrash, podStatus, type Warning } from './pod-status';
import { SELECTED_NODE } from './volumes';

export const NODE_NAME = 'local-node';

/** Does the scheduler's and the kubelet's part for one pod. No container runs. */
export async function reconcilePod(kube: KubeAdmin, pod: KubeObject, again: (ms: number) => void): Promise<unknown> {
  if (pod.metadata.deletionTimestamp) return finishDeleting(kube, pod);
  if (!field(pod, 'spec', 'nodeName')) return schedule(kube, pod);
  const timeLeft = msUntilCrash(pod) ?? Infinity;
  if (timeLeft > 0 && timeLeft < Infinity) again(timeLeft + 10);
  const crashesNow = timeLeft <= 0 && holds(conditionOf(pod, 'Ready'));
  const isReported =
    field(pod, 'status', 'containerStatuses') && field(pod, 'status', 'observedGeneration') === pod.metadata.generation;
  if (hasEnded(pod) || (isReported && !crashesNow)) return;
  const { status, warnings } = podStatus(pod);
  await Promise.all(warnings.map((warning) => warn(kube, pod, warning)));
  return kube.setStatus(pod, status);
}

function hasEnded(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(field(pod, 'status', 'phase') ?? '');
}

async function finishDeleting(kube: KubeAdmin, pod: KubeObject): Promise<void> {
  const { uid, finalizers, deletionGracePeriodSeconds } = pod.metadata;
  // The Job controller keeps its finalizer until the pod has ended.
  if (finalizers && !hasEnded(pod)) await kube.setStatus(pod, { phase: 'Failed' });
  if (deletionGracePeriodSeconds === 0) return;
  await kube.request('DELETE', await kube.pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
}

async function schedule(kube: KubeAdmin, pod: KubeObject): Promise<unknown> {
  const obstacle = asksFor(pod, 'unschedulable') ? '1 Insufficient cpu' : await claimVolumes(kube, pod);
  if (!obstacle) {
    const { name, uid } = pod.metadata;
    const binding = { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target: { name: NODE_NAME } };
    return kube.request('POST', `${await kube.pathOf(pod)}/binding`, binding);
  }
  const message = `0/1 nodes are available: ${obstacle}.`;
  if (field(pod, 'status', 'conditions', 0, 'message') === message) return;
  await warn(kube, pod, { reason: 'FailedScheduling', message });
  const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message };
  return kube.setStatus(pod, { conditions: [{ ...condition, lastTransitionTime: new Date().toISOString() }] });
}

/** Tells the pod's claims that they have a consumer, and says what it must still wait for. */
async function claimVolumes(kube: KubeAdmin, pod: KubeObject): Promise<string | undefined> {
  const { namespace } = pod.metadata;
  let obstacle: string | undefined;
  for (const volume of field<object[]>(pod, 'spec', 'volumes') ?? []) {
    const name = field<string>(volume, 'persistentVolumeClaim', 'claimName');
    if (!name) continue;
    const claim = await kube.get('v1', 'PersistentVolumeClaim', namespace, name);
    if (!claim) return `persistentvolumeclaim "${name}" not found`;
    if (field(claim, 'status', 'phase') === 'Bound') continue;
    const selected = { metadata: { annotations: { [SELECTED_NODE]: NODE_NAME } } };
    await kube.patch('v1', 'PersistentVolumeClaim', namespace, name, selected);
    obstacle = 'pod has unbound PersistentVolumeClaims';
  }
  return obstacle;
}

function warn(kube: KubeAdmin, pod: KubeObject, warning: Warning): Promise<unknown> {
  const { name, namespace, uid } = pod.metadata;
  const now = new Date().toISOString();
  return kube.create({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: '', generateName: `${name}-`, namespace },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    type: 'Warning',
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
    ...warning,
  });
}
