import type { Session } from '../../engine/session/session';
import { addressOf } from '../../objects/identity';
import { memberMarks } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isAddressable } from '../../objects/parse';
import { documentsOf, parseRendered } from './manifest';
import { storedIn } from './release';

/** The objects of a release's latest revision, as Helm sends them. Those of a kind that is gone are left out. */
export async function membersOf(session: Session, live: KubeObject): Promise<KubeObject[]> {
  return withHelmMarks(
    await renderedObjects(session, storedIn(live).record.manifest, live.metadata.namespace ?? ''),
    live,
  );
}

export function withHelmMarks(members: readonly KubeObject[], release: KubeObject): KubeObject[] {
  const marks = memberMarks(addressOf(release));
  return members.map(({ metadata, ...object }) => {
    const labels = { ...metadata.labels, ...marks.labels };
    const annotations = { ...metadata.annotations, ...marks.annotations };
    return { ...object, metadata: { ...metadata, labels, annotations } } as KubeObject;
  });
}

/** The objects in Helm's output that can exist in the cluster, each in the namespace that Helm would put it in. */
export async function renderedObjects(session: Session, manifest = '', namespace: string): Promise<KubeObject[]> {
  const parsed = documentsOf(manifest).flatMap(parseRendered).filter(isAddressable);
  const objects: KubeObject[] = [];
  const kinds = await Promise.all(
    parsed.map((object) => (object.apiVersion ? session.discovery.find(object) : undefined)),
  );
  for (const [n, object] of parsed.entries()) {
    const own = kinds[n]?.namespaced ? object.metadata.namespace || namespace : undefined;
    if (kinds[n]) objects.push({ ...object, metadata: { ...object.metadata, namespace: own } });
  }
  return objects;
}
