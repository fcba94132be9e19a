import { isDeepStrictEqual } from 'node:util';
import { withLiveValues } from '../../fields/ignore';
import { BRIEFLY, isOvertaken } from '../../kube/errors';
import { NotYet, retry } from '../../net/retry';
import { FIELD_MANAGER, STACK_ANNOTATION, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import type { Item } from '../claims/item';
import type { Session } from '../session/session';

export interface Preview {
  /** The state that the dry run started from. */
  readonly live: KubeObject;
  /** What an apply would make of it. */
  readonly result: KubeObject;
  readonly changed: boolean;
}

/** Applies an object over its live one as a dry run. It throws the server's refusal: a conflict only if the object has gone. */
export async function preview(
  session: Session,
  item: Item,
  wanted: (live: KubeObject) => KubeObject,
  first: KubeObject,
  manager = FIELD_MANAGER,
): Promise<Preview> {
  let live = first;
  return retry(session.deadline, async () => {
    const object = item.wanted.ignore ? withLiveValues(wanted(live), live, item.wanted.ignore) : wanted(live);
    try {
      const result = await session.objects.apply(atVersionOf(live, object), { manager, dryRun: true });
      return { live, result, changed: !isDeepStrictEqual(comparable(live), comparable(result)) };
    } catch (error) {
      if (!isOvertaken(error)) throw error;
      const now = await session.objects.read(item.address);
      if (!now) throw error;
      live = now;
      return new NotYet(error.problem, { retryForMs: BRIEFLY });
    }
  });
}

/** The version keeps a concurrent write from showing up as a difference, and the UID does so for a deletion. */
function atVersionOf({ metadata: { uid, resourceVersion } }: KubeObject, object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, uid, resourceVersion } };
}

/** The object without the server's bookkeeping and our own marks. */
export function comparable({ status: _status, ...object }: KubeObject): KubeObject {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, annotations, ...rest } = object.metadata;
  const { [STACK_ANNOTATION]: _stack, [UID_ANNOTATION]: _uid, ...own } = annotations ?? {};
  return { ...object, metadata: Object.keys(own).length > 0 ? { ...rest, annotations: own } : rest };
}
