import { hasCode, isImmutable } from '../../kube/errors';
import { type Address, groupKind, JOB } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { concessionFor, hasOneWayChanges } from '../rules/one-way';
import type { Session } from '../session/session';

/**
 * Sends an object. If the server refuses it over a change that cannot be taken back, and `mayConcede` allows that, it
 * sends what can be had and says what stays. Undefined if that is nothing.
 */
export async function sendConceding<T>(
  session: Session,
  address: Address,
  object: KubeObject,
  send: (object: KubeObject) => Promise<T>,
  mayConcede: (live: KubeObject) => boolean | Promise<boolean>,
): Promise<T | undefined> {
  try {
    return await send(object);
  } catch (error) {
    const isRefused = groupKind(address) === JOB ? isImmutable(error) : hasCode(error, 403, 422);
    const live = isRefused && hasOneWayChanges(address) && (await session.objects.read(address));
    const concession = live && (await mayConcede(live)) && concessionFor(object, live);
    if (!concession) throw error;
    const result = concession.object && (await send(concession.object));
    session.leave(address, concession.why);
    return result;
  }
}
