import type { Context } from 'aws-lambda';
import { handler as plainHandler } from './index';
import { useReferences } from '../core/clusters/connect';
import { CLUSTER_RESOURCE_TYPE } from '../core/contract/clouds';
import { handleResourceEvent } from './handle';

useReferences(async (reference, deadline) =>
  (await import('../core/clusters/connect-by-reference')).connectByReference(reference, deadline),
);

/** The plain handler, with GKE and DOKS added. */
export async function handler(event: Parameters<typeof plainHandler>[0], context: Context): Promise<void> {
  if (!('ResourceType' in event) || event.ResourceType !== CLUSTER_RESOURCE_TYPE) return plainHandler(event, context);
  return handleResourceEvent(event, context, (await import('./resources/cluster')).performOnCluster);
}
