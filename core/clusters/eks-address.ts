import { parseArn } from '../aws/arn';
import type { EksCluster } from '../contract/common';
import { Failure } from '../contract/failure';

export interface EksAddress {
  readonly name: string;
  /** Undefined for the function's own region. */
  readonly region?: string;
  /** Known only from an ARN. */
  readonly account?: string;
}

/** Reads a cluster's name or ARN. Both name and region end up in signed headers and host names, so both are checked. */
export function eksAddress({ Name, Region }: EksCluster): EksAddress {
  const arn = parseArn(Name);
  const name = arn?.service === 'eks' ? arn.resource.replace(/^cluster\//, '') : Name;
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) {
    // A kubeconfig pasted here by mistake would hold credentials.
    const shown = /^\S{0,200}$/.test(Name) ? ` "${Name}"` : '';
    throw new Failure(`Cluster${shown} is neither the name nor the ARN of an EKS cluster`, {
      remedy: 'For any other cluster, use Cluster: {KubeconfigSecret: ...}.',
    });
  }
  if (arn && Region !== undefined && Region !== arn.region) {
    throw new Failure(`Cluster.Region is ${Region}, but the cluster's ARN says ${arn.region}`, {
      remedy: 'Leave out Region.',
    });
  }
  const region = arn?.region ?? Region;
  if (region !== undefined && !/^[a-z]+(-[a-z]+)+-\d+$/.test(region)) {
    throw new Failure(`The cluster's region "${region}" is not an AWS region, such as eu-west-1`);
  }
  return { name, region, account: arn?.account };
}
