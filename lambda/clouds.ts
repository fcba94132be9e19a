import type { Context } from 'aws-lambda';
import { handleResourceEvent } from './handle';
import { useReferences } from '../core/clusters/connect';
import { CLUSTER_RESOURCE_TYPE } from '../core/contract/clouds';
import { handler as plainHandler } from './index';

useReferences(async (reference, deadline) =>
  (await import('../core/clusters/managed/connect')).connectByReference(reference, deadline),
);

/** The plain handler, with GKE and DOKS added. */
export async function handler(event: Parameters<typeof plainHandler>[0], context: Context): Promise<void> {
  if (!('ResourceType' in event) || event.ResourceType !== CLUSTER_RESOURCE_TYPE) return plainHandler(event, context);
  return handleResourceEvent(event, context, (await import('./resources/cluster')).performOnCluster);
}
