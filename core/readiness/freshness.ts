import { digest } from '../basics/digest';
import { isBuiltIn } from '../objects/identity';
import { field, type KubeObject } from '../objects/object';
import { type Condition, conditionsOf } from './verdict';

/** When a part of the object was last written, to the second. Minus infinity if the object does not record that. */
export function lastWriteOf({ metadata }: KubeObject, part: 'spec' | 'status'): number {
  const writers = (metadata.managedFields ?? []).filter(
    ({ subresource, fieldsV1, time }) => time && fieldsV1?.[`f:${part}`] && (part === 'status' || !subresource),
  );
  return Math.max(...writers.map(({ time = '' }) => Date.parse(time)));
}

/** Whether a report that does not name its generation may be about an earlier spec. */
export function predatesSpec(object: KubeObject, condition?: Condition): boolean {
  const namesGeneration = [object.status, condition].some(
    (report) => field(report, 'observedGeneration') !== undefined,
  );
  if (namesGeneration || (object.metadata.generation ?? 1) === 1) return false;
  const changedAt = lastWriteOf(object, 'spec');
  return Number.isFinite(changedAt) && changedAt >= lastWriteOf(object, 'status');
}

/** Whether an object's whole status may be about an earlier spec. */
export function mayLagBehind(object: KubeObject): boolean {
  return predatesSpec(object) && conditionsOf(object).every((condition) => predatesSpec(object, condition));
}

/** Tells whether a custom resource's status has changed, also within the second of a write. */
export function statusPrintOf(object: KubeObject | undefined): string | undefined {
  return object?.status && !isBuiltIn(object.apiVersion) ? digest(object.status, 8) : undefined;
}
