import { Failure } from '../../contract/failure';
import { withLiveValues } from '../../fields/ignore';
import {
  BRIEFLY,
  hasCode,
  isConflict,
  isImmutable,
  isMissingNamespace,
  isSchemaMismatch,
  refusesVersionOnCreate,
} from '../../kube/errors';
import { retry, UNTIL_DEADLINE } from '../../net/retry';
import { holdsData } from '../../objects/data';
import { displayName, groupKind, JOB } from '../../objects/identity';
import { FIELD_MANAGER, withMark } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { accountOf } from '../../objects/order';
import { whyStillThere } from '../../objects/terminating';
import { establish, NotOurs } from '../apply/establish';
import type { Item } from '../claims/claim';
import { isSureUndo, mayBeUndo } from '../rules/direction';
import { whyNotCreatedAgain } from '../rules/one-way';
import type { Write, Written } from '../session/driver';
import type { Session } from '../session/session';
import { adoptFields, sendClearing } from './clear';
import { sendConceding } from './concede';
import { clearForRecreation, mayRecreate, staysHeadless } from './recreate';
import { growClaims, resizeVolumes } from './volumes';

// No object has this version, so an apply that names it can create but never overwrite.
const ONLY_IF_ABSENT = '1';
const SCHEMA_LAG_MS = 3000;
const ACCOUNT_LAG_MS = 10_000;

/** Creates or updates one object, and never one that has taken its name since it was checked. */
export async function write(session: Session, request: Write): Promise<Written> {
  const { claim, item } = request;
  let { live } = request;
  let stale = item.ignore !== undefined;
  let recreated = false;
  let goneAt: number | undefined;
  const marked = withMark(request.object, request.markFor ?? claim.stackId);
  const recreate = async (old: KubeObject, refusal: Failure): Promise<never> => {
    if (recreated) throw refusal;
    if (!(await resizeVolumes(session, { ...request, object: marked }, FIELD_MANAGER))) {
      await clearForRecreation(session, request, old, refusal);
      await growClaims(session, marked, true);
    }
    recreated = true;
    throw new Failure('is being recreated.', { retryForMs: UNTIL_DEADLINE });
  };
  if (!live) await awaitAccount(session, request);
  return retry(session.deadline, async () => {
    if (stale) live = await reread(session, request);
    stale = true;
    if (live?.metadata.deletionTimestamp) throw new Failure(whyStillThere(live), { retryForMs: UNTIL_DEADLINE });
    if (live && (item.mode === 'CreateOnly' || item.role === 'implied')) return { object: live, action: 'unchanged' };
    const whyNot = !live && isSureUndo(request.direction) && whyNotCreatedAgain(request.object);
    if (whyNot) {
      session.leave(item.address, whyNot);
      return { object: request.object, action: 'kept' };
    }
    if (live && (await staysHeadless(session.objects, request, live))) {
      if (item.recreate && !item.retain) return recreate(live, new Failure('spec.clusterIP: may not change once set'));
      session.leave(item.address, 'it stays headless, as only recreate can give it an address');
    }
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
      if (live && isImmutable(error)) return recreate(live, error as Failure);
      // The old object's port and quota are freed a moment after it has gone.
      if (recreated && isStillHeld(error) && Date.now() - (goneAt ??= Date.now()) < BRIEFLY) {
        throw new Failure(error.message, { retryForMs: UNTIL_DEADLINE });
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
  return isConflict(error) || (hasCode(error, 422) && /metadata\.uid/.test(error.status.message));
}

function isStillHeld(error: unknown): error is Failure {
  return hasCode(error, 403, 422) && /already allocated|exceeded quota/.test(error.status.message);
}

/** Another resource may be creating the account, as Kubernetes does for `default`. */
async function awaitAccount(session: Session, { item, object, direction }: Write): Promise<void> {
  const account = accountOf(object, item.address.namespace);
  if (!account) return;
  await retry(session.deadline, async () => {
    if (await session.objects.read(account, 'metadata')) return;
    throw new Failure(`its ${displayName(account)} does not exist, so Kubernetes would delete it at once`, {
      retryForMs: ACCOUNT_LAG_MS,
      remedy: 'Add that account, or make this resource depend on the one that has it.',
    });
  }).catch((error: unknown) => {
    if (!mayBeUndo(direction) && account.name !== 'default') throw error;
  });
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

  const current = item.origin === 'adopted' ? await adoptFields(objects, live, object) : live;
  const { uid } = live.metadata;
  return sendClearing(objects, {
    wanted: object,
    manager: FIELD_MANAGER,
    async read() {
      const whole = item.ignore ? current : await objects.read(item.address);
      return whole?.metadata.uid === uid ? whole : undefined;
    },
    send: ({ metadata: { resourceVersion } } = current) =>
      // The version keeps us from undoing a change that an autoscaler has just made.
      item.ignore ? send(withLiveValues(object, live, item.ignore), { uid, resourceVersion }) : send(object, { uid }),
  });
}
