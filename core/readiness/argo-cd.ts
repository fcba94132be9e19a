import { isDeepStrictEqual } from 'node:util';
import { field, type KubeObject } from '../objects/object';
import { because, conditionsOf, type Readiness, ready, waiting } from './verdict';

interface Health {
  status?: string;
  message?: string;
}

/** Argo CD retries whatever goes wrong, so nothing here is final. */
export function application(object: KubeObject): Readiness {
  // An Application's conditions have no `status` field: each condition that is listed is true.
  const error = conditionsOf(object).find(({ type, status }) => type.endsWith('Error') && status === undefined);
  if (error) return waiting(because(`it reports ${error.type}`, error));

  const sync = field<string>(object, 'status', 'sync', 'status');
  const operation = field<{ phase?: string; message?: string }>(object, 'status', 'operationState');
  // The last operation stays on record after the cluster and the repository have come to agree.
  const hasFailed = sync !== 'Synced' && /^(Failed|Error)$/.test(operation?.phase ?? '');
  if (hasFailed || operation?.phase === 'Running')
    return waiting(because(`its sync is ${operation?.phase}`, operation));

  const health = field<Health>(object, 'status', 'health');
  if (!health?.status) return waiting('it has no health yet');
  if (health.status !== 'Healthy' && health.status !== 'Suspended') {
    // Since version 3, Argo CD does not store the health of each resource by default.
    const message = health.message ?? sickResource(object) ?? "the application's page in Argo CD shows which resource";
    return waiting(because(`its health is ${health.status}`, { message }));
  }
  const automated = field<{ enabled?: boolean }>(object, 'spec', 'syncPolicy', 'automated');
  const isBehind = automated && automated.enabled !== false && sync && sync !== 'Synced';
  return isBehind ? waiting(`its sync status is ${sync}`) : ready(`its health is ${health.status}`);
}

/** An Application has no observedGeneration. Its status says which sources and destination it has compared. */
export function comparedEarlierSpec(object: KubeObject): boolean {
  const compared = field(object, 'status', 'sync', 'comparedTo');
  if (!compared) return false;
  const partOf = (parent: unknown, name: string): unknown => withoutEmpty(field(parent, name));
  const differs = (...path: string[]): boolean => {
    const [wanted, seen] = [object.spec, compared].map((root) =>
      partOf(field(root, ...path.slice(0, -1)), path.at(-1)!),
    );
    return wanted !== undefined && !isDeepStrictEqual(wanted, seen);
  };
  // Argo CD fills in a destination's server from its name.
  const destination = ['server', 'name', 'namespace'].some((name) => differs('destination', name));
  return destination || differs(field(object, 'spec', 'sources', 0) ? 'sources' : 'source');
}

/** Argo CD leaves out what is empty. */
function withoutEmpty(value: unknown): unknown {
  if (typeof value !== 'object' || !value) return value || undefined;
  const parts = Object.entries(value).flatMap(([key, part]) => {
    const kept = withoutEmpty(part);
    return kept === undefined ? [] : [[key, kept]];
  });
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}

function sickResource(object: KubeObject): string | undefined {
  const resources = [
    field<{ kind: string; name: string; health?: Health }[]>(object, 'status', 'resources') ?? [],
  ].flat();
  const sick = resources.find((resource) => resource?.health?.message && resource.health.status !== 'Healthy');
  return sick && `${sick.kind} ${sick.name}: ${sick.health?.message}`;
}
