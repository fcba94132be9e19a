import { isMapping } from '../contract/schema';
import { isBuiltIn, type Kind } from '../objects/identity';
import type { KubeObject, Metadata } from '../objects/object';

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'managedFields',
  'generation',
  'creationTimestamp',
  'selfLink',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * An object or patch without the fields that only the server or kubectl may set, as a copy from a cluster has them. It is
 * the same object if it has none.
 */
export function withoutServerFields(object: KubeObject, kind: Kind = object): KubeObject {
  const given: Partial<Metadata> = isMapping(object.metadata) ? object.metadata : {};
  // A custom kind without a status subresource stores the status that its author gives it.
  const dropsStatus = 'status' in object && (isBuiltIn(kind.apiVersion) || !!(given.uid ?? given.resourceVersion));
  const hasLastApplied = given.annotations?.[LAST_APPLIED] !== undefined;
  if (!dropsStatus && !hasLastApplied && !SERVER_METADATA.some((name) => name in given)) return object;

  const result = { ...object, metadata: { ...given } } as KubeObject;
  if (dropsStatus) delete result.status;
  for (const name of SERVER_METADATA) delete result.metadata[name];
  if (hasLastApplied) {
    const { [LAST_APPLIED]: _copy, ...annotations } = given.annotations ?? {};
    result.metadata.annotations = annotations;
  }
  return result;
}
