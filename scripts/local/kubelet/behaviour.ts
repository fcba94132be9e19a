import { field, type KubeObject } from '../../../core/objects/object';

// An object picks its fate with an image such as `stand-in/crash-loop` or `stand-in/delay:1500`,
// or with an annotation of the same name, such as `stand-in/never-ready: ''` or `stand-in/delay: '1500'`.

export type Behaviour =
  | 'pull-failure'
  | 'crash-loop'
  | 'crash-after'
  | 'unschedulable'
  | 'fail'
  | 'never-ready'
  | 'delay'
  | 'slow-stop'
  | 'log'
  | 'log-fault';

export interface Container {
  readonly name: string;
  readonly image: string;
  readonly restartPolicy?: string;
}

export function containersOf(pod: KubeObject, list: 'containers' | 'initContainers' = 'containers'): Container[] {
  return field<Container[]>(pod, 'spec', list) ?? [];
}

export function setting(
  object: KubeObject,
  behaviour: Behaviour,
  containers = containersOf(object),
): string | undefined {
  const name = `stand-in/${behaviour}`;
  const image = containers.find(({ image }) => image.split(':')[0] === name)?.image;
  return object.metadata.annotations?.[name] ?? image?.slice(name.length + 1);
}

export function asksFor(object: KubeObject, behaviour: Behaviour, containers = containersOf(object)): boolean {
  return setting(object, behaviour, containers) !== undefined;
}

/** How many milliseconds the object is left alone after it appears, or after it is deleted. */
export function delayOf(object: KubeObject): number {
  return Number(setting(object, object.metadata.deletionTimestamp ? 'slow-stop' : 'delay') ?? 0);
}
