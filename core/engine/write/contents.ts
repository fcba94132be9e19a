import { NotListed } from '../../kube/objects';
import { backoffMs } from '../../net/retry';
import { groupKind, NAMESPACE } from '../../objects/identity';
import { RETAINED_LABEL } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { conditionOf, holds } from '../../readiness/verdict';
import type { Item } from '../claims/item';
import { mayOccupy, takesContentsAlong } from '../rules/cascade';
import type { Session } from '../session/session';

// One of several API servers may not serve a kind yet, and a CRD may be on its way out.
const UNLISTED_FOR_MS = 5000;

/** What is in a Namespace or CRD, and may keep it. Only a list that the server really gave is proof. */
export async function contentsOf(session: Session, item: Item): Promise<KubeObject[] | 'unlistable'> {
  const list = groupKind(item.address) === NAMESPACE ? objectsInNamespace : instancesOf;
  for (let attempt = 0, since = Date.now(); ; attempt++) {
    try {
      return await list(session, item);
    } catch (error) {
      if (!(error instanceof NotListed)) throw error;
      if (Date.now() - since > UNLISTED_FOR_MS) return 'unlistable';
      await session.deadline.sleep(backoffMs(attempt + 4));
      session.discovery.forgetAll();
    }
  }
}

async function objectsInNamespace(session: Session, item: Item): Promise<KubeObject[]> {
  const kinds = await session.discovery.namespacedKinds();
  if (!kinds) throw new NotListed('A group is not served.');
  const found: KubeObject[][] = [];
  await session.client.each(kinds, async (kind) => {
    const labelSelector = mayOccupy(kind, takesContentsAlong(item)) ? undefined : `${RETAINED_LABEL}=true`;
    found.push(
      await session.objects.list(kind, {
        namespace: item.address.name,
        labelSelector,
        detail: 'metadata',
        asProof: true,
      }),
    );
  });
  return found.flat();
}

async function instancesOf(session: Session, item: Item): Promise<KubeObject[]> {
  const crd = await session.objects.read(item.address);
  // A CRD that was never established has never had an object.
  if (crd && !holds(conditionOf(crd, 'Established'))) return [];
  const version = field<{ name: string; served: boolean }[]>(crd, 'spec', 'versions')?.find(({ served }) => served);
  if (!version) throw new NotListed('No version is served.');
  const apiVersion = `${field(crd, 'spec', 'group')}/${version.name}`;
  const kind = { apiVersion, kind: field(crd, 'spec', 'names', 'kind') as string };
  return session.objects.list(kind, { detail: 'metadata', asProof: true });
}
