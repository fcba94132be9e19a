import { Failure } from '../../contract/failure';
import { owns } from '../../fields/managed-fields';
import { ApiError } from '../../kube/errors';
import type { Objects } from '../../kube/objects';
import { fitsQuotaWithout, withoutAllocationsOf } from '../../objects/allocations';
import { holdsData, mayHoldDataBySpec } from '../../objects/data';
import { groupKind, JOB } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { readiness } from '../../readiness';
import { containersOf } from '../../readiness/containers';
import { cannotStart } from '../../readiness/pod-trouble';
import type { Item } from '../claims/item';
import type { Write } from '../session/driver';
import { podsOf } from '../session/pods';
import type { Session } from '../session/session';
import { deleteObject, judgeAlone } from './gate';

/** Deletes the live object so that it can be created anew, or explains why that is not done. */
export async function clearForRecreation(
  session: Session,
  { claim, item, object }: Write,
  live: KubeObject,
  refusal: Failure,
  keptReplicas?: number,
): Promise<void> {
  const refuse = (remedy: string): Failure => new Failure(refusal.problem, { remedy });
  const rename = 'Undo the change, or give the object a new name.';
  const whole = await session.objects.read(item.address);
  if (!whole) return;
  const judgement = await judgeAlone(session, claim, item, 'recreate');
  // The next attempt finds out what has become of the object.
  if (!judgement || judgement.live.metadata.uid !== live.metadata.uid) return;
  const { permit, facts, verdict } = judgement;
  if (holdsData(whole) && !mayHoldDataBySpec(whole)) {
    throw refuse(`A ${live.kind} holds data, so the recreate option does not apply to it. ${rename}`);
  }
  if (facts.retained) throw refuse(`It is retained, so it is not recreated. ${rename}`);
  if (!mayRecreate(item, whole) && !(await isStuckJob(session, item, whole))) {
    throw refuse(`Set recreate to true on entry ${item.wanted.entry} to delete it and create it again.`);
  }
  if (!permit) {
    throw refuse(
      facts.holdsData
        ? 'Recreating it would delete its volumes. First set its whenDeleted policy to Retain.'
        : `It is not recreated, as ${verdict.why}. ${rename}`,
    );
  }
  await validateInPlaceOf(session.objects, whole, object);
  await session.ledger.recordReplacement(claim, item, keptReplicas);
  await deleteObject(session, permit);
  await session.ledger.recordNewObject(claim, item);
}

/** Checks by dry run that the object could be created once the live one is gone. */
export async function validateInPlaceOf(objects: Objects, live: KubeObject, object: KubeObject): Promise<void> {
  try {
    const { uid: _uid, resourceVersion: _version, ...metadata } = object.metadata;
    // Quotas come last, so all else has passed by then.
    await objects.validateAsNew({ ...object, metadata }, (message) => fitsQuotaWithout(live, message));
  } catch (error) {
    const message = error instanceof ApiError ? error.status.message : '';
    // Ports are allocated before anything is validated.
    const freed = /already allocated/.test(message) && withoutAllocationsOf(live, object);
    if (freed) return validateInPlaceOf(objects, live, freed);
    throw error;
  }
}

/** A Service that is no longer to be headless. The server takes the apply, and keeps `clusterIP: None`. */
export async function staysHeadless(objects: Objects, { item, object }: Write, live: KubeObject): Promise<boolean> {
  if (groupKind(object) !== '/Service' || field(object, 'spec', 'type') === 'ExternalName') return false;
  const isSet = (name: string): boolean =>
    live.metadata.managedFields?.some((entry) => owns(entry, ['f:spec', `f:${name}`])) ?? false;
  const names = ['clusterIP', 'clusterIPs'];
  if (item.ownership.origin !== 'created' || names.some((name) => field(object, 'spec', name)) || !names.some(isSet))
    return false;
  return field(await objects.read(item.address), 'spec', 'clusterIP') === 'None';
}

/** A Job that only awaits its TTL would be created anew a moment later anyway. */
export function mayRecreate(item: Item, live: KubeObject): boolean {
  return !!item.wanted.recreate || (isDisposableJob(item, live) && readiness(live).state !== 'waiting');
}

/** A Job that cannot start, such as a rollback leaves, never reaches its TTL, and there is nothing to interrupt. */
async function isStuckJob(session: Session, item: Item, live: KubeObject): Promise<boolean> {
  if (!isDisposableJob(item, live)) return false;
  const containers = (await podsOf(session, live)).flatMap(containersOf);
  return containers.some(cannotStart) && !containers.some(({ state }) => state?.running);
}

function isDisposableJob({ address, ownership: { origin } }: Item, live: KubeObject): boolean {
  const hasTtl = field(live, 'spec', 'ttlSecondsAfterFinished') !== undefined;
  return groupKind(address) === JOB && origin === 'created' && hasTtl;
}
