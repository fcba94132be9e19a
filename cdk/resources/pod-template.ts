import type { Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import type { Container, EnvVar, PodSpec, VolumeMount } from '../api';
import { kubernetesFields } from '../core/kubernetes-shapes';
import { names, type Fields, type ShapeOf } from '../core/shapes';
import { invalid } from '../errors';
import { podSpec, type KeyReference, type PodProps } from './pod';
import type { K8sObject } from './typed';

export interface PodTemplateProps extends PodProps {
  /** @default - the construct's `labels` */
  readonly podLabels?: Readonly<Record<string, string>>;
  /** @default - none */
  readonly podAnnotations?: Readonly<Record<string, string>>;
}

const container = <Model>(...path: string[]): ShapeOf<Model> =>
  kubernetesFields<Model>('v1/Pod', 'spec', 'containers', ...path);

const KEY_REFERENCE: ShapeOf<KeyReference> = names('source', 'key', 'optional');
const VALUE_FROM: Fields = container('env', 'valueFrom');

const CONTAINER: ShapeOf<Container> = {
  ...container<Container>(),
  env: {
    ...container<EnvVar>('env'),
    valueFrom: (value) => ('source' in value || 'key' in value ? KEY_REFERENCE : VALUE_FROM),
  },
  volumeMounts: { ...container<VolumeMount>('volumeMounts'), source: true },
};

/** @internal */
export const POD_TEMPLATE_PROPS: ShapeOf<PodTemplateProps> = {
  ...kubernetesFields<PodSpec>('v1/Pod', 'spec'),
  ...names('podLabels', 'podAnnotations'),
  containers: CONTAINER,
  initContainers: CONTAINER,
};

/** @internal */
export function podTemplate(
  owner: K8sObject,
  name: string,
  labels: Mapping | undefined,
  { podLabels, podAnnotations, ...pod }: PodTemplateProps,
): Mapping | undefined {
  return unlessEmpty({
    metadata: unlessEmpty({ labels: unlessEmpty({ ...labels, ...podLabels }), annotations: podAnnotations }),
    spec: unlessEmpty(podSpec(owner, name, pod)),
  });
}

/** @internal */
export function requireContainers(owner: K8sObject, ...templatePath: string[]): void {
  if (!owner._isWhole || field<unknown[]>(owner._object, ...templatePath, 'spec', 'containers')?.length) return;
  throw invalid(owner, 'the workload has no containers', "Add containers: [{ image: '...' }].");
}

/** @internal */
export function unlessEmpty(fields: Mapping): Mapping | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
