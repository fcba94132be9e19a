import type { Construct } from 'constructs';
import type { DeploymentSpec, Patch } from '../api';
import { names, type Names } from './known-props';
import type { TypedOptions } from './typed';
import { K8sWorkload, WORKLOAD_PROPS, type WorkloadProps } from './workload';

export interface K8sDeploymentProps
  extends TypedOptions<Patch<DeploymentSpec>>, WorkloadProps, Omit<DeploymentSpec, keyof WorkloadProps | 'template'> {}

const PROPS: Names<K8sDeploymentProps> = {
  ...WORKLOAD_PROPS,
  ...names('paused', 'progressDeadlineSeconds', 'strategy'),
};

/** A Deployment. A name and an image are enough. */
export class K8sDeployment extends K8sWorkload {
  declare readonly kind: 'Deployment';

  constructor(scope: Construct, id: string, props: K8sDeploymentProps) {
    const { strategy, paused, progressDeadlineSeconds, ...shared } = props;
    super(scope, id, 'Deployment', shared, PROPS, { strategy, paused, progressDeadlineSeconds });
  }
}
