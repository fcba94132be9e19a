import type { Path } from '../basics/tree';
import { isMapping } from '../contract/schema';
import { field, type KubeObject } from '../objects/object';
import { locate } from './jsonpath';

/** The object with the ignored fields as the cluster has them. Leaving them out instead would reset them. */
export function withLiveValues(object: KubeObject, live: KubeObject, ignore: readonly string[]): KubeObject {
  const result = structuredClone(object);
  for (const path of locate(ignore, object)) {
    const parent = field<Record<string | number, unknown>>(result, ...path.slice(0, -1));
    const key = path.at(-1) as string | number;
    const value = counterpart(object, live, path);
    if (parent && (value !== undefined || typeof key === 'string')) parent[key] = value;
  }
  // A field that has left the template would be reset too, unless someone else has come to own it.
  for (const path of locate(ignore, live)) {
    const [parent, key, value] = [counterpart(live, result, path.slice(0, -1)), path.at(-1), field(live, ...path)];
    if (isMapping(parent) && typeof key === 'string' && typeof value !== 'object') parent[key] ??= value;
  }
  return result;
}

/** What `to` has at a path of `from`. List items are matched by name where they have one, since others may have added to the live list. */
function counterpart(from: unknown, to: unknown, [step, ...rest]: Path): unknown {
  if (step === undefined) return to;
  const name = typeof step === 'number' ? field(from, step, 'name') : undefined;
  const match =
    name !== undefined && Array.isArray(to) ? to.find((item) => field(item, 'name') === name) : field(to, step);
  return counterpart(field(from, step), match, rest);
}
