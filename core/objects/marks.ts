import { digest } from '../basics/digest';
import { HELM_RELEASE } from './helm-release';
import { type Address, identity } from './identity';
import type { KubeObject } from './object';

// These names are stored in users' clusters: see docs/stored-format.md before changing one.
export const FIELD_MANAGER = 'cfn-kubernetes';
export const STACK_ANNOTATION = 'cfn-kubernetes/stack';
export const UID_ANNOTATION = 'cfn-kubernetes/uid';
export const RETAINED_LABEL = 'cfn-kubernetes/retained';
export const RETAINED_BY_ANNOTATION = 'cfn-kubernetes/retained-by';
/** On a volume claim that a StatefulSet of the stack has made, once that is gone. It holds the digest of the stack's id. */
export const MADE_FOR_ANNOTATION = 'cfn-kubernetes/made-for';
/** Says that the keep policy beside it is the provider's, until a move into a chart is settled. */
export const MOVING_ANNOTATION = 'cfn-kubernetes/moving';

// Helm's own marks on the members of a release.
export const MEMBER_MANAGER = 'helm';
export const KEEP_POLICY = 'helm.sh/resource-policy';
const PARENT_NAME = 'meta.helm.sh/release-name';
const PARENT_NAMESPACE = 'meta.helm.sh/release-namespace';

export function memberMarks({
  name,
  namespace = '',
}: Address): Record<'labels' | 'annotations', Record<string, string>> {
  return {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { [PARENT_NAME]: name, [PARENT_NAMESPACE]: namespace },
  };
}

/** The release that an object says it is a member of. */
export function parentOf({ metadata: { annotations = {} } }: KubeObject): Address | undefined {
  const { [PARENT_NAME]: name, [PARENT_NAMESPACE]: namespace } = annotations;
  return name === undefined ? undefined : { ...HELM_RELEASE, name, namespace };
}

export function belongsTo(parent: Address, object: KubeObject): boolean {
  const named = parentOf(object);
  return named !== undefined && identity(named) === identity(parent);
}

/** As with the stack's mark, the server's own record must bear the annotations out. */
export function isWrittenBy(parent: Address, object: KubeObject): boolean {
  return (
    belongsTo(parent, object) && !!object.metadata.managedFields?.some(({ manager }) => manager === MEMBER_MANAGER)
  );
}

export function hasKeepPolicy({ metadata }: KubeObject): boolean {
  const annotations = metadata.annotations ?? {};
  return String(annotations[KEEP_POLICY]).trim().toLowerCase() === 'keep' && !(MOVING_ANNOTATION in annotations);
}

/** Equal for stacks of one name, account and region. */
export function namesakeOf(stackId: string): string {
  return digest(stackId.replace(/\/[^/]*$/, ''));
}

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
