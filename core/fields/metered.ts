import { LIMITS } from '../contract/limits';

/** A long text counts as one field for each so many characters. */
const FIELD_CHARACTERS = 64;
/** Enough for any sensible path on a small object. */
const FREE_READS = 2000;

const weightOf = (value: unknown): number => 1 + (typeof value === 'string' ? value.length / FIELD_CHARACTERS : 0);

/**
 * A view of JSON data that calls `refuse` once it has been read too often for its size. That keeps a query's time and
 * matches linear in the data, whatever the query. It serves so many `queries`, with this `share` of the limit in all.
 */
export function metered<T>(root: T, refuse: () => never, { queries = 1, share = 1 } = {}): T {
  const views = new WeakMap<object, object>();
  let [reads, allowed] = [0, FREE_READS];
  const pay = (weight: number): void => {
    reads += weight;
    if (reads > Math.min(allowed * queries, LIMITS.pathReads * share)) refuse();
  };
  const viewOf = (value: unknown, depth: number): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (!views.has(value)) {
      for (const child of Object.values(value)) allowed += LIMITS.pathReadsPerField * weightOf(child);
      const get = (target: object, key: string | symbol): unknown => {
        const child: unknown = Reflect.get(target, key);
        // A match carries its whole path.
        pay(weightOf(child) + depth / 16);
        return viewOf(child, depth + 1);
      };
      const ownKeys = (target: object): (string | symbol)[] => {
        const keys = Reflect.ownKeys(target);
        pay(keys.length);
        return keys;
      };
      views.set(value, new Proxy(value, { get, ownKeys }));
    }
    return views.get(value);
  };
  return viewOf(root, 0) as T;
}
