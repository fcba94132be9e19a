import { addressOf, displayName, groupKind, NAMESPACE } from '../../objects/identity';
import { isRetained } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import type { Item } from '../claims/claim';

// Kubernetes removes these by itself, soon after what they belong to.
export const BY_PRODUCTS = ['Event', 'Endpoints', 'Lease'];

export interface CascadeFacts {
  readonly item: Item;
  /** A claim has objects in it. */
  readonly needed: boolean;
  readonly contents: readonly KubeObject[];
}

export interface CascadeVerdict {
  readonly action: 'delete' | 'wait' | 'keep';
  readonly why: string;
}

/** Whether a Namespace or CRD may go, which deletes all that is in it. */
export function decideCascade({ item, needed, contents }: CascadeFacts): CascadeVerdict {
  if (needed) return { action: 'wait', why: "until other resources' objects have left it" };
  const occupant = contents.find((one) => isRetained(one) || (!takesContentsAlong(item) && isStandalone(one)));
  if (occupant) return { action: 'keep', why: `${displayName(addressOf(occupant))} depends on it` };
  return { action: 'delete', why: 'nothing in it is wanted' };
}

/** A Namespace in the template does, but for what is retained. That of CreateNamespace, and a CRD, go only if empty. */
export function takesContentsAlong({ address, role }: Item): boolean {
  return groupKind(address) === NAMESPACE && role !== 'implied';
}

/** Someone made it on purpose, and nothing is about to remove it. */
function isStandalone(object: KubeObject): boolean {
  const { ownerReferences, deletionTimestamp } = object.metadata;
  return !ownerReferences?.length && !deletionTimestamp && !isSystemObject(addressOf(object));
}
