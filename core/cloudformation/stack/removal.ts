import { inOrder } from './order';
import type { Resources } from './resources';
import type { ResourceState } from './state';

export interface Removal {
  readonly resource: ResourceState;
  readonly retain: boolean;
}

/** A resource that has left the template, or whose stack is being deleted. */
export function removed(resource: ResourceState): Removal {
  return { resource, retain: resource.deletionPolicy?.startsWith('Retain') ?? false };
}

/** A resource whose creation is being rolled back. */
export function undone(resource: ResourceState): Removal {
  return { resource, retain: resource.deletionPolicy === 'Retain' };
}

export function superseded(resource: ResourceState): Removal {
  return { resource, retain: resource.updateReplacePolicy === 'Retain' };
}

/**
 * Deletes dependents first. A failure blocks what that resource needs, except in an update's cleanup,
 * which abandons the resource and goes on.
 */
export function removeResources(
  resources: Resources,
  removals: readonly Removal[],
  onFailure: 'block' | 'abandon',
): Promise<boolean> {
  return inOrder(
    removals,
    ({ resource }, other) => other.resource.dependsOn.includes(resource.logicalId),
    async ({ resource, retain }) => {
      if (retain) resources.retain(resource);
      else if (await resources.delete(resource)) return true;
      else if (onFailure === 'block') return false;
      else resources.forget(resource);
      return true;
    },
  );
}
