import { groupBy } from '../basics/group-by';
import type { KubeObject } from '../objects/object';
import {
  because,
  type Condition,
  conditionsOf,
  failed,
  holds,
  isStale,
  NOT_SEEN,
  type Readiness,
  ready,
  waiting,
} from './verdict';

const lower = (text: unknown): string => String(text).toLowerCase();

/** `Ready`, or `Degraded=False` as `kubectl wait` spells it. */
export function matches(condition: Condition, wanted: string): boolean {
  const [type, status = 'True'] = wanted.split('=');
  return lower(condition.type) === lower(type) && lower(condition.status) === lower(status);
}

export function describe(condition: Condition): string {
  return because(`condition ${condition.type} is ${condition.status}`, condition);
}

/**
 * The object's conditions, without any that are about an earlier spec. `report` is the status, or a part of the status
 * with its own conditions.
 */
export function currentConditions(object: KubeObject, report: unknown = object.status): Condition[] {
  return conditionsOf({ status: report }).filter((condition) => !isStale(object, condition));
}

export function byCondition(object: KubeObject, wanted: string, report: unknown = object.status): Readiness {
  const [type = '', status = 'True'] = wanted.split('=');
  const all = conditionsOf({ status: report });
  const ofType = all.filter((condition) => lower(condition.type) === lower(type));
  const current = ofType.filter((condition) => !isStale(object, condition));
  if (isStale(object) || (ofType.length > 0 && current.length === 0)) return NOT_SEEN;
  const dissent = current.find((condition) => !matches(condition, wanted));
  if (current.length > 0 && !dissent) return ready(`condition ${type} is ${status}`);
  const others = all.map((other) => other.type);
  const absent = `it has no condition ${type}${others.length > 0 ? `, only ${others.join(', ')}` : ''}`;
  return stalled(object) ?? waiting(dissent ? describe(dissent) : absent);
}

export function stalled(object: KubeObject): Readiness | undefined {
  const condition = currentConditions(object).find((one) => matches(one, 'Stalled'));
  return condition && failed(because('it has stalled', condition));
}

/**
 * Describes a condition type that is listed both as true and as not. Two controllers, or one that only appends, can
 * cause that.
 */
export function disagreement(conditions: readonly Condition[]): string | undefined {
  for (const ofType of groupBy(conditions, ({ type }) => lower(type)).values()) {
    const dissent = ofType.some(holds) && ofType.find((condition) => !holds(condition));
    if (dissent) return because(`condition ${dissent.type} is both True and ${dissent.status}`, dissent);
  }
  return undefined;
}
