import { isDeepStrictEqual } from 'node:util';
import { withLiveValues } from '../../fields/ignore';
import { BRIEFLY, hasCode } from '../../kube/errors';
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

/** Applies an object over its live one as a dry run. The server's refusal, if any, is thrown. */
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
      // The version keeps a controller's concurrent write from showing up as a difference.
      const result = await session.objects.apply(atVersionOf(live, object), { manager, dryRun: true });
      return { live, result, changed: !isDeepStrictEqual(comparable(live), comparable(result)) };
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
      live = (await session.objects.read(item.address)) ?? live;
      return new NotYet(error.problem, { retryForMs: BRIEFLY });
    }
  });
}

function atVersionOf({ metadata: { resourceVersion } }: KubeObject, object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion } };
}

/** The object without the server's bookkeeping and our own marks. */
export function comparable({ status: _status, ...object }: KubeObject): KubeObject {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, annotations, ...rest } = object.metadata;
  const { [STACK_ANNOTATION]: _stack, [UID_ANNOTATION]: _uid, ...own } = annotations ?? {};
  return { ...object, metadata: Object.keys(own).length > 0 ? { ...rest, annotations: own } : rest };
}
