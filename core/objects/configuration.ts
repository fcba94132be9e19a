import { createHmac } from 'node:crypto';
import { digest } from '../basics/digest';
import { isMapping } from '../contract/schema';
import { type Address, groupKind } from './identity';
import { field, type KubeObject } from './object';
import { allContainers, mappingsAt, podSpecOf } from './pod-spec';

// Stored in users' clusters. Another name, or another sum of the same data, would restart every pod.
const CHECKSUM_ANNOTATION = 'cfn-kubernetes/configuration';

/** The kinds that replace their pods when their template changes. */
const ROLLING = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'];

/** The ConfigMaps and Secrets that a workload's containers read, in any way. None for a kind that does not roll. */
export function configurationOf(workload: KubeObject, namespace: string | undefined): Address[] {
  const pod = ROLLING.includes(groupKind(workload)) ? podSpecOf(workload) : undefined;
  const volumes = mappingsAt(pod, 'volumes');
  const containers = allContainers(pod);
  const sources = [
    ...volumes,
    ...volumes.flatMap((volume) => mappingsAt(volume, 'projected', 'sources')),
    ...containers.flatMap((container) => mappingsAt(container, 'envFrom')),
    ...containers.flatMap((container) => mappingsAt(container, 'env')).map(({ valueFrom }) => valueFrom),
  ].filter(isMapping);
  const named = (kind: string, keys: readonly string[]): Address[] => {
    const references = sources.flatMap((source) => keys.map((key) => source[key]));
    const names = references.map((reference) => field(reference, 'secretName') ?? field(reference, 'name'));
    const distinct = [...new Set(names.filter((name) => typeof name === 'string'))].sort();
    return distinct.map((name) => ({ apiVersion: 'v1', kind, name, namespace }));
  };
  return [
    ...named('ConfigMap', ['configMap', 'configMapRef', 'configMapKeyRef']),
    ...named('Secret', ['secret', 'secretRef', 'secretKeyRef']),
  ];
}

export interface Configuration {
  /** A normalized ConfigMap or Secret. */
  readonly object: KubeObject;
  readonly uid: string;
}

/**
 * Puts a sum of the data into the pod template. Each object's UID is the key of its part: that is random, and shown
 * only to those who may read the data too. So no one else can try guesses against the sum.
 */
export function withChecksum(workload: KubeObject, configuration: readonly Configuration[]): KubeObject {
  const sums = configuration.map(({ object, uid }) =>
    createHmac('sha256', uid)
      .update(digest([object.data ?? {}, object.binaryData ?? {}], 64))
      .digest('hex'),
  );
  const spec = field<object>(workload, 'spec');
  const template = field<object>(spec, 'template');
  const metadata = field<object>(template, 'metadata');
  const annotations = { ...field<object>(metadata, 'annotations'), [CHECKSUM_ANNOTATION]: digest(sums.sort()) };
  return { ...workload, spec: { ...spec, template: { ...template, metadata: { ...metadata, annotations } } } };
}
