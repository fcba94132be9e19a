import { hasCode, ignoreReplaced } from '../../kube/errors';
import { displayName } from '../../objects/identity';
import {
  FIELD_MANAGER,
  MEMBER_MANAGER,
  memberMarks,
  namesakeOf,
  RETAINED_BY_ANNOTATION,
  RETAINED_LABEL,
  STACK_ANNOTATION,
  UID_ANNOTATION,
} from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, isUndo } from '../claims/claim';
import { marksEndingMove } from '../claims/format1';
import type { Holding } from '../claims/holdings';
import { isFound, isSameParent, type Item } from '../claims/item';
import type { Marks } from '../session/driver';
import type { Session } from '../session/session';

/** Leaves an object as it is, without the stack's mark. With `protect`, its Namespace and CRD stay too. */
export async function disown(session: Session, live: KubeObject, protect: boolean, retainedBy?: string): Promise<void> {
  const annotations = {
    [STACK_ANNOTATION]: null,
    [UID_ANNOTATION]: null,
    ...(retainedBy && { [RETAINED_BY_ANNOTATION]: namesakeOf(retainedBy) }),
  };
  await mark(session, live, { annotations, labels: protect ? { [RETAINED_LABEL]: 'true' } : undefined });
}

export async function mark(session: Session, live: KubeObject, marks: Marks): Promise<void> {
  await (await session.driverOf(live)).mark(live, marks).catch(ignoreReplaced);
}

/** Removes the fields that only this manager has set, but for `keeping`. */
export async function withdrawFields(
  session: Session,
  live: KubeObject,
  manager = FIELD_MANAGER,
  keeping = {},
): Promise<void> {
  const {
    apiVersion,
    kind,
    metadata: { name, namespace, uid },
  } = live;
  await session.objects
    .apply({ apiVersion, kind, metadata: { name, namespace, uid, ...keeping } }, { manager })
    .catch(ignoreReplaced);
}

/** An object that moves between a chart and a manifest changes its field manager. The old one's fields must not stay. */
export async function finishMove(
  session: Session,
  dropped: Claim,
  item: Item,
  live: KubeObject,
  heirs: readonly Holding[],
): Promise<void> {
  const managerOf = ({ wanted }: Item): string => (wanted.memberOf ? MEMBER_MANAGER : FIELD_MANAGER);
  const isApplying = (manager: string): boolean =>
    !!live.metadata.managedFields?.some((entry) => entry.manager === manager && entry.operation === 'Apply');
  if (heirs.some((heir) => isSameParent(heir.item, item))) return;
  const writers = heirs
    .filter((heir) => !isFound(heir.item) && heir.item.wanted.role !== 'implied')
    .map((heir) => managerOf(heir.item));
  const manager = managerOf(item);
  if (writers[0] && !writers.includes(manager) && isApplying(writers[0]) && isApplying(manager)) {
    // Until the stack has committed, the release may have to take the object back by its marks.
    const keeping =
      item.wanted.memberOf && item.wanted.role === 'leaving' && !isUndo(dropped.direction)
        ? memberMarks(item.wanted.memberOf)
        : {};
    await withdrawFields(session, live, manager, keeping).catch((error: unknown) => {
      if (!hasCode(error, 400, 403, 422)) throw error;
      session.options.log({ action: 'fields not withdrawn', object: displayName(item.address), why: error.problem });
    });
  }
  const annotations = marksEndingMove(live);
  if (annotations) await mark(session, live, { annotations });
}
