import { addressOf, groupKind, type Kind, NAMESPACE } from '../../objects/identity';
import { isRetained } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import type { Item } from '../claims/item';

// Kubernetes removes these by itself, soon after what they belong to.
const BY_PRODUCTS = ['/Event', 'events.k8s.io/Event', '/Endpoints', 'coordination.k8s.io/Lease'];

/** Whether only a retained object of this kind keeps its Namespace. */
export function isByProduct(kind: Kind): boolean {
  return BY_PRODUCTS.includes(groupKind(kind));
}

export interface CascadeFacts {
  readonly takesContentsAlong: boolean;
  /** A claim has objects in it. */
  readonly needed?: boolean;
  /** Absent until they have been listed. */
  readonly contents?: readonly KubeObject[] | 'unlistable';
}

/** An object that must outlive its Namespace or CRD, and so keeps it. */
export function occupantOf(contents: readonly KubeObject[], takesContentsAlong: boolean): KubeObject | undefined {
  return contents.find((one) => isRetained(one) || (!takesContentsAlong && isStandalone(one)));
}

/** A Namespace in the template takes along all but what is retained. That of CreateNamespace, and a CRD, go only if empty. */
export function takesContentsAlong({ address, wanted: { role } }: Item): boolean {
  return groupKind(address) === NAMESPACE && role !== 'implied';
}

/** Someone made the object on purpose, and nothing is about to remove it. */
function isStandalone(object: KubeObject): boolean {
  const { ownerReferences, deletionTimestamp } = object.metadata;
  return !ownerReferences?.length && !deletionTimestamp && !isSystemObject(addressOf(object)) && !isByProduct(object);
}
