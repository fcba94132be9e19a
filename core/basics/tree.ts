import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { isMapping, type Mapping } from '../contract/schema';

/** The keys and list positions that lead to a value. */
export type Path = (string | number)[];

/** `spec.ports[0].port`, as messages name a field. */
export function displayPath(path: Readonly<Path>): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w$-]+$/.test(step) ? `.${step}` : `['${step}']`;
  });
  return steps.join('').replace(/^\./, '');
}

/** Plain assignment would take a key named `__proto__` for the prototype. */
export function setKey(mapping: Mapping, key: string, value: unknown): void {
  if (key !== '__proto__') mapping[key] = value;
  else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy of a mapping or list with each child replaced. `path` leads to the child during each call. */
export function mapChildren(
  node: unknown,
  path: Path,
  replace: (child: unknown, step: string | number) => unknown,
): unknown {
  const visit = (child: unknown, step: string | number): unknown => {
    path.push(step);
    const result = replace(child, step);
    path.pop();
    return result;
  };
  if (Array.isArray(node)) return node.map(visit);
  if (!isMapping(node)) return node;
  const copy: Mapping = {};
  for (const key of Object.keys(node)) setKey(copy, key, visit(node[key], key));
  return copy;
}

/** A deep copy with each string value replaced. Keys are left alone. */
export function mapStrings(
  value: unknown,
  replace: (text: string, path: Readonly<Path>) => unknown,
  path: Path = [],
): unknown {
  if (typeof value === 'string') return replace(value, path);
  return mapChildren(value, path, (child) => mapStrings(child, replace, path));
}

/** Visits each string value, without making a copy. */
export function forEachString(
  value: unknown,
  visit: (text: string, path: Readonly<Path>) => void,
  path: Path = [],
): void {
  if (typeof value === 'string') return visit(value, path);
  if (!Array.isArray(value) && !isMapping(value)) return;
  for (const step of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    path.push(step);
    forEachString((value as Mapping)[step], visit, path);
    path.pop();
  }
}

/** Whether any scalar at any depth passes the test. */
export function someScalar(value: unknown, test: (scalar: unknown) => boolean): boolean {
  if (typeof value !== 'object' || value === null) return test(value);
  return Object.values(value).some((child) => someScalar(child, test));
}

export const TOO_DEEP = `nesting is deeper than the limit of ${LIMITS.nestingDepth} levels`;

export function checkNesting(value: unknown, depth = 1): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > LIMITS.nestingDepth) throw new Failure(`The content's ${TOO_DEEP}.`);
  for (const child of Object.values(value)) checkNesting(child, depth + 1);
}
