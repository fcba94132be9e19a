import { setTimeout as sleep } from 'node:timers/promises';
import type { Observer } from './observer';
import type { Seen } from './watch';

const MOST_LOOKS = 600;

/** Looks until the controllers have done their work, so that a late deletion is blamed on the right operation. */
export async function lookAtRest(observer: Observer): Promise<Seen[]> {
  for (let looks = 1; ; looks++) {
    const objects = await observer.look();
    const busy = objects.filter((object) => isBusy(object, objects));
    if (busy.length === 0) return objects;
    if (looks === MOST_LOOKS) throw new Error(`Never came to rest: ${busy.map(({ metadata }) => metadata.name)}`);
    await sleep(Math.min(25 * looks, 100));
  }
}

function isBusy({ kind, metadata, spec, status }: Seen, all: Seen[]) {
  const isOrphan = metadata.ownerReferences?.every(({ uid }) => !all.some((other) => other.metadata.uid === uid));
  const isScaling =
    kind === 'StatefulSet' && (status.observedGeneration !== metadata.generation || status.replicas !== spec.replicas);
  return metadata.deletionTimestamp || isOrphan || isScaling;
}
