import { mapChildren, type Path } from '../basics/tree';
import { isMapping } from '../contract/schema';
import type { KubeObject } from '../objects/object';

/** A copy without the fields that the server has named, as in `.spec.containers.fsGroup`. Undefined if it has none. */
export function withoutFields(object: KubeObject, names: readonly string[]): KubeObject | undefined {
  const named = new Set(names);
  const path: Path = [];
  let changed = false;
  const visit = (node: unknown): unknown => {
    const copy = mapChildren(node, path, visit);
    if (!isMapping(copy)) return copy;
    const here = path.map((step) => (typeof step === 'string' ? `.${step}` : '')).join('');
    for (const key of Object.keys(copy).filter((name) => named.has(`${here}.${name}`))) changed = delete copy[key];
    return copy;
  };
  const copy = named.size > 0 && (visit(object) as KubeObject);
  return copy && changed ? copy : undefined;
}
