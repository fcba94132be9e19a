import { isMapping, type Mapping } from '../contract/schema';
import { FIELD_MANAGER } from './marks';
import { field, type KubeObject, type ManagedFields } from './object';

/** A path in the server's notation: `f:name` is a field, `k:{...}` a keyed list item, `v:...` a set member. */
export type FieldPath = readonly string[];

/** The paths to the values that a manager owns. */
export function ownedFields(entry: ManagedFields): FieldPath[] {
  const walk = (node: Mapping, path: FieldPath): FieldPath[] => {
    const children = Object.keys(node).filter((key) => key !== '.');
    if (children.length === 0) return path.at(-1)?.startsWith('f:') && !('.' in node) ? [path] : [];
    return children.flatMap((key) => walk(node[key] as Mapping, [...path, key]));
  };
  return walk(entry.fieldsV1 ?? {}, []);
}

export function owns(entry: ManagedFields, path: FieldPath): boolean {
  return field(entry.fieldsV1, ...path) !== undefined;
}

export const PATCH_MANAGER_PREFIX = `${FIELD_MANAGER}-patch-`;

/** The managers of entries with `mode: Patch`. */
export function patchesOf(object: KubeObject): ManagedFields[] {
  return (object.metadata.managedFields ?? []).filter(({ manager }) => manager.startsWith(PATCH_MANAGER_PREFIX));
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  return path.reduce((value, step) => {
    if (step.startsWith('f:')) return field(value, step.slice(2));
    const key = Object.entries(JSON.parse(step.slice(2)) as Mapping);
    return Array.isArray(value) ? value.find((item) => key.every(([k, v]) => field(item, k) === v)) : undefined;
  }, root);
}

/** Sets a field whose parent exists, and otherwise does nothing. */
export function setValueAt(root: unknown, path: FieldPath, value: unknown): void {
  const parent = valueAt(root, path.slice(0, -1));
  if (isMapping(parent)) parent[(path.at(-1) as string).slice(2)] = value;
}

const LAST_APPLIED = ['f:metadata', 'f:annotations', 'f:kubectl.kubernetes.io/last-applied-configuration'];

/**
 * The object's managers with kubectl's fields moved to us, or undefined if it owns none. Without the move, a field
 * that the template does not have would stay for ever.
 */
export function withKubectlFieldsTaken(live: KubeObject): ManagedFields[] | undefined {
  const entries = live.metadata.managedFields ?? [];
  const fromKubectl = entries.filter(
    (entry) =>
      entry.manager === 'kubectl-client-side-apply' ||
      (entry.manager === 'kubectl' && entry.operation === 'Apply') ||
      (entry.manager !== FIELD_MANAGER && owns(entry, LAST_APPLIED)),
  );
  const [first] = fromKubectl;
  if (!first) return undefined;
  const ours = entries.filter(isOurApply);
  const merged = [...ours, ...fromKubectl];
  const fieldsV1 = merged.map((entry) => entry.fieldsV1 ?? {}).reduce(union);
  return [
    ...entries.filter((entry) => !merged.includes(entry)),
    { ...first, manager: FIELD_MANAGER, operation: 'Apply', fieldsV1 },
  ];
}

/** The object's managers with these fields, and all below them, moved to us. */
export function withFieldsTaken(live: KubeObject, paths: readonly FieldPath[]): ManagedFields[] {
  const entries = structuredClone(live.metadata.managedFields ?? []);
  let ours = entries.find(isOurApply);
  if (!ours) {
    ours = { manager: FIELD_MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1' };
    entries.push(ours);
  }
  for (const path of paths) {
    for (const { fieldsV1 } of entries) disown(fieldsV1, path);
    ours.fieldsV1 = union(
      ours.fieldsV1 ?? {},
      path.reduceRight<Mapping>((below, step) => ({ [step]: below }), {}),
    );
  }
  return entries;
}

/** A node that is left empty goes too, as it would read as owning that field itself. */
export function disown(node: unknown, [step, ...rest]: FieldPath): void {
  if (!isMapping(node) || step === undefined || !(step in node)) return;
  const child = node[step] as Mapping;
  const ledFurther = Object.keys(child).length > 0;
  disown(child, rest);
  if (rest.length === 0 || (ledFurther && Object.keys(child).length === 0)) delete node[step];
}

function isOurApply({ manager, operation }: ManagedFields): boolean {
  return manager === FIELD_MANAGER && operation === 'Apply';
}

function union(a: Mapping, b: Mapping): Mapping {
  const merged = { ...a };
  for (const [key, child] of Object.entries(b)) merged[key] = union((a[key] ?? {}) as Mapping, child as Mapping);
  return merged;
}
