import { withoutFields } from '../../fields/undeclared';
import { forChart, undeclaredFields } from '../../kube/errors';
import { addressOf } from '../../objects/identity';
import { MEMBER_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Session } from '../session/session';
import { sendClearing } from '../write/clear';
import { sendConceding } from '../write/concede';

/** Applies a member's content as its release would, for a repair or a rollback. */
export async function applyMember(session: Session, object: KubeObject): Promise<KubeObject | undefined> {
  const { objects } = session;
  const address = addressOf(object);
  const send = (wanted: KubeObject): Promise<KubeObject> =>
    sendClearing(objects, {
      wanted,
      manager: MEMBER_MANAGER,
      read: () => objects.read(address),
      send: (cleared) => {
        const { resourceVersion } = (cleared ?? wanted).metadata;
        const body = { ...wanted, metadata: { ...wanted.metadata, resourceVersion } };
        return objects.apply(body, { manager: MEMBER_MANAGER, detail: 'metadata' });
      },
    });
  return leniently(object, (known) => sendConceding(session, address, known, send, () => true)).catch((error) => {
    throw forChart(error, address);
  });
}

/** A client-side apply drops the fields that a kind does not have, where a server-side one refuses them. */
export async function leniently<T>(object: KubeObject, apply: (object: KubeObject) => Promise<T>): Promise<T> {
  try {
    return await apply(object);
  } catch (error) {
    const known = withoutFields(object, undeclaredFields(error));
    if (!known) throw error;
    return leniently(known, apply);
  }
}
