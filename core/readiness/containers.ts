import { field, type KubeObject } from '../objects/object';

/** How long a container that nothing probes must have run to count as working. */
export const STEADY_MS = 5000;

export interface State {
  reason?: string;
  message?: string;
  exitCode?: number;
  startedAt?: string;
}

export interface ContainerStatus {
  name: string;
  image?: string;
  ready?: boolean;
  restartCount?: number;
  state?: { waiting?: State; running?: State; terminated?: State };
  lastState?: { terminated?: State };
  isInit: boolean;
  /** An init container that is not a sidecar. */
  runsToEnd: boolean;
}

/** The statuses of a pod's containers, in the order in which the containers start. */
export function containersOf(pod: KubeObject): ContainerStatus[] {
  const specs = field<{ name: string; restartPolicy?: string }[]>(pod, 'spec', 'initContainers') ?? [];
  const isSidecar = (name: string): boolean => specs.some((one) => one.name === name && one.restartPolicy === 'Always');
  const statuses = (list: string): ContainerStatus[] => field<ContainerStatus[]>(pod, 'status', list) ?? [];
  return [
    ...statuses('initContainerStatuses').map((one) => ({ ...one, isInit: true, runsToEnd: !isSidecar(one.name) })),
    ...statuses('containerStatuses').map((one) => ({ ...one, isInit: false, runsToEnd: false })),
  ];
}

/** The latest moment at which the running instance can have started, as the kubelet drops the fraction of a second. */
export function upSince({ state }: ContainerStatus): number {
  return Date.parse(state?.running?.startedAt ?? '') + 1000;
}

/** The exit that shows a container to be failing. Undefined if the container has since recovered. */
export function crashOf(container: ContainerStatus): State | undefined {
  const { ready, state, lastState, runsToEnd } = container;
  const last = lastState?.terminated;
  if (state?.terminated)
    return state.terminated.exitCode || (last?.exitCode === 0 && !runsToEnd) ? state.terminated : undefined;
  if (state?.waiting?.reason === 'CrashLoopBackOff') return last ?? {};
  // A container without a probe is ready between any two crashes. The margin covers the time between judging and
  // explaining.
  if (ready) return Date.now() - upSince(container) < 2 * STEADY_MS ? last : undefined;
  return last?.exitCode ? last : undefined;
}

/**
 * Whether the workload has no probe and no `minReadySeconds`, so that its pods count as ready as soon as they start.
 */
export function isUnprobed(workload: KubeObject): boolean {
  const spec = workload.kind === 'Pod' ? workload.spec : field(workload, 'spec', 'template', 'spec');
  const containers = ['initContainers', 'containers'].flatMap((list) => field<object[]>(spec, list) ?? []);
  const isProbed = containers.some((one) => 'readinessProbe' in one || 'startupProbe' in one || 'livenessProbe' in one);
  return !isProbed && !field(workload, 'spec', 'minReadySeconds');
}
