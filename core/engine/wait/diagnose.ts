import { field, type KubeObject } from '../../objects/object';
import { podTrouble } from '../../objects/readiness';
import type { Session } from '../session';

interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist'; values?: string[] }[];
}

/** Why an object is not ready, from its pods and warning events. The rollback will destroy both. */
export async function diagnose(session: Session, object: KubeObject): Promise<string> {
  const { namespace } = object.metadata;
  const labelSelector = selectorOf(object);
  const related = async (apiVersion: string, kind: string): Promise<KubeObject[]> =>
    labelSelector ? session.objects.list({ apiVersion, kind }, { namespace, labelSelector }) : [];
  const [pods, replicaSets, events] = await Promise.all([
    object.kind === 'Pod' ? [object] : related('v1', 'Pod'),
    object.kind === 'Deployment' ? related('apps/v1', 'ReplicaSet') : [],
    session.objects.list({ apiVersion: 'v1', kind: 'Event' }, { namespace, fieldSelector: 'type=Warning' }),
  ]);

  const uids = new Set([object, ...pods, ...replicaSets].map(({ metadata }) => metadata.uid));
  const volumes = pods.flatMap((pod) => field<unknown[]>(pod, 'spec', 'volumes') ?? []);
  const claims = new Set(volumes.map((volume) => field(volume, 'persistentVolumeClaim', 'claimName')));
  const concernsUs = (event: KubeObject): boolean => {
    const { uid, kind, name } = event.involvedObject as Record<string, string>;
    return uids.has(uid) || (kind === 'PersistentVolumeClaim' && claims.has(name));
  };
  const latestFirst = events.filter(concernsUs).sort(byLatest((event) => event.lastTimestamp ?? event.eventTime));
  const oneOfEachReason = new Map(latestFirst.reverse().map(({ reason, message }) => [reason, message]));
  const warnings = [...oneOfEachReason].slice(-3).map(([reason, message]) => `${reason}: ${message}`);

  const trouble = pods
    .sort(byLatest((pod) => pod.metadata.creationTimestamp))
    .map(podTrouble)
    .find(Boolean);
  const sentences = [trouble?.cause, trouble?.remedy, warnings.length > 0 && `Warnings: ${warnings.join('; ')}`];
  return sentences
    .filter((sentence) => typeof sentence === 'string')
    .map((sentence) => sentence.replace(/\.?$/, '.'))
    .join(' ');
}

function byLatest(time: (object: KubeObject) => unknown): (a: KubeObject, b: KubeObject) => number {
  return (a, b) => String(time(b)).localeCompare(String(time(a)));
}

export function selectorOf(object: KubeObject): string {
  const { matchLabels = {}, matchExpressions = [] } = field<Selector>(object, 'spec', 'selector') ?? {};
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'In' || operator === 'NotIn') return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(',');
}
