import { job, service, volumeClaim, withMetadata, workload } from '../entries';
import { sample, widget, widgetCrd } from '../samples';
import type { Scope } from './watch';

/** Where one history's objects are. */
export interface Place {
  Namespace: string;
  /** The group of a CRD that someone else has installed. */
  operatorGroup: string;
  /** The template may have a second Namespace and a CRD. */
  hasAnnex?: boolean;
}

/** A ConfigMap and a volume claim that exist before the stack does. */
export const FOREIGN = ['foreign', 'legacy'];
export const RETAINED = 'retained';
/** A StatefulSet that owns a volume claim with Helm's keep policy. */
export const VAULT = 'vault';
export const KEPT = 'data-vault-0';
/** Immutable, so every edit recreates it. */
export const FROZEN = 'frozen';
/** A Secret into which the application writes. */
export const TOKEN = 'token';
/** A StatefulSet whose volumes go with its replicas. Their number changes with its version. */
export const DATABASE = 'db';
/** A Deployment, and a StatefulSet like the database. */
export const AUTOSCALED = ['web', 'queue'];
/** A custom resource that is waited for. */
export const WIDGET = 'custom';
/** A Namespace and a CRD, in which others may have objects. */
export const ANNEX = 'annex';
export const WIDGETS = 'widgets';
/** The stack's own namespace, which CreateNamespace asks for too. */
export const SPACE = 'space';
/** Each is an object that names the Helm release that has it. */
export const CHARTED = ['charted-a', 'charted-b', 'charted-c'];
export const ORDINARY = [
  ...['a', 'b', 'c', 'secret', 'volume', 'volume-b', 'job', 'service', 'custom'],
  ...[FROZEN, TOKEN, DATABASE, ...AUTOSCALED],
];

/** Objects that go wherever another one goes. */
export const COMPANIONS = { web: 'web-scaler', queue: 'queue-scaler', [VAULT]: KEPT };

/** Whether a chart can render it. */
export const mayBeMember = (name: string) => ![FROZEN, RETAINED, SPACE, ...FOREIGN, ...CHARTED].includes(name);
export const isClusterWide = (name: string) => [SPACE, ANNEX, WIDGETS].includes(name);
export const releaseOf = (name: string) => `${name}-release`;

/** Each version has a field of its own, so one that outlives its version shows. */
export const labelsOf = (version: number) => ({ version: `v${version}`, [`only-in-${version}`]: 'yes' });

/** It is paused, so it costs no pods. */
export const deployment = (name: string, spec = {}) => workload('Deployment', name, 'app', { paused: true, ...spec });

const statefulSet = (name: string, replicas: number) =>
  workload('StatefulSet', name, 'stand-in/unschedulable', {
    replicas,
    podManagementPolicy: 'Parallel',
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: volumeClaim('data').spec }],
  });

const autoscaler = (kind: string, name: string) =>
  sample('autoscaling/v2', 'HorizontalPodAutoscaler', COMPANIONS[name], {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind, name }, minReplicas: 1, maxReplicas: 9 },
  });

const MAKERS: Record<string, (version: number, place: Place) => object> = {
  [SPACE]: (_, { Namespace }) => sample('v1', 'Namespace', Namespace),
  [ANNEX]: (_, { Namespace }) => sample('v1', 'Namespace', `${Namespace}-annex`),
  [WIDGETS]: (_, { Namespace }) => widgetCrd(`${Namespace}.example.com`),
  [TOKEN]: () => sample('v1', 'Secret', TOKEN, { stringData: { user: 'app' } }),
  [DATABASE]: (version) => statefulSet(DATABASE, 1 + (version % 3)),
  [VAULT]: () => statefulSet(VAULT, 1),
  [KEPT]: () => withMetadata(volumeClaim(KEPT), { annotations: { 'helm.sh/resource-policy': 'keep' } }),
  // Every other version leaves the field to the autoscaler.
  web: (version) => deployment('web', version % 2 ? { replicas: 1 } : {}),
  'web-scaler': () => autoscaler('Deployment', 'web'),
  queue: () => statefulSet('queue', 1),
  'queue-scaler': () => autoscaler('StatefulSet', 'queue'),
  job: () => job('job', 'app', { suspend: true }),
  service: () => service('service'),
  custom: (version, { operatorGroup }) => widget(operatorGroup, 'custom', labelsOf(version)),
  secret: () => sample('v1', 'Secret', 'secret', { stringData: { password: '{{secret:Password}}' } }),
  legacy: () => volumeClaim('legacy'),
  volume: () => volumeClaim('volume'),
  'volume-b': () => volumeClaim('volume-b'),
};

/** The object as a template has it. A name without a maker is a ConfigMap's. */
export function objectOf(name: string, version: number, place: Place) {
  const settings = sample('v1', 'ConfigMap', name, { data: labelsOf(version), immutable: name === FROZEN });
  return withMetadata(MAKERS[name]?.(version, place) ?? settings, { labels: labelsOf(version) });
}

/** The object with its namespace. */
export function placed(name: string, version: number, place: Place) {
  return withMetadata(objectOf(name, version, place), isClusterWide(name) ? {} : { namespace: place.Namespace });
}

/** Everywhere that a history or its neighbours put objects. */
export function scopesOf(place: Place): Scope[] {
  const { Namespace } = place;
  const kindOf = (name: string) => {
    const { apiVersion, kind, metadata } = objectOf(name, 0, place);
    return { apiVersion, kind, ...(isClusterWide(name) && { name: metadata.name }) };
  };
  const inBoth = ['volume', 'web', 'custom'].map(kindOf);
  const inOwn = ['a', 'secret', 'job', 'service', DATABASE, 'web-scaler'].map(kindOf);
  const own = [kindOf(SPACE), ...[...inBoth, ...inOwn].map((kind) => ({ ...kind, namespace: Namespace }))];
  if (!place.hasAnnex) return own;
  return [
    ...own,
    ...[ANNEX, WIDGETS].map(kindOf),
    ...inBoth.map((kind) => ({ ...kind, namespace: `${Namespace}-annex` })),
    { apiVersion: `${Namespace}.example.com/v1`, kind: 'Widget', namespace: Namespace },
  ];
}
