import { Failure } from '../../contract/failure';
import { type ApiError, hasCode } from '../../kube/errors';
import { holdsData, mayHoldDataBySpec } from '../../objects/data';
import { groupKind, JOB } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { readiness } from '../../objects/readiness';
import type { Item } from '../claims/claim';
import { deleteObject } from '../delete/remove';
import type { Write } from '../driver';
import { decideDeletion } from '../rules/deletion';
import type { Session } from '../session';

// The server has no code for this, only these wordings.
const IMMUTABLE =
  /immutable|may not (change|be changed)|cannot (change|be changed)|updates to .* (are|is) forbidden|pod updates may not/i;

/** Whether the server objects to a change as such. A dry run then shows whether it objects to anything else. */
export function isImmutable(error: unknown): error is ApiError {
  if (!hasCode(error, 422)) return false;
  const causes = error.status.details?.causes ?? [];
  // The value that a cause quotes is the user's text, and may say anything.
  const verdict = (message: string): string => message.replace(/^Invalid value: .*["}\]]: /s, '');
  return causes.some(({ message }) => IMMUTABLE.test(verdict(message)));
}

/** Deletes the live object so that it can be created anew, or explains why that is not done. */
export async function clearForRecreation(
  session: Session,
  { claim, item, object }: Write,
  live: KubeObject,
  refusal: ApiError,
): Promise<void> {
  const refuse = (remedy: string): Failure => new Failure(refusal.problem, { remedy });
  const rename = 'Undo the change, or give the object a new name.';
  const whole = await session.objects.read(item.address);
  if (!whole) return;
  const verdict = decideDeletion({
    cause: 'replace',
    origin: item.origin,
    retained: item.retain,
    holdsData: holdsData(whole),
  });
  if (holdsData(whole) && !mayHoldDataBySpec(whole)) {
    throw refuse(`A ${live.kind} holds data, so the recreate option does not apply to it. ${rename}`);
  }
  if (item.retain) throw refuse(`It is retained, so it is not recreated. ${rename}`);
  if (!mayRecreate(item, whole)) {
    throw refuse(`Set recreate to true on entry ${item.entry} to delete it and create it again.`);
  }
  if (verdict.action !== 'delete') {
    throw refuse('Recreating it would delete its volumes. First set its whenDeleted policy to Retain.');
  }
  await session.objects.validateAsNew(object);
  await deleteObject(session, { item, live, verdict });
  item.uid = undefined;
  await session.claims.save(claim);
}

/** A Job that only awaits its TTL would be created anew a moment later anyway. */
export function mayRecreate({ address, origin, recreate }: Item, live: KubeObject): boolean {
  if (recreate || groupKind(address) !== JOB || origin !== 'created') return !!recreate;
  return field(live, 'spec', 'ttlSecondsAfterFinished') !== undefined && readiness(live).state !== 'waiting';
}
