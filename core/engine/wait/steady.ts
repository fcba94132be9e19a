import { hasCode } from '../../kube/errors';
import { OutOfTime } from '../../net/deadline';
import { groupKind } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { containersOf, isUnprobed, STEADY_MS, upSince } from '../../readiness/containers';
import { waiting } from '../../readiness/verdict';
import type { Awaited, Observation } from '../session/driver';
import { podsOf } from '../session/pods';
import type { Session } from '../session/session';

const KEEP_RUNNING = /^(apps\/(Deployment|StatefulSet|DaemonSet|ReplicaSet)|\/ReplicationController|\/Pod)$/;

/** Kubernetes calls a container without a probe ready the moment it starts, even one that is about to crash. */
export async function awaitsSteadyPods(
  session: Session,
  { runningSince: seen }: Awaited,
  live: KubeObject,
): Promise<Observation | undefined> {
  if (!KEEP_RUNNING.test(groupKind(live)) || !isUnprobed(live) || field(live, 'spec', 'paused')) return undefined;
  const pods = await podsIfAllowed(session, live);
  const now = Date.now();
  const ages = pods.filter(isMeantToRun).flatMap((pod) =>
    containersOf(pod)
      .filter(({ runsToEnd, state }) => !runsToEnd && !(state?.terminated?.exitCode === 0 && mayEnd(pod)))
      .map((container) => {
        if (!container.state?.running) return 0;
        const instance = `${pod.metadata.uid} ${container.name} ${container.restartCount}`;
        if (!seen.has(instance)) seen.set(instance, Math.min(upSince(container) || now, now));
        return now - (seen.get(instance) as number);
      }),
  );
  const dueAt = now + STEADY_MS - Math.min(...ages);
  if (dueAt <= now) return undefined;
  return { ...waiting(`it has no probe, and its containers have not stayed up for ${STEADY_MS / 1000}s`), dueAt };
}

/** A role that may not list pods has only the workload's word. It must not sit out the retries that a new role gets. */
function podsIfAllowed(session: Session, live: KubeObject): Promise<KubeObject[]> {
  return podsOf(session.within(2000), live).catch((error) =>
    hasCode(error instanceof OutOfTime ? error.details.cause : error, 403) ? [] : podsOf(session, live),
  );
}

function isMeantToRun(pod: KubeObject): boolean {
  return !pod.metadata.deletionTimestamp && field(pod, 'status', 'phase') === 'Running';
}

function mayEnd(pod: KubeObject): boolean {
  return field(pod, 'spec', 'restartPolicy') !== 'Always';
}
