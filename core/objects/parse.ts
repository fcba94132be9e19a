import type { Budget } from '../basics/budget';
import { checkNesting } from '../basics/tree';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { isMapping, type Mapping } from '../contract/schema';
import { type OnMistake, parseYamlDocuments } from '../yaml/documents';
import type { KubeObject } from './object';

const API_VERSION = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/i;
const KIND = /^[a-z][a-z0-9-]*$/i;
/** The API server's own rule for every name, as each one is a segment of a URL. */
const UNSAFE_SEGMENT = /^\.\.?$|[/%]/;

const refuse: OnMistake = (mistake) => {
  throw mistake;
};

/** The objects of one entry, in order, with lists flattened. */
export function parseManifest(content: string | Mapping, onMistake = refuse, budget?: Budget): KubeObject[] {
  if (typeof content !== 'string') checkNesting(content);
  const documents =
    typeof content === 'string' ? parseYamlDocuments(content, onMistake, budget) : [structuredClone(content)];
  const objects = documents.flatMap((document, index) =>
    objectsInDocument(document, documents.length > 1 ? `Document ${index + 1}` : 'The content'),
  );
  if (objects.length > LIMITS.objectsPerResource) {
    throw new Failure(`The content has ${objects.length} objects, over the limit of ${LIMITS.objectsPerResource}`, {
      remedy: 'Split it across several resources.',
    });
  }
  // Planning an object that the server will refuse can take far longer than reading it.
  if (typeof content === 'string' && content.length > LIMITS.objectBytes) objects.forEach(checkSize);
  return objects;
}

function checkSize(object: KubeObject): void {
  if (JSON.stringify(object).length <= LIMITS.objectBytes) return;
  const limit = `${LIMITS.objectBytes / 2 ** 20} MiB`;
  throw new Failure(`${object.kind} ${object.metadata.name} is over the API server's limit of ${limit}`, {
    remedy: 'Split it into smaller objects.',
  });
}

/** The objects in a document that was parsed already, each as `check` gives it. It makes no copy. */
export function objectsInDocument(document: unknown, where = 'The content', check = checked): KubeObject[] {
  if (!isMapping(document)) {
    throw new Failure(`${where} is ${Array.isArray(document) ? 'a list' : 'a single value'}, not a Kubernetes object`, {
      remedy: 'Write a mapping with apiVersion, kind and metadata.name, and separate several with "---" lines.',
    });
  }
  if (!isList(document)) return [check(document, where)];
  const items = document.items ?? [];
  if (!Array.isArray(items)) throw new Failure(`${where}: items must be a list.`);
  // The API server leaves the type out of the items of a RoleList and its like.
  const itemType = { apiVersion: document.apiVersion, kind: String(document.kind).slice(0, -'List'.length) };
  return items.flatMap((item: unknown, index) => {
    const untyped = isMapping(item) && !item.kind && !item.apiVersion;
    return objectsInDocument(untyped ? { ...item, ...itemType } : item, `${where}, items[${index}]`, check);
  });
}

/** A custom kind may be called AllowList, so the name alone does not decide. */
export function isList(document: Mapping): boolean {
  const { kind } = document;
  return kind === 'List' || (typeof kind === 'string' && kind.endsWith('List') && 'items' in document);
}

/** Whether a request can name the object. */
export function isAddressable({ metadata: { name, namespace } }: KubeObject): boolean {
  return name !== '' && ![name, namespace].some((segment) => UNSAFE_SEGMENT.test(segment ?? ''));
}

function checked(object: Mapping, where: string): KubeObject {
  const text = (label: string, value: unknown): string => {
    if (value === undefined || value === null || value === '') {
      throw new Failure(`${where} has no ${label}`, {
        remedy: 'Every object needs apiVersion, kind and metadata.name.',
      });
    }
    if (typeof value === 'string') return value;
    throw new Failure(`${where}: ${label} must be text`, { remedy: 'Put it in quotes.' });
  };
  const checkSegment = (label: string, value: unknown): void => {
    if (!UNSAFE_SEGMENT.test(text(label, value))) return;
    throw new Failure(`${where}: ${label} may not be "." or "..", or contain "/" or "%".`);
  };

  if (!API_VERSION.test(text('apiVersion', object.apiVersion))) {
    throw new Failure(`${where}: apiVersion must be a version or a group and version, such as v1 or apps/v1.`);
  }
  if (!KIND.test(text('kind', object.kind))) throw new Failure(`${where}: kind must be one word, such as Deployment.`);
  const metadata = isMapping(object.metadata) ? object.metadata : {};
  if (!metadata.name && metadata.generateName) {
    throw new Failure(
      `${where} has metadata.generateName but no name. ` +
        'An object with a random name could not be found again to update or delete it',
      { remedy: 'Set metadata.name. To run a Job again, change its name.' },
    );
  }
  checkSegment('metadata.name', metadata.name);
  for (const name of Object.keys(metadata)) if (metadata[name] === null) delete metadata[name];
  if ((metadata.namespace ?? '') === '') delete metadata.namespace;
  else checkSegment('metadata.namespace', metadata.namespace);
  return object as KubeObject;
}
