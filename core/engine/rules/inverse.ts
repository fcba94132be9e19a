import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../basics/digest';
import type { LiveObjects } from '../../kube/objects';
import { identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Claim, type Direction, isInverse, isUndo } from '../claims/claim';
import { type Item, itemKey, type Progress, withMembers } from '../claims/item';
import type { Lineage } from './succession';

// These rules are pure: which objects an update has written, so that its undo writes those and no others.

/** Differs after any write of the object. Where the kind has a generation, a new status alone does not change it. */
export function liveVersionOf(live: KubeObject | undefined): string {
  if (!live) return 'none';
  const { uid, generation, resourceVersion, labels, annotations, finalizers, ownerReferences } = live.metadata;
  if (generation === undefined) return resourceVersion ?? '';
  return `${generation}/${digest([uid, labels, annotations, finalizers, ownerReferences], 8)}`;
}

/** The generation that an object had before the update. Undefined if that is not known. */
export function generationBefore({ progress }: Item): number | undefined {
  return Number(/^(\d+)\//.exec(progress.versionBefore ?? '')?.[1]) || undefined;
}

/** Whether the update is known not to have written the object. After a kill, only its version can show that. */
export function isUntouched({ progress }: Item, live: KubeObject | undefined): boolean {
  return !!progress.untouched || progress.versionBefore === liveVersionOf(live);
}

interface UndoFacts {
  readonly item: Item;
  readonly live: KubeObject | undefined;
  readonly direction: Direction;
  readonly isInverse?: boolean;
}

/** Whether a write passes its object by. What may be a return on purpose creates a missing object all the same. */
export function leavesAlone(write: UndoFacts): boolean {
  const { item, live, direction } = write;
  return !!write.isInverse && isUntouched(item, live) && (direction.sure || !!live);
}

/** The item with the version of its object, which is stored before an update writes anything. */
export function aboutToWrite(item: Item, live: LiveObjects, direction: Direction): Item {
  if (isUndo(direction)) return item;
  const { untouched, versionBefore, ...progress } = item.progress;
  const known = untouched ? undefined : versionBefore;
  return {
    ...item,
    progress: { ...progress, versionBefore: known ?? liveVersionOf(live.get(identity(item.address))) },
  };
}

/** Gives each item or member of a new claim what the stack's claim knows of the writes that have not been undone. */
export function writesSoFar(
  { current, reverted }: Lineage,
  wanted: string,
  direction: Direction,
): (item: Item) => Progress {
  if (!current) return () => ({});
  const records = new Map(withMembers(current.items).map((item) => [itemKey(item), item]));
  const hasFailed = current.state !== 'applied';
  const goesBackOneStep = isUndo(current.direction)
    ? hasFailed && current.digest === wanted
    : !!reverted || current.fallback?.digest === wanted;

  return (item) => {
    const record = records.get(itemKey(item));
    const { versionBefore = '', untouched, versionsLeft } = record?.progress ?? {};
    if (!isInverse(direction)) return hasFailed && record ? { versionBefore, untouched } : {};
    if (!goesBackOneStep) return {};
    // A replacement does not list what it removes, and has left that for the cleanup.
    if (!record) return reverted && !item.wanted.memberOf ? { untouched: true } : {};
    const mayAskForChange = !direction.sure && !isDeepStrictEqual(record.wanted.content, item.wanted.content);
    return mayAskForChange
      ? { versionBefore: item.members && versionBefore }
      : { versionBefore, untouched, versionsLeft };
  };
}

/** Whether the objects of a dropped claim had this heir's content when its request found them. */
export function cameRightAfter(dropped: Claim, heir: Claim): boolean {
  return dropped.replaces === heir.key || (!!dropped.fromCreate && heir.order < dropped.order);
}
