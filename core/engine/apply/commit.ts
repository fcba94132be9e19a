import { hasTemplatesReplicas, scalesVolumesAway } from '../../fields/replicas';
import { addressOf, groupKind, identity, STATEFUL_SET } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Direction, isSureUndo, isUndo } from '../claims/claim';
import type { Item } from '../claims/item';
import type { Session } from '../session/session';

/** Of the items that wait for a commit, those that the stack has since committed to be without. */
export async function dueAmong(session: Session, items: readonly Item[], direction: Direction): Promise<Set<Item>> {
  const due = new Set<Item>();
  // A rollback removes only what its own update added.
  for (const item of isUndo(direction) ? [] : items) {
    const { waitsSince } = item.wanted;
    const phase = waitsSince === undefined ? undefined : await session.options.askStack?.();
    if (await phase?.hasCommittedSince(waitsSince as number)) due.add(item);
  }
  return due;
}

/** Whether any of these objects is a StatefulSet whose scale-down deletes volumes, and so must wait for the cleanup. */
export async function anyScalesVolumesAway(
  session: Session,
  objects: readonly KubeObject[],
  direction: Direction,
): Promise<boolean> {
  const sets = isSureUndo(direction) ? [] : objects.filter((object) => groupKind(object) === STATEFUL_SET);
  const live = await session.objects.readMany(sets.map(addressOf));
  return sets.some((set) => {
    const now = live.get(identity(addressOf(set)));
    return !!now && hasTemplatesReplicas(now) && scalesVolumesAway(set, now);
  });
}
