import { withoutFields } from '../../fields/undeclared';
import { undeclaredFields } from '../../kube/errors';
import type { KubeObject } from '../../objects/object';

/** A client-side apply drops the fields that a kind does not have, where a server-side one refuses them. */
export async function droppingUnknownFields<T>(
  object: KubeObject,
  apply: (object: KubeObject) => Promise<T>,
): Promise<T> {
  try {
    return await apply(object);
  } catch (error) {
    const known = withoutFields(object, undeclaredFields(error));
    if (!known) throw error;
    return droppingUnknownFields(known, apply);
  }
}
