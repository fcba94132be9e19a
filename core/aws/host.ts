import { partition } from '@aws-sdk/core/client';

/** The standard host of a service in any partition, such as `sts.cn-north-1.amazonaws.com.cn`. */
export function regionalHost(service: string, region: string): string {
  return `${service}.${region}.${partition(region).dnsSuffix}`;
}
