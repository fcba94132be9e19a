import type { Context } from 'aws-lambda';
import type { ResourceEvent } from './event';
import { handleResourceEvent } from './handle';

export async function handler(event: ResourceEvent | { Reconcile: unknown }, context: Context): Promise<void> {
  if ('Reconcile' in event) return (await import('./reconcile')).handleScheduledEvent(event, context);
  return handleResourceEvent(event, context);
}
