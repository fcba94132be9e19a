import { type Address, addressOf, displayName } from '../../objects/identity';
import type { KubeObject, Metadata } from '../../objects/object';
import type { Session } from '../session/session';

/** The references of an object to owners that are not there. The garbage collector would delete it at once. */
export async function staleOwnersOf(
  session: Session,
  object: KubeObject,
): Promise<NonNullable<Metadata['ownerReferences']>> {
  const { ownerReferences, namespace } = object.metadata;
  if (!Array.isArray(ownerReferences)) return [];
  const stale = [];
  for (const reference of ownerReferences) {
    const { apiVersion, kind, name, uid } = Object(reference) as Record<string, unknown>;
    // The server says what is wrong with a malformed one.
    if (![apiVersion, kind, name, uid].every((part) => typeof part === 'string')) continue;
    const owner = await session.objects.read({ apiVersion, kind, name, namespace } as Address, 'metadata');
    if (owner?.metadata.uid !== uid) stale.push(reference);
  }
  return stale;
}

/** An object that was exported from a cluster names its owners by the UIDs that they had there. */
export async function withoutStaleOwners(session: Session, object: KubeObject): Promise<KubeObject> {
  const stale = await staleOwnersOf(session, object);
  if (stale.length === 0) return object;
  const names = stale.map(({ kind, name }) => `${kind} ${name}`).join(', ');
  session.notify(
    `${displayName(addressOf(object))}: left out its owner ${names}, as no such object has that uid here.`,
  );
  const ownerReferences = object.metadata.ownerReferences?.filter((reference) => !stale.includes(reference));
  return { ...object, metadata: { ...object.metadata, ownerReferences } };
}
