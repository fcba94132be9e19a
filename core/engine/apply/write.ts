import { Failure } from '../../contract/failure';
import {
  type ApiError,
  BRIEFLY,
  hasCode,
  isMissingNamespace,
  isSchemaMismatch,
  refusedNulls,
  refusesVersionOnCreate,
} from '../../kube/errors';
import type { Objects } from '../../kube/objects';
import { retry, UNTIL_DEADLINE } from '../../net/retry';
import { holdsData } from '../../objects/data';
import { excludedFields } from '../../objects/exclusive-fields';
import { displayName, groupKind, JOB } from '../../objects/identity';
import { withLiveValues } from '../../objects/ignore';
import { withFieldsTaken, withKubectlFieldsTaken } from '../../objects/managed-fields';
import { FIELD_MANAGER, withMark } from '../../objects/marks';
import { withEmptied } from '../../objects/nulls';
import type { KubeObject, ManagedFields } from '../../objects/object';
import { whyStillThere } from '../../objects/terminating';
import type { Item } from '../claims/claim';
import type { Write, Written } from '../driver';
import { isSureUndo, mayBeUndo } from '../rules/direction';
import { whyNotCreatedAgain } from '../rules/one-way';
import type { Session } from '../session';
import { sendConceding } from './concede';
import { establish, NotOurs } from './establish';
import { clearForRecreation, isImmutable, mayRecreate } from './recreate';
import { growClaims, resizeVolumes } from './volumes';

// No object has this version, so an apply that names it can create but never overwrite.
const ONLY_IF_ABSENT = '1';
const SCHEMA_LAG_MS = 3000;

/** Creates or updates one object, and never one that has taken its name since it was checked. */
export async function write(session: Session, request: Write): Promise<Written> {
  const { claim, item } = request;
  let { live } = request;
  let stale = item.ignore !== undefined;
  let recreated = false;
  return retry(session.deadline, async () => {
    if (stale) live = await reread(session, request);
    stale = true;
    if (live?.metadata.deletionTimestamp) throw new Failure(whyStillThere(live), { retryForMs: UNTIL_DEADLINE });
    if (live && (item.mode === 'CreateOnly' || item.role === 'implied')) return { object: live, action: 'unchanged' };
    const whyNot = !live && isSureUndo(request.direction) && whyNotCreatedAgain(item.address);
    if (whyNot) {
      session.leave(item.address, whyNot);
      return { object: request.object, action: 'kept' };
    }
    const marked = withMark(request.object, request.markFor ?? claim.stackId);
    try {
      const send = (body: KubeObject): Promise<KubeObject> => applyOver(session, live, body, item);
      const object = await sendConceding(session, item.address, marked, send, (whole) => mayConcede(request, whole));
      if (!object) return { object: live as KubeObject, action: 'kept' };
      item.uid = object.metadata.uid;
      if (!live || recreated) return { object, action: recreated ? 'recreated' : 'created' };
      const same = object.metadata.resourceVersion === live.metadata.resourceVersion;
      return { object, action: same ? 'unchanged' : 'configured' };
    } catch (error) {
      if (hasChangedMeanwhile(error)) throw new Failure(error.problem, { retryForMs: UNTIL_DEADLINE });
      if (live && isImmutable(error)) {
        if (recreated) throw error;
        if (!(await resizeVolumes(session, { ...request, object: marked }, FIELD_MANAGER))) {
          await clearForRecreation(session, request, live, error);
          await growClaims(session, marked, true);
        }
        recreated = true;
        throw new Failure('is being recreated.', { retryForMs: UNTIL_DEADLINE });
      }
      const retryForMs = lagAllowedFor(error, request);
      throw retryForMs ? new Failure((error as Error).message, { retryForMs }) : error;
    }
  });
}

/** Only an undo, or an update that asks for nothing new there, settles for less than the template. */
function mayConcede(request: Write, live: KubeObject): boolean {
  const { direction, item } = request;
  if (isSureUndo(direction) && groupKind(live) === JOB) return true;
  return (mayBeUndo(direction) || !!item.unchanged) && (holdsData(live) || !mayRecreate(item, live));
}

