import type { Construct } from 'constructs';
import type { DeploymentSpec, Patch } from '../api';
import { kubernetesFields } from '../core/kubernetes-shapes';
import type { TypedOptions } from './typed';
import { K8sWorkload, type WorkloadProps } from './workload';

export interface K8sDeploymentProps
  extends TypedOptions<Patch<DeploymentSpec>>, WorkloadProps, Omit<DeploymentSpec, keyof WorkloadProps | 'template'> {}

const SPEC = kubernetesFields<DeploymentSpec>('apps/v1/Deployment', 'spec');

/** A Deployment. A name and an image are enough. */
export class K8sDeployment extends K8sWorkload {
  declare readonly kind: 'Deployment';

  constructor(scope: Construct, id: string, props: K8sDeploymentProps) {
    super(scope, id, 'Deployment', props, SPEC);
  }
}
