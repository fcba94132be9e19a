import type { Construct } from 'constructs';
import type { Patch, StatefulSetSpec } from '../api';
import { kubernetesFields } from '../core/kubernetes-shapes';
import { appliesWholeObject } from '../objects';
import type { TypedOptions } from './typed';
import { K8sWorkload, type WorkloadProps } from './workload';

export interface K8sStatefulSetProps
  extends TypedOptions<Patch<StatefulSetSpec>>, WorkloadProps, Omit<StatefulSetSpec, keyof WorkloadProps | 'template'> {
  /**
   * The headless Service that gives the pods their DNS names.
   * @default - the StatefulSet's name
   */
  readonly serviceName?: string;
}

const SPEC = kubernetesFields<StatefulSetSpec>('apps/v1/StatefulSet', 'spec');

/** A StatefulSet. A name and an image are enough. */
export class K8sStatefulSet extends K8sWorkload {
  declare readonly kind: 'StatefulSet';

  constructor(scope: Construct, id: string, props: K8sStatefulSetProps) {
    const { serviceName = appliesWholeObject(props) ? props.name : undefined } = props;
    const named: K8sStatefulSetProps = { ...props, serviceName };
    super(scope, id, 'StatefulSet', named, SPEC);
  }
}
