import { isDeepStrictEqual } from 'node:util';
import { isMapping } from '../contract/schema';
import { field, type KubeObject } from '../objects/object';
import { type FieldPath, isAppliedBy, ownedFields, valueAt } from './managed-fields';

/**
 * Whether `wanted` is what the manager applied last, as far as that shows without the server: each field that it owns
 * has the wanted value, and no wanted field is missing. A value that the server spells otherwise makes it false.
 */
export function isApplied(wanted: KubeObject, live: KubeObject, manager: string): boolean {
  const entry = live.metadata.managedFields?.find((one) => isAppliedBy(one, manager));
  const isEqualAt = (path: FieldPath): boolean => {
    const [ours, theirs] = [valueAt(wanted, path), valueAt(live, path)];
    return ours !== undefined && (isEmpty(ours) ? isEmpty(theirs) || isMapping(ours) : isDeepStrictEqual(ours, theirs));
  };
  return !!entry && ownedFields(entry).every(isEqualAt) && hasEveryField(wanted, live);
}

/** The server leaves such a value out. */
function isEmpty(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

function hasEveryField(wanted: unknown, live: unknown): boolean {
  if (isEmpty(wanted)) return true;
  if (!Array.isArray(wanted)) {
    return isMapping(wanted)
      ? Object.keys(wanted).every((key) => hasEveryField(wanted[key], field(live, key)))
      : live !== undefined;
  }
  return Array.isArray(live) && wanted.every((item, at) => hasEveryField(item, live[at]));
}
