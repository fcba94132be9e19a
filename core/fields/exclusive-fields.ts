import { isMapping, type Mapping } from '../contract/schema';
import { CRD, groupKind, isBuiltIn } from '../objects/identity';
import { field, type KubeObject } from '../objects/object';
import type { FieldPath } from './managed-fields';

/** Fields that exclude each other: the end of their parent's path, and their names. */
const ALTERNATIVES: readonly (readonly [parent: RegExp, names: RegExp])[] = [
  [/(Probe|f:lifecycle f:\w+)$/, /^(exec|httpGet|tcpSocket|grpc|sleep)$/],
  [/f:env k:\S+$/, /^value(From)?$/],
  [/f:valueFrom$/, /./],
  [/f:volumes k:\S+$/, /^(?!name$)/],
  [/^f:spec$/, /^(minAvailable|maxUnavailable)$/],
];

/**
 * The fields of a live object that cannot stand beside the wanted ones. An apply removes only what its manager owns,
 * so it trips over those that the server defaulted or that another tool wrote.
 */
export function excludedFields(wanted: KubeObject, live: KubeObject): FieldPath[] {
  if (groupKind(wanted) === CRD) return droppedConversion(wanted, live);
  return isBuiltIn(wanted.apiVersion) ? excludedBelow(wanted.spec, live.spec, ['f:spec']) : [];
}

/** An injector's `caBundle` keeps a CRD's conversion webhook in place after the template has dropped it. */
function droppedConversion(wanted: KubeObject, live: KubeObject): FieldPath[] {
  const conversion = field(wanted, 'spec', 'conversion');
  if (!field(live, 'spec', 'conversion', 'webhook') || field(conversion, 'strategy') === 'Webhook') return [];
  return [['f:spec', 'f:conversion', ...(conversion ? ['f:webhook'] : [])]];
}

function excludedBelow(wanted: unknown, live: unknown, path: FieldPath): FieldPath[] {
  if (Array.isArray(wanted) && Array.isArray(live)) {
    const liveByName = new Map(live.map((item) => [field(item, 'name'), item]));
    return wanted.flatMap((item) => {
      const name = field(item, 'name');
      return name ? excludedBelow(item, liveByName.get(name), [...path, `k:${JSON.stringify({ name })}`]) : [];
    });
  }
  if (!isMapping(wanted) || !isMapping(live)) return [];
  const isExcluded = excludedBy(wanted, path.join(' '));
  return Object.keys(live).flatMap((name) => {
    const child = [...path, `f:${name}`];
    if (name in wanted) return excludedBelow(wanted[name], live[name], child);
    return isExcluded(name) ? [child] : [];
  });
}

function excludedBy(wanted: Mapping, where: string): (name: string) => boolean {
  if (/^f:spec f:(strategy|updateStrategy)$/.test(where)) {
    return (name) =>
      name === 'type' ? 'rollingUpdate' in wanted : (wanted.type ?? 'RollingUpdate') !== 'RollingUpdate';
  }
  const names = ALTERNATIVES.find(([parent]) => parent.test(where))?.[1];
  const isAlternative = (name: string): boolean => names?.test(name) ?? false;
  return Object.keys(wanted).some(isAlternative) ? isAlternative : () => false;
}
