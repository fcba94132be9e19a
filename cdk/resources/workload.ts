import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import type { Container, LabelSelector } from '../api';
import { invalid } from '../errors';
import { names, type Names } from './known-props';
import { podSpec, type PodProps } from './pod';
import { fieldsOf, K8sObject, TYPED_OPTIONS, type TypedOptions } from './typed';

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

/** @internal */
// prettier-ignore
export const WORKLOAD_PROPS: Names<WorkloadProps & TypedOptions<unknown>> = { ...TYPED_OPTIONS, ...names(
  'replicas', 'selector', 'podLabels', 'podAnnotations', 'minReadySeconds', 'revisionHistoryLimit',
  'activeDeadlineSeconds', 'affinity', 'automountServiceAccountToken', 'containers', 'dnsConfig', 'dnsPolicy',
  'enableServiceLinks', 'ephemeralContainers', 'hostAliases', 'hostIPC', 'hostNetwork', 'hostPID', 'hostUsers',
  'hostname', 'hostnameOverride', 'imagePullSecrets', 'initContainers', 'nodeName', 'nodeSelector', 'os', 'overhead',
  'preemptionPolicy', 'priority', 'priorityClassName', 'readinessGates', 'resourceClaims', 'resources', 'restartPolicy',
  'runtimeClassName', 'schedulerName', 'schedulingGates', 'securityContext', 'serviceAccount', 'serviceAccountName',
  'setHostnameAsFQDN', 'shareProcessNamespace', 'subdomain', 'terminationGracePeriodSeconds', 'tolerations',
  'topologySpreadConstraints', 'volumes',
) };

/** A Deployment or StatefulSet: what a Service can select. */
export abstract class K8sWorkload extends K8sObject {
  /** @internal */
  protected constructor(
    scope: Construct,
    id: string,
    kind: 'Deployment' | 'StatefulSet',
    props: WorkloadProps & TypedOptions<unknown>,
    knownProps: object,
    ownFields: Mapping,
  ) {
    super(scope, id, kind, props, knownProps);
    const { replicas, selector, podLabels, podAnnotations, minReadySeconds, revisionHistoryLimit, ...pod } =
      fieldsOf(props);
    // A patch must not bring a selector or labels to an object that has its own.
    const chosen = selector ?? (this._isWhole ? { matchLabels: { app: props.name } } : undefined);
    const labels = { ...props.labels, ...podLabels, ...chosen?.matchLabels };
    const template = unlessEmpty({
      metadata: unlessEmpty({ labels: unlessEmpty(labels), annotations: podAnnotations }),
      spec: unlessEmpty(podSpec(this, props.name, pod)),
    });
    const fields = { replicas, selector: chosen, minReadySeconds, revisionHistoryLimit, ...ownFields, template };
    this._define(fields, chosen?.matchLabels);

    if (this._isWhole && !field<unknown[]>(this._object, 'spec', 'template', 'spec', 'containers')?.length) {
      throw invalid(this, 'the workload has no containers', "Add containers: [{ image: '...' }].");
    }
    const finalLabels = field<Record<string, string>>(this._object, 'spec', 'template', 'metadata', 'labels');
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
    const list = <T>(value: readonly T[] | undefined): readonly T[] => (Token.isUnresolved(value) ? [] : (value ?? []));
    const pod = field<Record<string, Container[]>>(this._object, 'spec', 'template', 'spec');
    const sidecars = list(pod?.initContainers).filter(({ restartPolicy }) => restartPolicy === 'Always');
    return [...list(pod?.containers), ...sidecars].flatMap(({ ports }) => list(ports));
  }
}

function unlessEmpty(fields: Mapping): Mapping | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
