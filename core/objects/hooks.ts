import { holdsData } from './data';
import type { KubeObject } from './object';

export const HELM_HOOK = 'helm.sh/hook';

/** For each tool's annotation, the events that are part of an installation. */
const INSTALLS: Readonly<Record<string, RegExp>> = {
  [HELM_HOOK]: /^(pre|post|crd)-install$/i,
  'argocd.argoproj.io/hook': /^(Pre|Post)?Sync$/,
};

export function eventsOf({ metadata }: KubeObject, annotation = HELM_HOOK): string[] {
  return String(metadata?.annotations?.[annotation] ?? '')
    .split(',')
    .map((event) => event.trim())
    .filter(Boolean);
}

/** The events of a hook that an installation would not run, such as a test or a clean-up. Else none. */
export function otherOccasionsOf(object: KubeObject): string[] {
  if (!object.metadata.annotations) return [];
  const hooks = Object.entries(INSTALLS).map(([name, installs]) => ({ events: eventsOf(object, name), installs }));
  const isInstalled = hooks.some(({ events, installs }) => events.some((event) => installs.test(event)));
  // What holds data runs nothing, and must not be pruned from a stack that has it.
  return isInstalled || holdsData(object) ? [] : hooks.flatMap(({ events }) => events);
}
