import { field, type KubeObject } from '../../../core/objects/object';
import { asksFor, type Container, containersOf } from './behaviour';

export interface Warning {
  readonly reason: string;
  readonly message: string;
}

interface ContainerFate {
  readonly ready: boolean;
  readonly state: { running?: object; waiting?: Warning; terminated?: { exitCode: number } };
  readonly lastState?: object;
  readonly restartCount?: number;
  readonly warning?: Warning;
}

function fateOf(pod: KubeObject, container: Container): ContainerFate {
  const asks = (behaviour: Parameters<typeof asksFor>[1]): boolean => asksFor(pod, behaviour, [container]);
  const startedAt = pod.metadata.creationTimestamp;
  const exited = (exitCode: number): ContainerFate['state'] => ({
    terminated: { exitCode, ...{ reason: exitCode ? 'Error' : 'Completed', startedAt, finishedAt: startedAt } },
  });
  const runsOnce = field(pod, 'spec', 'restartPolicy') !== 'Always';
  const { name, image } = container;

  if (asks('pull-failure')) {
    return {
      ready: false,
      state: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` } },
      warning: { reason: 'Failed', message: `Failed to pull image "${image}": failed to resolve reference: not found` },
    };
  }
  if (asks('fail') && runsOnce) return { ready: false, state: exited(1) };
  if (asks('crash-loop') || asks('fail')) {
    const message = `back-off 40s restarting failed container=${name} pod=${pod.metadata.name}`;
    return {
      ready: false,
      state: { waiting: { reason: 'CrashLoopBackOff', message } },
      lastState: exited(1),
      restartCount: 3,
      warning: { reason: 'BackOff', message: `Back-off restarting failed container ${name}` },
    };
  }
  if (asks('never-ready')) {
    const warning = { reason: 'Unhealthy', message: 'Readiness probe failed: HTTP probe failed with statuscode: 503' };
    return { ready: false, state: { running: { startedAt } }, warning };
  }
  return runsOnce ? { ready: false, state: exited(0) } : { ready: true, state: { running: { startedAt } } };
}

function phaseOf(fates: ContainerFate[]): string {
  if (fates.some(({ state, restartCount }) => state.waiting && !restartCount)) return 'Pending';
  if (fates.some(({ state }) => !state.terminated)) return 'Running';
  return fates.some(({ state }) => state.terminated?.exitCode) ? 'Failed' : 'Succeeded';
}

/** What a kubelet would report for a pod on its node. It has no address, so that nothing ever dials one. */
export function podStatus(pod: KubeObject): { status: object; warnings: Warning[] } {
  const fates = containersOf(pod).map((container) => ({ container, ...fateOf(pod, container) }));
  const ready = fates.every((fate) => fate.ready);
  const phase = phaseOf(fates);
  const lastTransitionTime = new Date().toISOString();
  const readiness = ready
    ? { status: 'True' }
    : { status: 'False', reason: phase === 'Succeeded' ? 'PodCompleted' : 'ContainersNotReady' };
  return {
    status: {
      phase,
      observedGeneration: pod.metadata.generation,
      startTime: pod.metadata.creationTimestamp,
      conditions: [
        ...['PodScheduled', 'Initialized'].map((type) => ({ type, status: 'True', lastTransitionTime })),
        ...['ContainersReady', 'Ready'].map((type) => ({ type, ...readiness, lastTransitionTime })),
      ],
      containerStatuses: fates.map(({ container: { name, image }, warning, ...fate }) => ({
        ...{ name, image, imageID: '', restartCount: 0, started: Boolean(fate.state.running) },
        ...fate,
      })),
    },
    warnings: fates.flatMap((fate) => fate.warning ?? []),
  };
}
