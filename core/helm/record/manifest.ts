import { mapChildren } from '../../basics/tree';
import { isMapping, type Mapping } from '../../contract/schema';
import { asHeadOnly, isHeadOnly } from '../../objects/head-only';
import { field, type KubeObject, type Metadata } from '../../objects/object';
import { isAddressable, objectsInDocument } from '../../objects/parse';
import { parseYamlDocuments } from '../../yaml/documents';
import { jsonForYaml } from '../../yaml/json-for-yaml';

// The border for what Helm renders or has recorded. Helm has accepted the text, so nothing here may throw: no shape of
// an object can then block a release.

export function documentsOf(manifest = ''): string[] {
  return manifest.split(/^(?=---\n)/m);
}

/**
 * The objects in one document. Kind, version and name are text, though maybe empty. The rest of the metadata has its
 * declared type or is absent. Of a document that only Helm can read, no more than that is given.
 */
export function parseRendered(document: string): KubeObject[] {
  const head = (): string => document.match(/^(apiVersion|kind|metadata):.*\n([ \t#].*\n|\n)*/gm)?.join('') ?? '';
  return ifReadable(document, withTypedMetadata) ?? ifReadable(head(), withTypedMetadata)?.map(asHeadOnly) ?? [];
}

/** Whether Helm can make a request of each object in a document. It reads metadata strictly. */
export function hasSoundMetadata(document: string): boolean {
  const isText = (value: unknown): boolean => value === null || value === undefined || typeof value === 'string';
  const isTextMap = (value: unknown): boolean =>
    isMapping(value) ? Object.values(value).every(isText) : value == null;
  const asWritten = ifReadable(document, (object) => object as KubeObject) ?? [];
  return (
    parseRendered(document).every(isAddressable) &&
    asWritten.every((one) => ['labels', 'annotations'].every((name) => isTextMap(field(one, 'metadata', name))))
  );
}

function ifReadable(text: string, check: (object: Mapping) => KubeObject): KubeObject[] | undefined {
  try {
    return parseYamlDocuments(text).flatMap((document) => objectsInDocument(document, undefined, check));
  } catch {
    return undefined;
  }
}

function withTypedMetadata(object: Mapping): KubeObject {
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  // The server stores a null among labels or annotations as empty text.
  const textMap = (value: unknown): unknown => (isMapping(value) ? mapChildren(value, [], text) : undefined);
  const given = isMapping(object.metadata) ? object.metadata : {};
  const fields = {
    ...given,
    name: text(given.name),
    namespace: text(given.namespace) || undefined,
    labels: textMap(given.labels),
    annotations: textMap(given.annotations),
    finalizers: Array.isArray(given.finalizers) ? given.finalizers.map(text) : undefined,
    ownerReferences: Array.isArray(given.ownerReferences) ? given.ownerReferences.filter(isMapping) : undefined,
  };
  const metadata = Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Metadata;
  return { ...object, apiVersion: text(object.apiVersion), kind: text(object.kind), metadata };
}

/** The manifest with each document's objects as `edit` gives them. A document keeps its text if they are the same. */
export function withObjectsEdited(manifest: string, edit: (object: KubeObject) => KubeObject): string {
  const documents = documentsOf(manifest).map((document) => {
    const objects = parseRendered(document);
    const edited = objects.map((object) => (isHeadOnly(object) ? object : edit(object)));
    if (edited.every((object, n) => object === objects[n])) return document;
    const [source] = /^(---\n)?(# Source: .*\n)?/.exec(document) ?? [];
    return `${source}${jsonForYaml(edited.length === 1 ? edited[0] : { apiVersion: 'v1', kind: 'List', items: edited })}\n`;
  });
  return documents.join('');
}
