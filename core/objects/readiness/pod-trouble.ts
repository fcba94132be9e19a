import { field, type KubeObject } from '../object';
import { because, conditionOf, holds } from './verdict';

export interface Trouble {
  readonly cause: string;
  readonly remedy: string;
}

interface State {
  reason?: string;
  message?: string;
  exitCode?: number;
}

interface ContainerStatus {
  name: string;
  image?: string;
  ready?: boolean;
  state?: { waiting?: State; running?: object; terminated?: State };
  lastState?: { terminated?: State };
}

/** The likeliest reason why a pod is not ready, if its status shows one. */
export function podTrouble(pod: KubeObject): Trouble | undefined {
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled && !holds(scheduled)) return unscheduled(pod, scheduled.message);
  const status = field<State & { phase?: string }>(pod, 'status');
  if (status?.phase === 'Failed' && status.reason) {
    return {
      cause: because(`Pod ${pod.metadata.name} was stopped`, status),
      remedy: "Check the pod's resource requests, limits and deadline, and the health of its node.",
    };
  }
  const statuses = (list: string): ContainerStatus[] => field<ContainerStatus[]>(pod, 'status', list) ?? [];
  const containers = [...statuses('initContainerStatuses'), ...statuses('containerStatuses')];
  const broken = containers.map((container) => cannotStart(container) ?? crashed(container)).find(Boolean);
  return broken ?? statuses('containerStatuses').map(unready).find(Boolean);
}

function unscheduled(pod: KubeObject, message = ''): Trouble {
  const remedies: [RegExp, string][] = [
    [/no nodes available/, 'Add nodes to the cluster.'],
    [/PersistentVolumeClaim/i, 'Check that its volume claim exists and has a StorageClass with a running driver.'],
    [/Insufficient|Too many pods/, "Add nodes or lower the pod's resource requests."],
  ];
  return {
    cause: because(`Pod ${pod.metadata.name} cannot be scheduled`, { message }),
    remedy:
      remedies.find(([pattern]) => pattern.test(message))?.[1] ??
      "Check that a node matches the pod's selector, affinity and tolerations.",
  };
}

function cannotStart({ name, image, state }: ContainerStatus): Trouble | undefined {
  const { reason = '', message = '' } = state?.waiting ?? {};
  if (/Image|RegistryUnavailable/.test(reason)) {
    return { cause: because(`Image ${image} could not be pulled`, { message }), remedy: pullRemedy(reason + message) };
  }
  if (!reason.endsWith('Error')) return undefined;
  return {
    cause: because(`Container ${name} cannot start`, { message }),
    remedy: /not found|couldn't find key/.test(message)
      ? 'Check that what it refers to exists: ConfigMaps, Secrets, their keys, and its command.'
      : "Check the container's command, mounts and security context.",
  };
}

function pullRemedy(error: string): string {
  if (/timeout|no such host|connection refused|unreachable/i.test(error)) {
    return 'Check that the nodes can reach that registry.';
  }
  if (/unauthorized|denied|forbidden|no basic auth/i.test(error)) {
    return "Check the image's name, and that the nodes or imagePullSecrets have access to it.";
  }
  if (/not found|manifest unknown|InvalidImageName/i.test(error)) return "Check the image's name and tag.";
  return "Check the image's name and tag, and that the nodes can reach that registry and have access to it.";
}

/** The termination message is left out: it is the program's own output, and may hold anything. */
function crashed({ name, ready, state, lastState }: ContainerStatus): Trouble | undefined {
  const looping = state?.waiting?.reason === 'CrashLoopBackOff';
  const exit = state?.terminated ?? lastState?.terminated;
  if (ready || !(looping || exit?.exitCode)) return undefined;
  if (exit?.reason === 'OOMKilled') {
    return { cause: `Container ${name} ran out of memory (OOMKilled)`, remedy: 'Raise its memory limit.' };
  }
  const code = exit?.exitCode === undefined ? '' : ` with code ${exit.exitCode}`;
  return {
    cause: `Container ${name} ${looping ? 'keeps exiting' : 'exited'}${code}`,
    remedy: "Check its command and settings, and read the container's log.",
  };
}

function unready({ name, ready, state }: ContainerStatus): Trouble | undefined {
  if (ready || !state?.running) return undefined;
  return {
    cause: `Container ${name} is running but has not passed its readiness probe`,
    remedy: "Check the probe's port and path, and read the container's log.",
  };
}
