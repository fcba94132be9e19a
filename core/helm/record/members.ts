import { messageOf } from '../../contract/failure';
import type { Session } from '../../engine/session';
import { asHeadOnly } from '../../objects/head-only';
import { addressOf } from '../../objects/identity';
import { memberMarks } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { parseManifest } from '../../objects/parse';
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

/** The objects in Helm's output, each in the namespace that Helm would put it in. */
export async function renderedObjects(session: Session, manifest = '', namespace: string): Promise<KubeObject[]> {
  const parsed = documentsOf(manifest).flatMap((text) => parseLeniently(session, text));
  const objects: KubeObject[] = [];
  const kinds = await Promise.all(parsed.map((object) => session.discovery.find(object)));
  for (const [n, object] of parsed.entries()) {
    const own = kinds[n]?.namespaced ? object.metadata.namespace || namespace : undefined;
    if (kinds[n]) objects.push({ ...object, metadata: { ...object.metadata, namespace: own } });
  }
  return objects;
}

export function documentsOf(manifest = ''): string[] {
  return manifest.split(/^(?=---\n)/m);
}

/** Helm has accepted the document. If we cannot read it, that must not block the release, and it is still a member. */
export function parseLeniently(session: Session, text: string): KubeObject[] {
  try {
    return parseManifest(text, () => undefined);
  } catch (error) {
    const template = /^# Source: (.*)/m.exec(text)?.[1];
    session.options.log({ action: 'not compared', template, why: messageOf(error).split('\n')[0] });
  }
  try {
    const head = text.match(/^(apiVersion|kind|metadata):.*\n([ \t#].*\n|\n)*/gm)?.join('') ?? '';
    return parseManifest(head, () => undefined).map(asHeadOnly);
  } catch {
    return [];
  }
}
