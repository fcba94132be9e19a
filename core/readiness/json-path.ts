import { evaluateJsonPath } from '../fields/jsonpath';
import { field, type KubeObject } from '../objects/object';
import { because, conditionsOf, failed, holds, isStale, NOT_SEEN, type Readiness, ready, waiting } from './verdict';

export interface JsonPathWait {
  readonly jsonPath: string;
  readonly equals?: readonly string[];
  readonly failsOn?: readonly string[];
}

/** Where controllers without conditions explain a failure. */
const REASON_FIELDS = ['failureReason', 'failureMessage', 'validationErrors', 'reason', 'message', 'error', 'errors'];

export function byJsonPath(object: KubeObject, { jsonPath, equals, failsOn }: JsonPathWait): Readiness {
  if (isStale(object)) return NOT_SEEN;
  const value = evaluateJsonPath(jsonPath, object);
  if (value === undefined) return waiting(because(`${jsonPath} has no value`, ownReason(object)));
  // Any path into a Secret could reach its data, if only through an annotation.
  const isSecret = object.kind === 'Secret';
  const seen = isSecret ? `${jsonPath} has a value` : `${jsonPath} is ${value}`;
  if (failsOn?.includes(value))
    return failed(isSecret ? `${seen} listed in failsOn` : because(seen, ownReason(object)));
  if (!equals?.length || equals.includes(value)) return ready(seen);
  return waiting(isSecret ? `${seen} not listed in equals` : `${seen}, not ${equals.join(' or ')}`);
}

export function ownReason(object: KubeObject): { message: string } {
  const fromFields = REASON_FIELDS.flatMap((name) =>
    [field(object, 'status', name)].flat().map((value) => {
      // Velero gives only a count.
      if (typeof value === 'number') return value > 0 ? `${name}: ${value}` : undefined;
      return typeof value === 'string' ? value : field(value, 'message');
    }),
  );
  const fromConditions = conditionsOf(object)
    .filter((condition) => holds(condition) === /Fail|Error|Stalled|Degraded/.test(condition.type))
    .map((condition) => condition.message);
  return { message: [...new Set([...fromFields, ...fromConditions])].filter(Boolean).join('; ') };
}
