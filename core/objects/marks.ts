import { digest } from './digest';
import type { KubeObject } from './object';

// These names are stored in users' clusters: see docs/stored-format.md before changing one.
export const FIELD_MANAGER = 'cfn-kubernetes';
export const STACK_ANNOTATION = 'cfn-kubernetes/stack';
export const UID_ANNOTATION = 'cfn-kubernetes/uid';
export const RETAINED_LABEL = 'cfn-kubernetes/retained';

export function withMark(object: KubeObject, stackId: string): KubeObject {
  // A manifest saved from a cluster may carry the marks of the object that it was copied from.
  const { [UID_ANNOTATION]: _uid, ...annotations } = object.metadata.annotations ?? {};
  return { ...object, metadata: { ...object.metadata, annotations: { ...annotations, [STACK_ANNOTATION]: stackId } } };
}

/** The annotation alone can be copied. The server's own record must also show that we applied the object. */
export function isMarked(object: KubeObject, stackId: string): boolean {
  const { metadata } = object;
  if (metadata.stackDigest) return metadata.stackDigest === digest(stackId);
  return (
    metadata.annotations?.[STACK_ANNOTATION] === stackId &&
    (metadata.managedFields ?? []).some(({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply')
  );
}

/** A stamp is the object's own UID, which no copy shares. */
export function isStamped({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[UID_ANNOTATION] === metadata.uid;
}

export function isRetained({ metadata }: KubeObject): boolean {
  return metadata.labels?.[RETAINED_LABEL] === 'true';
}
