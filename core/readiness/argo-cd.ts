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
    return waiting(because(`its health is ${health.status}`, { message: health.message ?? sickResource(object) }));
  }
  const automated = field<{ enabled?: boolean }>(object, 'spec', 'syncPolicy', 'automated');
  const isBehind = automated && automated.enabled !== false && sync && sync !== 'Synced';
  return isBehind ? waiting(`its sync status is ${sync}`) : ready(`its health is ${health.status}`);
}

function sickResource(object: KubeObject): string | undefined {
  const resources = [
    field<{ kind: string; name: string; health?: Health }[]>(object, 'status', 'resources') ?? [],
  ].flat();
  const sick = resources.find((resource) => resource?.health?.message && resource.health.status !== 'Healthy');
  return sick && `${sick.kind} ${sick.name}: ${sick.health?.message}`;
}
