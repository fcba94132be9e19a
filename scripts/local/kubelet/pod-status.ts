import { field, type KubeObject } from '../../../core/objects/object';
import { asksFor, type Behaviour, type Container, containersOf, setting } from './behaviour';

export interface Warning {
  readonly reason: string;
  readonly message: string;
}

interface ContainerFate {
  readonly ready: boolean;
  readonly state: { running?: object; waiting?: Partial<Warning>; terminated?: { exitCode: number } };
  readonly lastState?: object;
  readonly restartCount?: number;
  readonly warning?: Warning;
}

const SETTLED_MS = 60_000;

/** How long the pod's first `crash-after` container has left to run, or undefined. */
export function msUntilCrash(pod: KubeObject, containers = containersOf(pod)): number | undefined {
  const lifetime = setting(pod, 'crash-after', containers);
  return lifetime === undefined
    ? undefined
    : Date.parse(pod.metadata.creationTimestamp ?? '') + 1000 + Number(lifetime) - Date.now();
}

function fateOf(pod: KubeObject, container: Container, isInit: boolean): ContainerFate {
  // An annotation is about the app, so an init container goes by its image alone.
  const asker = isInit ? { ...pod, metadata: { name: '' } } : pod;
  const asks = (behaviour: Behaviour): boolean => asksFor(asker, behaviour, [container]);
  const timeLeft = isInit ? undefined : msUntilCrash(pod, [container]);
  const hasCrashed = timeLeft !== undefined && timeLeft <= 0;
  // What will never crash is reported as long up, so that nobody has to wait to see that it stays so.
  const createdAt = Date.parse(pod.metadata.creationTimestamp ?? '');
  const startedAt = new Date(createdAt - (timeLeft === undefined ? SETTLED_MS : 0)).toISOString();
  const finishedAt = pod.metadata.creationTimestamp;
  const exited = (exitCode: number): ContainerFate['state'] => ({
    terminated: { exitCode, ...{ reason: exitCode ? 'Error' : 'Completed', startedAt, finishedAt } },
  });
  const policy = container.restartPolicy ?? field(pod, 'spec', 'restartPolicy');
  const runsToEnd = isInit ? !container.restartPolicy : policy !== 'Always';
  const { name, image } = container;

  if (asks('pull-failure')) {
    return {
      ready: false,
      state: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` } },
      warning: { reason: 'Failed', message: `Failed to pull image "${image}": failed to resolve reference: not found` },
    };
  }
  if ((asks('fail') || hasCrashed) && policy === 'Never') return { ready: false, state: exited(1) };
  if (asks('crash-loop') || asks('fail') || hasCrashed) {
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
  if (runsToEnd && timeLeft === undefined) return { ready: isInit, state: exited(0) };
  return { ready: true, state: { running: { startedAt } } };
}

type Fate = ContainerFate & { readonly container: Container };

/** Nothing starts after an init container that has not succeeded. */
function fatesOf(pod: KubeObject): { init: Fate[]; main: Fate[] } {
  let blocked = false;
  const fates = (list: 'containers' | 'initContainers'): Fate[] =>
    containersOf(pod, list).map((container) => {
      if (blocked) return { container, ready: false, state: { waiting: { reason: 'PodInitializing' } } };
      const fate = fateOf(pod, container, list === 'initContainers');
      blocked = list === 'initContainers' && !fate.ready;
      return { container, ...fate };
    });
  return { init: fates('initContainers'), main: fates('containers') };
}

function phaseOf(init: Fate[], main: Fate[]): string {
  const hasFailed = ({ state }: Fate): boolean => !!state.terminated?.exitCode;
  if (init.some(hasFailed)) return 'Failed';
  if (main.some(({ state, restartCount }) => state.waiting && !restartCount)) return 'Pending';
  if (main.some(({ state }) => !state.terminated)) return 'Running';
  return main.some(hasFailed) ? 'Failed' : 'Succeeded';
}

function statusOf({ container: { name, image }, warning: _warning, ...fate }: Fate): object {
  return { name, image, imageID: '', restartCount: 0, started: Boolean(fate.state.running), ...fate };
}

/** What a kubelet would report for a pod on its node. It has no address, so that nothing ever dials one. */
export function podStatus(pod: KubeObject): { status: object; warnings: Warning[] } {
  const { init, main } = fatesOf(pod);
  const ready = main.every((fate) => fate.ready);
  const phase = phaseOf(init, main);
  const lastTransitionTime = new Date().toISOString();
  const hasEnded = phase === 'Succeeded' || phase === 'Failed';
  const whyNotReady = { Succeeded: 'PodCompleted', Failed: 'PodFailed' }[phase] ?? 'ContainersNotReady';
  const condition = (type: string, holds: boolean, reason?: string): object => ({
    ...{ type, status: holds ? 'True' : 'False', lastTransitionTime },
    ...(!holds && { reason }),
  });
  return {
    status: {
      phase,
      observedGeneration: pod.metadata.generation,
      startTime: pod.metadata.creationTimestamp,
      conditions: [
        condition('PodScheduled', true),
        condition('PodReadyToStartContainers', !hasEnded),
        condition(
          'Initialized',
          init.every((fate) => fate.ready),
          'ContainersNotInitialized',
        ),
        ...['ContainersReady', 'Ready'].map((type) => condition(type, ready, whyNotReady)),
      ],
      initContainerStatuses: init.map(statusOf),
      containerStatuses: main.map(statusOf),
    },
    warnings: [...init, ...main].flatMap((fate) => fate.warning ?? []),
  };
}
