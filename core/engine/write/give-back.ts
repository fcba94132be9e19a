import { withFieldsOf } from '../../fields/managed-fields';
import { normalize } from '../../fields/normalize';
import { REPLICAS_MANAGER } from '../../fields/replicas';
import { LAST_APPLIED } from '../../fields/server-fields';
import { FIELD_MANAGER, MEMBER_MANAGER } from '../../objects/marks';
import type { KubeObject, ManagedFields } from '../../objects/object';
import type { Original } from '../claims/item';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';
import { takeOverPatches } from './clear';
import { writeObject } from './object';
import { loadCopy } from './originals';
import { memberRoute } from './routes';

/** Undoes the adoption of an object. */
export async function giveObjectBack(
  session: Session,
  request: Omit<Write, 'object'>,
  original: Original,
): Promise<void> {
  const { item } = request;
  const live = await session.objects.read(item.address);
  if (!live || live.metadata.uid !== item.ownership.uid) return;
  const copy = await loadCopy(session, live, original);
  if (copy === live) return session.leave(item.address, 'the copy of what it was before its adoption is gone');
  await restoreFromCopy(session, request, copy);
}

/**
 * The object gets back the copy's fields, but for those that others have written since, and each field its manager, so
 * that the tool which made the object finds it as it left it.
 */
export async function restoreFromCopy(
  session: Session,
  request: Omit<Write, 'object'>,
  copy: KubeObject,
): Promise<void> {
  const { item } = request;
  const ours = item.wanted.memberOf ? MEMBER_MANAGER : FIELD_MANAGER;
  const found = await session.objects.read(item.address);
  const live = found && item.wanted.memberOf ? await takeOverPatches(session.objects, found, ours) : found;
  const wanted = live ? withFieldsOf(normalize(copy), live, (manager) => manager !== ours) : normalize(copy);
  const write = { ...request, live, object: wanted };
  const { object } = await writeObject(session, write, item.wanted.memberOf && memberRoute(session, write));

  const { managedFields: earlier = [], annotations } = copy.metadata;
  const isNew = ({ manager }: ManagedFields): boolean =>
    ![ours, REPLICAS_MANAGER].includes(manager) && !earlier.some((one) => one.manager === manager);
  const managers = [...earlier, ...(object.metadata.managedFields ?? []).filter(isNew)];
  // An empty list would leave the managers as they are.
  const managedFields = managers.length > 0 ? managers : [{}];
  const lastApplied = annotations?.[LAST_APPLIED];
  if (lastApplied) await session.objects.merge(object, { metadata: { annotations: { [LAST_APPLIED]: lastApplied } } });
  await session.objects.merge(object, { metadata: { managedFields } });
}
