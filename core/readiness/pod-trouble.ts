import { field, type KubeObject } from '../objects/object';
import { containersOf, type ContainerStatus, crashOf, type State } from './containers';
import { because, conditionOf, holds } from './verdict';

export interface Trouble {
  readonly cause: string;
  readonly remedy: string;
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
  const containers = containersOf(pod);
  const broken = containers.map((container) => cannotStart(container) ?? crashed(container)).find(Boolean);
  return broken ?? containers.map(unready).find(Boolean);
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

export function cannotStart(container: ContainerStatus): Trouble | undefined {
  const { image, state, lastState } = container;
  // A command that does not exist shows as an exit, though no program has run.
  const neverRan = [state?.terminated, lastState?.terminated].find((exit) => exit?.reason === 'StartError');
  const { reason = '', message = '' } = (!state?.running && neverRan) || state?.waiting || {};
  if (/Image|RegistryUnavailable/.test(reason)) {
    return { cause: because(`Image ${image} could not be pulled`, { message }), remedy: pullRemedy(reason + message) };
  }
  if (!reason.endsWith('Error')) return undefined;
  // The message of a post-start hook has that command's output.
  return {
    cause: because(`${nameOf(container)} cannot start`, {
      message: reason === 'PostStartHookError' ? reason : message,
    }),
    remedy: /not found|no such file|couldn't find key/.test(message)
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
function crashed(container: ContainerStatus): Trouble | undefined {
  const exit = crashOf(container);
  if (!exit) return undefined;
  if (exit.reason === 'OOMKilled') {
    return { cause: `${nameOf(container)} ran out of memory (OOMKilled)`, remedy: 'Raise its memory limit.' };
  }
  const { state, restartCount = 0 } = container;
  const looping = state?.waiting?.reason === 'CrashLoopBackOff' || restartCount > 0;
  const code = exit.exitCode === undefined ? '' : ` with code ${exit.exitCode}`;
  return {
    cause: `${nameOf(container)} ${looping ? 'keeps exiting' : 'exited'}${code}`,
    remedy: 'Check its command and settings.',
  };
}

function unready(container: ContainerStatus): Trouble | undefined {
  if (container.ready || !container.state?.running) return undefined;
  return container.runsToEnd
    ? { cause: `${nameOf(container)} has not finished`, remedy: 'Check what it is waiting for.' }
    : {
        cause: `${nameOf(container)} is running but has not passed its readiness probe`,
        remedy: "Check the probe's port and path.",
      };
}

function nameOf({ name, isInit }: ContainerStatus): string {
  return `${isInit ? 'Init container' : 'Container'} ${name}`;
}
