import { PromiseCache } from '../../net/promise-cache';
import type { KubeObject, Metadata } from '../../objects/object';
import type { Session } from '../session/session';

/** Follows objects' owner references upwards, and reads each owner once. */
export class OwnerChains {
  private readonly owners = new PromiseCache<KubeObject | undefined>();

  constructor(private readonly session: Session) {}

  /** Spares the reads of owners that are at hand. */
  learn(objects: Iterable<KubeObject>): void {
    for (const object of objects) this.owners.set(object.metadata.uid as string, Promise.resolve(object));
  }

  /** The object's living owners, their owners, and so on. */
  async ancestorsOf(object: KubeObject): Promise<KubeObject[]> {
    const found = new Map([[object.metadata.uid, object]]);
    // A map's iterator also visits what is added on the way.
    for (const dependent of found.values()) {
      for (const owner of await this.ownersOf(dependent)) {
        if (!found.has(owner.metadata.uid)) found.set(owner.metadata.uid, owner);
      }
    }
    return [...found.values()].slice(1);
  }

  /** The objects without an owner that keep this one alive, or itself. None if the garbage collector is about to take it. */
  async rootsOf(object: KubeObject): Promise<KubeObject[]> {
    return [object, ...(await this.ancestorsOf(object))].filter((one) => referencesOf(one).length === 0);
  }

  private async ownersOf(dependent: KubeObject): Promise<KubeObject[]> {
    const { namespace } = dependent.metadata;
    const owners = await Promise.all(
      referencesOf(dependent).map(({ apiVersion, kind, name, uid }) =>
        this.owners.obtain(uid, async () => {
          const address = { apiVersion, kind, name, namespace };
          const owner = await this.session.unlessDenied((objects) =>
            objects.read(address, 'metadata').then((one) => [one]),
          );
          // An owner that may not be read is taken to live, and to be nobody's dependent.
          const [live] = owner ?? [{ apiVersion, kind, metadata: { name, namespace, uid } }];
          return live?.metadata.uid === uid ? live : undefined;
        }),
      ),
    );
    return owners.filter((owner): owner is KubeObject => !!owner && !owner.metadata.deletionTimestamp);
  }
}

/** A Namespace as an owner says nothing of whose an object is. It is what `anchor` adds. */
export function referencesOf({ metadata }: KubeObject): NonNullable<Metadata['ownerReferences']> {
  return (metadata.ownerReferences ?? []).filter(({ kind }) => kind !== 'Namespace');
}
