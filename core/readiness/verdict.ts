import { isMapping, type Mapping } from '../contract/schema';
import { field, type KubeObject } from '../objects/object';

export interface Readiness {
  readonly state: 'ready' | 'waiting' | 'failed';
  /** A clause to follow the object's name, such as "0 of 3 pods ready". */
  readonly message: string;
}

export type Rule = (object: KubeObject, quietMs: number) => Readiness;

export const ready = (message: string): Readiness => ({ state: 'ready', message });
export const waiting = (message: string): Readiness => ({ state: 'waiting', message });
export const failed = (message: string): Readiness => ({ state: 'failed', message });

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastUpdateTime?: string;
}

/** A custom kind may put anything under `conditions`, so only well-formed ones count. */
export function conditionsOf(object: Mapping): Condition[] {
  const conditions = field(object, 'status', 'conditions');
  if (!Array.isArray(conditions)) return [];
  return conditions.filter((entry): entry is Condition => isMapping(entry) && typeof entry.type === 'string');
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type.toLowerCase() === type.toLowerCase());
}

export function holds(condition: Condition | undefined): boolean {
  return String(condition?.status).toLowerCase() === 'true';
}

/** Adds the controller's own words in brackets, where it gave any. */
export function because(message: string, cause: { reason?: string; message?: string } | undefined): string {
  const words = [cause?.reason, cause?.message].filter(Boolean).join(': ');
  return words ? `${message} (${words})` : message;
}

/** Whether a status or a condition describes an earlier spec. Some controllers write the number as text. */
export function isStale(object: KubeObject, report: unknown = object.status): boolean {
  return Number(field(report, 'observedGeneration') ?? NaN) < (object.metadata.generation ?? 0);
}

export const NOT_SEEN = waiting('its controller has not seen the latest change');

/** A counter of the status. Kubernetes leaves out the zeros. */
export function count(object: KubeObject, name: string): number {
  return field<number>(object, 'status', name) ?? 0;
}
