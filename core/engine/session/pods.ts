import { groupKind } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import type { Session } from './session';

interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist'; values?: string[] }[];
}

/** The pods that an object runs, newest first. A chart's hooks often match its workloads' selectors, and are left out. */
export async function podsOf(session: Session, object: KubeObject): Promise<KubeObject[]> {
  if (groupKind(object) === '/Pod') return [object];
  const pods = await selectedBy(session, object, 'v1', 'Pod');
  const isWorkload = /^(apps\/|batch\/|\/ReplicationController$)/.test(groupKind(object));
  return pods
    .filter((pod) => !isWorkload || isOwnedBy(object, pod))
    .sort(byLatest((pod) => pod.metadata.creationTimestamp));
}

function isOwnedBy({ kind, metadata }: KubeObject, pod: KubeObject): boolean {
  const { labels, ownerReferences = [] } = pod.metadata;
  // A Deployment's ReplicaSets have the label's value as the end of their name.
  const hash = labels?.['pod-template-hash'];
  const isItsReplicaSet = (name: string): boolean =>
    name.endsWith(`-${hash}`) &&
    name.slice(0, name.lastIndexOf('-')) === metadata.name.slice(0, 252 - String(hash).length);
  return ownerReferences.some(({ uid, name }) =>
    kind === 'Deployment' ? isItsReplicaSet(name) : uid === metadata.uid,
  );
}

export async function selectedBy(
  session: Session,
  object: KubeObject,
  apiVersion: string,
  kind: string,
): Promise<KubeObject[]> {
  const labelSelector = selectorOf(object);
  const { namespace } = object.metadata;
  return labelSelector ? session.objects.list({ apiVersion, kind }, { namespace, labelSelector }) : [];
}

function selectorOf(object: KubeObject): string {
  const selector = field(object, 'spec', 'selector');
  const { matchLabels = {}, matchExpressions = [] } = (
    object.kind === 'ReplicationController' ? { matchLabels: selector } : (selector ?? {})
  ) as Selector;
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'In' || operator === 'NotIn') return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(',');
}

export function byLatest(time: (object: KubeObject) => unknown): (a: KubeObject, b: KubeObject) => number {
  return (a, b) => String(time(b)).localeCompare(String(time(a)));
}
