import { evaluateJsonPath } from '../jsonpath';
import { field, type KubeObject } from '../object';
import {
  because,
  conditionOf,
  conditionsOf,
  failed,
  holds,
  isStale,
  NOT_SEEN,
  ready,
  waiting,
  type Readiness,
} from './verdict';

export interface JsonPathWait {
  readonly jsonPath: string;
  readonly equals?: readonly string[];
  readonly failsOn?: readonly string[];
}

/** The conditions by which kinds commonly say that they work. The first that an object has decides. */
const SUMMARY_CONDITIONS = ['Ready', 'Available', 'Programmed', 'Healthy', 'Established', 'Accepted'];

/** Where controllers without conditions explain a failure. */
const REASON_FIELDS = ['failureReason', 'failureMessage', 'validationErrors', 'reason', 'message', 'error', 'errors'];

export function byConventions(object: KubeObject): Readiness {
  if (isStale(object)) return NOT_SEEN;
  const stalled = stalledVerdict(object);
  if (stalled) return stalled;
  const reconciling = conditionOf(object, 'Reconciling');
  if (holds(reconciling)) return waiting(because('it is reconciling', reconciling));
  const summary = SUMMARY_CONDITIONS.find((type) => conditionOf(object, type));
  return summary ? byCondition(object, summary) : ready('it exists');
}

/** `Ready`, or `Degraded=False` as `kubectl wait` spells it. */
export function byCondition(object: KubeObject, wanted: string): Readiness {
  const [type = '', status = 'True'] = wanted.split('=');
  const condition = conditionOf(object, type);
  if (isStale(object) || isStale(object, condition ?? {})) return NOT_SEEN;
  if (condition && String(condition.status).toLowerCase() === status.toLowerCase()) {
    return ready(`condition ${type} is ${status}`);
  }
  const seen = condition ? because(`condition ${type} is ${condition.status}`, condition) : undefined;
  const others = conditionsOf(object).map((other) => other.type);
  const absent = `it has no condition ${type}${others.length > 0 ? `, only ${others.join(', ')}` : ''}`;
  return stalledVerdict(object) ?? waiting(seen ?? absent);
}

export function byJsonPath(object: KubeObject, { jsonPath, equals, failsOn }: JsonPathWait): Readiness {
  if (isStale(object)) return NOT_SEEN;
  const value = evaluateJsonPath(jsonPath, object);
  if (value === undefined) return waiting(`${jsonPath} has no value`);
  // Any path into a Secret could reach its data, if only through an annotation.
  const isSecret = object.kind === 'Secret';
  const seen = isSecret ? `${jsonPath} has a value` : `${jsonPath} is ${value}`;
  if (failsOn?.includes(value))
    return failed(isSecret ? `${seen} listed in failsOn` : because(seen, ownReason(object)));
  if (!equals?.length || equals.includes(value)) return ready(seen);
  return waiting(isSecret ? `${seen} not listed in equals` : `${seen}, not ${equals.join(' or ')}`);
}

function stalledVerdict(object: KubeObject): Readiness | undefined {
  const stalled = conditionOf(object, 'Stalled');
  return holds(stalled) && !isStale(object, stalled) ? failed(because('it has stalled', stalled)) : undefined;
}

function ownReason(object: KubeObject): { message: string } {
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
