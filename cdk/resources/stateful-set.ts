import type { Construct } from 'constructs';
import type { Patch, StatefulSetSpec } from '../api';
import { isWhole } from '../objects';
import { names, type Names } from './known-props';
import type { TypedOptions } from './typed';
import { K8sWorkload, WORKLOAD_PROPS, type WorkloadProps } from './workload';

export interface K8sStatefulSetProps
  extends TypedOptions<Patch<StatefulSetSpec>>, WorkloadProps, Omit<StatefulSetSpec, keyof WorkloadProps | 'template'> {
  /**
   * The headless Service that gives the pods their DNS names.
   * @default - the StatefulSet's name
   */
  readonly serviceName?: string;
}

// prettier-ignore
const PROPS: Names<K8sStatefulSetProps> = { ...WORKLOAD_PROPS, ...names(
  'ordinals', 'persistentVolumeClaimRetentionPolicy', 'podManagementPolicy', 'serviceName', 'updateStrategy',
  'volumeClaimTemplates',
) };

/** A StatefulSet. A name and an image are enough. */
export class K8sStatefulSet extends K8sWorkload {
  declare readonly kind: 'StatefulSet';

  constructor(scope: Construct, id: string, props: K8sStatefulSetProps) {
    const {
      serviceName = isWhole(props) ? props.name : undefined,
      ordinals,
      persistentVolumeClaimRetentionPolicy,
      podManagementPolicy,
      updateStrategy,
      volumeClaimTemplates,
      ...shared
    } = props;
    super(scope, id, 'StatefulSet', shared, PROPS, {
      serviceName,
      ordinals,
      persistentVolumeClaimRetentionPolicy,
      podManagementPolicy,
      updateStrategy,
      volumeClaimTemplates,
    });
  }
}