function hasChangedMeanwhile(error: unknown): error is Failure {
  if (hasCode(error, 409)) return !/denied/.test(error.status.message);
  return hasCode(error, 422) && /metadata\.uid/.test(error.status.message);
}

function lagAllowedFor(error: unknown, { schemaIsFresh }: Write): number {
  // One of several API servers may not serve a new kind yet.
  if (hasCode(error, 404) && !isMissingNamespace(error)) return BRIEFLY;
  return schemaIsFresh && (isSchemaMismatch(error) || hasCode(error, 422)) ? SCHEMA_LAG_MS : 0;
}

/** Reads the object again, and refuses it if it is no longer ours. */
export async function reread(session: Session, { claim, item, adopt }: Write): Promise<KubeObject | undefined> {
  session.client.stopIfBatchFailed();
  const live = await session.read(item.address);
  const { origin, uid } = item;
  const { origin: found, why } = establish(claim, { item, live, holdings: [{ claim, item }], adopt });
  if (!found) throw new NotOurs([`${displayName(item.address)} (${why})`]);
  if (origin === 'adopted' && item.recreate) item.origin = origin;
  if (item.origin !== origin || (uid !== undefined && item.uid !== uid)) await session.claims.save(claim);
  return live;
}

async function applyOver(
  session: Session,
  live: KubeObject | undefined,
  object: KubeObject,
  item: Item,
): Promise<KubeObject> {
  const { objects } = session;
  const detail = item.waitFor ? 'whole' : 'metadata';
  const send = (body: KubeObject, precondition: object): Promise<KubeObject> =>
    objects.apply({ ...body, metadata: { ...body.metadata, ...precondition } }, { detail });
  if (!live) {
    return send(object, { resourceVersion: ONLY_IF_ABSENT }).catch((error) => {
      // An aggregated API may refuse the condition, but only when it has just found the name free.
      if (!refusesVersionOnCreate(error)) throw error;
      return send(object, {});
    });
  }

  let current = live;
  const adopted = item.origin === 'adopted' && withKubectlFieldsTaken(live);
  if (adopted) current = await setManagers(objects, live, adopted);
  const { uid } = live.metadata;
  const attempt = ({ metadata: { resourceVersion } }: KubeObject): Promise<KubeObject> =>
    // The version keeps us from undoing a change that an autoscaler has just made.
    item.ignore ? send(withLiveValues(object, live, item.ignore), { uid, resourceVersion }) : send(object, { uid });
  return attempt(current).catch(async (error) => {
    if (!hasCode(error, 422)) throw error;
    const whole = item.ignore ? current : await objects.read(item.address);
    const cleared = whole && whole.metadata.uid === uid && (await clearTheWay(objects, object, whole, error));
    if (!cleared) throw error;
    return attempt(cleared);
  });
}

/** Deals with what in the live object made the server refuse a valid one. Undefined if there is no such thing. */
async function clearTheWay(
  objects: Objects,
  wanted: KubeObject,
  live: KubeObject,
  refusal: ApiError,
): Promise<KubeObject | undefined> {
  // Once they are ours, the apply itself removes them, so no state in between is rolled out.
  const excluded = excludedFields(wanted, live);
  if (excluded.length > 0) return setManagers(objects, live, withFieldsTaken(live, excluded));
  // With any other complaint the apply would fail again, and leave the object half changed.
  const nulls = refusedNulls(refusal);
  const emptied = nulls.length === refusal.status.details?.causes?.length && withEmptied(live, nulls);
  return emptied ? objects.replace(emptied) : undefined;
}

function setManagers(objects: Objects, live: KubeObject, managedFields: ManagedFields[]): Promise<KubeObject> {
  return objects.merge(live, { metadata: { managedFields, resourceVersion: live.metadata.resourceVersion } });
}
