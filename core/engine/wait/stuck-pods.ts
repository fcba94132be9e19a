import { addressOf, groupKind } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { conditionOf, count, holds } from '../../readiness/verdict';
import { podsOf } from '../session/pods';
import type { Session } from '../session/session';
import { deleteObject, judgeUnclaimed } from '../write/gate';

/**
 * A StatefulSet waits for a broken pod to become ready before it replaces it, even once its template is put right.
 * Kubernetes' documented way out is to delete that pod, and without that a rollback would never end.
 */
export async function replaceStuckPods(session: Session, live: KubeObject): Promise<void> {
  if (!isRollingStatefulSet(live)) return;
  const { currentRevision, updateRevision } = live.status as Record<string, string>;
  for (const pod of await podsOf(session, live)) {
    const { labels, deletionTimestamp } = pod.metadata;
    const revision = labels?.['controller-revision-hash'];
    if (deletionTimestamp || revision === updateRevision || holds(conditionOf(pod, 'Ready'))) continue;
    // A running pod of the last good revision may be recovering its data.
    if (revision === currentRevision && field(pod, 'status', 'phase') !== 'Pending') continue;
    const { permit } = await judgeUnclaimed(session, pod, 'rerun');
    if (!permit) continue;
    await deleteObject(session, permit);
    session.record('deleted', addressOf(pod), 'it is not ready, and its StatefulSet has left its revision');
  }
}

/** Whether the controller has seen the template, and means to give it to pods that do not have it yet. */
function isRollingStatefulSet(live: KubeObject): boolean {
  const strategy = field(live, 'spec', 'updateStrategy');
  return (
    groupKind(live) === 'apps/StatefulSet' &&
    field(strategy, 'type') === 'RollingUpdate' &&
    !field(strategy, 'rollingUpdate', 'partition') &&
    count(live, 'observedGeneration') === live.metadata.generation &&
    count(live, 'updatedReplicas') < count(live, 'replicas')
  );
}
