import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { field } from '../../core/objects/object';
import type { Container, LabelSelector } from '../api';
import { invalid } from '../errors';
import { recognizeAcrossCopies } from '../core/copies';
import { divide, without, type Fields } from '../core/shapes';
import type { PodProps } from './pod';
import { POD_TEMPLATE_PROPS, podTemplate, requireContainers } from './pod-template';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

/** The pod's own fields, such as `containers` and `nodeSelector`, are props of the workload. */
export interface WorkloadProps extends PodProps {
  /** @default - left out, so that an autoscaler can own it. A new workload then has one pod */
  readonly replicas?: number;
  /**
   * Its `matchLabels` are put on the pods.
   * @default { matchLabels: { app: name } }
   */
  readonly selector?: LabelSelector;
  /** @default - the selector's labels and the workload's */
  readonly podLabels?: Readonly<Record<string, string>>;
  /** @default - none */
  readonly podAnnotations?: Readonly<Record<string, string>>;
  /** @default 0 */
  readonly minReadySeconds?: number;
  /** @default 10 */
  readonly revisionHistoryLimit?: number;
}

/** A Deployment or StatefulSet: what a Service can select. */
export abstract class K8sWorkload extends K8sObject {
  static {
    recognizeAcrossCopies(this, 'K8sWorkload');
  }

  /** @internal */
  protected constructor(
    scope: Construct,
    id: string,
    kind: 'Deployment' | 'StatefulSet',
    props: WorkloadProps & TypedOptions<unknown>,
    spec: Fields,
  ) {
    const ownFields = without(spec, 'template');
    super(scope, id, kind, props, { ...POD_TEMPLATE_PROPS, ...ownFields });
    const [own, pod] = divide(fieldsOf(props), ownFields);
    // A patch must not bring a selector or labels to an object that has its own.
    const selector = props.selector ?? (this._isWhole ? { matchLabels: { app: props.name } } : undefined);
    const template = podTemplate(this, props.name, { ...props.labels, ...selector?.matchLabels }, pod);
    this._define({ ...own, selector, template }, selector?.matchLabels);
    requireContainers(this, 'spec', 'template');

    const finalLabels = field<Record<string, string>>(this._object, 'spec', 'template', 'metadata', 'labels');
    for (const [key, value] of Object.entries(this.matchLabels)) {
      if (props.podLabels?.[key] === undefined || finalLabels?.[key] === value) continue;
      throw invalid(
        this,
        `podLabels has ${key}: ${props.podLabels[key]}, but the selector needs ${key}: ${value}`,
        'Remove that label, or for a workload that is not deployed yet, set selector. A selector cannot change.',
      );
    }
    for (const label of Object.entries(finalLabels ?? {})) this._dependencies.define(['Pod', this.namespace, ...label]);
  }

  /** The labels that select this workload's pods, after `spec` and `customConfig`. */
  get matchLabels(): Readonly<Record<string, string>> {
    return { ...field<Record<string, string>>(this._object, 'spec', 'selector', 'matchLabels') };
  }

  /**
   * The ports that the containers declare, sidecars included.
   * @internal
   */
  get _ports(): NonNullable<Container['ports']> {
    const list = <T>(value: readonly T[] | undefined): readonly T[] =>
      Token.isUnresolved(value) ? [] : (value ?? []).filter((item) => !Token.isUnresolved(item));
    const pod = field<Record<string, Container[]>>(this._object, 'spec', 'template', 'spec');
    const sidecars = list(pod?.initContainers).filter(({ restartPolicy }) => restartPolicy === 'Always');
    return [...list(pod?.containers), ...sidecars].flatMap(({ ports }) => list(ports));
  }
}
