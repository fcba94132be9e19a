import { digest } from '../../basics/digest';
import { hasApplied, owns } from '../../fields/managed-fields';
import { isWorkload } from '../../objects/disposable';
import { HELM_HOOK } from '../../objects/hooks';
import { addressOf, groupKind, isBuiltIn, type Kind, NAMESPACE, VOLUME_CLAIM } from '../../objects/identity';
import {
  FIELD_MANAGER,
  hasKeepPolicy,
  isRetained,
  isWrittenBy,
  MADE_FOR_ANNOTATION,
  parentOf,
} from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import type { Item } from '../claims/item';

// Kubernetes removes these by itself, soon after what they belong to.
const BY_PRODUCTS = ['/Event', 'events.k8s.io/Event', '/Endpoints', 'coordination.k8s.io/Lease'];

/** A Namespace in the template takes its contents along. That of CreateNamespace, and a CRD, go only if empty. */
export function takesContentsAlong({ address, wanted: { role } }: Item): boolean {
  return groupKind(address) === NAMESPACE && role !== 'implied';
}

/** Whether an object of this kind can keep its Namespace or CRD without being retained. Snapshots are custom resources. */
export function mayOccupy(kind: Kind, takesAlong: boolean): boolean {
  if (!takesAlong) return !BY_PRODUCTS.includes(groupKind(kind));
  return !isBuiltIn(kind.apiVersion) || isWorkload(kind) || [VOLUME_CLAIM, '/Secret'].includes(groupKind(kind));
}

/** Whether an object keeps its Namespace or CRD, unless it turns out to be the stack's or to have lost its owner. */
export function occupies(object: KubeObject, takesAlong: boolean, stackId: string): boolean {
  const { deletionTimestamp, labels = {}, annotations = {} } = object.metadata;
  if (deletionTimestamp || isSystemObject(addressOf(object)) || !mayOccupy(object, takesAlong)) return false;
  if (!takesAlong) return true;
  if (groupKind(object) === VOLUME_CLAIM) return annotations[MADE_FOR_ANNOTATION] !== digest(stackId);
  // Of all Secrets, only Helm's record stands for more than itself.
  if (groupKind(object) === '/Secret') return labels.owner === 'helm' && labels.status !== 'uninstalled';
  // Helm leaves its hooks behind. If their release is someone else's, its record keeps the namespace.
  return !(HELM_HOOK in annotations);
}

/** Whether the garbage collector must leave an object alone when its owner goes. */
export function outlastsOwner(object: KubeObject): boolean {
  const { ownerReferences = [] } = object.metadata;
  const release = parentOf(object);
  // What a stack or a release has written goes by its own record, if at all.
  const isWritten = hasApplied(object, FIELD_MANAGER) || (!!release && isWrittenBy(release, object));
  // A StatefulSet becomes the owner of any claim of the right name, whoever made it.
  const isAnnexed =
    groupKind(object) === VOLUME_CLAIM &&
    ownerReferences.some(({ kind }) => kind === 'StatefulSet') &&
    !isMadeByKubernetes(object);
  return isRetained(object) || hasKeepPolicy(object) || isWritten || isAnnexed;
}

/** Whether one of Kubernetes' controllers has created this volume claim. */
export function isMadeByKubernetes({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.some(
    (entry) => entry.manager === 'kube-controller-manager' && owns(entry, ['f:spec', 'f:accessModes']),
  );
}
