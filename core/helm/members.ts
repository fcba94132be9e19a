import { messageOf } from '../contract/failure';
import type { Session } from '../engine/session';
import type { KubeObject } from '../objects/object';
import { parseManifest } from '../objects/parse';
import { storedIn } from './release';

/** The field manager under which Helm applies objects. */
export const HELM_MANAGER = 'helm';
const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

/** The objects of a release's latest revision, as Helm sends them. Those of a kind that is gone are left out. */
export async function membersOf(session: Session, live: KubeObject): Promise<KubeObject[]> {
  return withHelmMarks(await objectsIn(session, storedIn(live).record.manifest, live.metadata.namespace ?? ''), live);
}

export function withHelmMarks(members: readonly KubeObject[], release: KubeObject): KubeObject[] {
  const { name, namespace = '' } = release.metadata;
  return members.map(({ metadata, ...object }) => {
    const labels = { ...metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' };
    const annotations = { ...metadata.annotations, [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace };
    return { ...object, metadata: { ...metadata, labels, annotations } } as KubeObject;
  });
}

/** The objects in Helm's output, each in the namespace that Helm would put it in. */
export async function objectsIn(session: Session, manifest = '', namespace: string): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for (const object of documentsOf(manifest).flatMap((text) => parseLeniently(session, text))) {
    const kind = await session.discovery.find(object);
    const own = kind?.namespaced ? object.metadata.namespace || namespace : undefined;
    if (kind) objects.push({ ...object, metadata: { ...object.metadata, namespace: own } });
  }
  return objects;
}

export function belongsTo({ metadata: release }: KubeObject, { metadata: { annotations = {} } }: KubeObject): boolean {
  return annotations[RELEASE_NAME] === release.name && annotations[RELEASE_NAMESPACE] === release.namespace;
}

/** Whether uninstalling the release deletes this live object. */
export function goesWith(release: KubeObject, live: KubeObject): boolean {
  return (
    belongsTo(release, live) && live.metadata.annotations?.['helm.sh/resource-policy']?.trim().toLowerCase() !== 'keep'
  );
}

export function documentsOf(manifest = ''): string[] {
  return manifest.split(/^(?=---\n)/m);
}

/** Helm has accepted the document. If we cannot read it, that must not block the release. */
export function parseLeniently(session: Session, text: string): KubeObject[] {
  try {
    return parseManifest(text, () => undefined);
  } catch (error) {
    const template = /^# Source: (.*)/m.exec(text)?.[1];
    session.options.log({ action: 'not watched', template, why: messageOf(error).split('\n')[0] });
    return [];
  }
}
