import { field, type KubeObject } from '../objects/object';
import { byCondition, currentConditions, describe, matches } from './conditions';
import { type Readiness, ready, waiting } from './verdict';

const TROUBLE = ['Accepted=False', 'ResolvedRefs=False', 'Programmed=False', 'Conflicted', 'PartiallyInvalid'];

function listAt(object: KubeObject, ...path: string[]): unknown[] {
  const list = field(object, ...path);
  return Array.isArray(list) ? list : [];
}

function troubleOf(object: KubeObject, report: unknown): string | undefined {
  const bad = currentConditions(object, report).find((condition) => TROUBLE.some((one) => matches(condition, one)));
  return bad && describe(bad);
}

/** A Gateway is Programmed as soon as one of its listeners is. */
export function listeners(object: KubeObject): Readiness | undefined {
  for (const listener of listAt(object, 'status', 'listeners')) {
    const trouble = troubleOf(object, listener);
    if (trouble) return waiting(`for listener ${field(listener, 'name')}, ${trouble}`);
  }
  return undefined;
}

/** A route has conditions for each of its parents, and a policy for each of its ancestors. */
export function attachments(object: KubeObject): Readiness {
  const wanted = listAt(object, 'spec', 'parentRefs').map((parent) => field(parent, 'name'));
  const reports = [...listAt(object, 'status', 'parents'), ...listAt(object, 'status', 'ancestors')]
    .map((report) => ({ report, name: field(report, 'parentRef', 'name') ?? field(report, 'ancestorRef', 'name') }))
    // A former parent's entry stays if its controller is gone.
    .filter(({ name }) => wanted.length === 0 || wanted.includes(name));
  for (const { report, name } of reports) {
    const accepted = byCondition(object, 'Accepted', report);
    const trouble = accepted.state === 'ready' ? troubleOf(object, report) : accepted.message;
    if (trouble) return waiting(`for ${name}, ${trouble}`);
  }
  const silent = wanted.filter((parent) => !reports.some(({ name }) => name === parent));
  return silent.length > 0 ? waiting(`its parent ${silent[0]} has not accepted it`) : ready('nothing refuses it');
}
