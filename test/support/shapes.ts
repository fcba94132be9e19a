import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { PROJECT_ROOT } from '../../scripts/tools/tools';
import { sharedPath } from './corpus';

type Path = (string | number)[];

/** Fields that charts often render with nothing after them, whether or not this object has them. */
const OFTEN_EMPTY: Path[] = [
  ...['annotations', 'labels', 'finalizers', 'ownerReferences', 'namespace'].map((name) => ['metadata', name]),
  ['metadata', 'annotations', 'note'],
  ['metadata', 'labels', 'note'],
  ['status'],
];
const IDENTITY = ['apiVersion', 'kind', 'metadata', 'metadata.name'];

/** The objects that public charts render, and those of this project's own example. */
export function realObjects() {
  const own = join(PROJECT_ROOT, 'templates/examples/product/manifests');
  const rendered = sharedPath('rendered');
  const files = rendered ? readdirSync(rendered, { recursive: true, encoding: 'utf8' }).sort() : [];
  const texts = [
    ...readdirSync(own).map((name) => readFileSync(join(own, name), 'utf8')),
    ...files
      .filter((name) => name.endsWith('new.yaml.gz'))
      .map((name) => `${gunzipSync(readFileSync(join(rendered, name)))}`),
  ];
  return texts
    .flatMap((text) => text.split(/^---$/m))
    .filter((text) => text.length < 20_000 && !/\{\{|helm\.sh\/(hook|resource-policy)/.test(text))
    .flatMap((text) => parseAllDocuments(text, { uniqueKeys: false, version: '1.1' }).map((one) => one.toJS()))
    .filter((object) => object?.kind && !object.items);
}

function pathsIn(node): Path[] {
  return Object.entries(typeof node === 'object' && node ? node : {}).flatMap(([key, child]) => {
    const step = Array.isArray(node) ? Number(key) : key;
    return [[step], ...pathsIn(child).map((path) => [step, ...path])];
  });
}

const emptyLike = (value) => (Array.isArray(value) ? [] : typeof value === 'string' ? '' : {});

/** A copy of the object with one field null, empty or absent, and a label that says which. */
export function withOneFieldBlank(object) {
  const own = pathsIn(object).filter((path) => !IDENTITY.includes(path.join('.')));
  const paths = fc.oneof(fc.constantFrom(...OFTEN_EMPTY), { weight: 3, arbitrary: fc.constantFrom(...own, ['spec']) });
  return fc.tuple(fc.noBias(paths), fc.noBias(fc.constantFrom('null', 'empty', 'absent'))).map(([path, how]) => {
    const blanked = JSON.parse(JSON.stringify(object));
    const [parent, key] = [path.slice(0, -1).reduce((node, step) => (node[step] ??= {}), blanked), path.at(-1)];
    if (how !== 'absent') parent[key] = how === 'null' ? null : emptyLike(parent[key]);
    else if (Array.isArray(parent)) parent.splice(key as number, 1);
    else delete parent[key];
    return { whole: object, blanked, label: `${object.kind} ${path.join('.')} ${how}` };
  });
}
