import { createHash } from 'node:crypto';
import { isMapping } from '../contract/schema';

/** A short hash of JSON data that does not depend on the order of keys. */
export function digest(value: unknown, length = 20): string {
  return createHash('sha256').update(JSON.stringify(value, sortKeys)).digest('hex').slice(0, length);
}

function sortKeys(_key: string, value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
