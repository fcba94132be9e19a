import { mapChildren, type Path } from '../basics/tree';
import { isMapping } from '../contract/schema';
import type { KubeObject } from '../objects/object';

/** Whether a path is one of those that the server named, as in `spec.ports[0].name`. */
function among(fields: readonly string[]): (path: Path) => boolean {
  const named = new Set(fields.map((name) => `.${name}`));
  return (path) => named.has(path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join(''));
}

/** A copy with the named fields replaced. Undefined if that changes none of them. */
function rewritten(
  object: KubeObject,
  fields: readonly string[],
  replace: (value: unknown) => unknown,
): KubeObject | undefined {
  const isNamed = among(fields);
  const path: Path = [];
  let changed = false;
  const visit = (node: unknown): unknown => {
    const next = isNamed(path) ? replace(node) : node;
    changed ||= next !== node;
    return mapChildren(next, path, visit);
  };
  const copy = visit(object) as KubeObject;
  return changed ? copy : undefined;
}

/** A key with nothing after it means "not set" to every other way of writing a custom resource. */
export function withoutNulls(object: KubeObject, fields: readonly string[]): KubeObject | undefined {
  return rewritten(object, fields, (value) => (value === null ? undefined : value));
}

/** An apply that takes the last key out of a mapping leaves a null, which a custom resource's schema then refuses. */
export function withEmptied(live: KubeObject, fields: readonly string[]): KubeObject | undefined {
  return rewritten(live, fields, (value) => (isMapping(value) ? {} : Array.isArray(value) ? [] : value));
}
