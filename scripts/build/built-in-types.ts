import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';
import type { BuiltInTypes } from '../../core/kube/built-in-schemas';
import { stalePatch } from './patch';

const MODULE = 'virtual:built-in-types';

const SCALARS: Record<string, string> = {
  string: 's',
  Date: 's',
  V1MicroTime: 's',
  boolean: 'b',
  number: 'i',
  IntOrString: 'x',
  any: 'a',
};

/** Bodies of calls that store no object of that kind under that path. */
const NOT_OBJECTS = new Set(['DeleteOptions', 'Eviction', 'Scale', 'TokenRequest']);

/** A create or replace call in a generated client: its path, then the model of its body. */
const WRITE_CALL =
  /localVarPath = '\/apis?\/((?:[\w.]+\/)?v\d+)\/[^']*'(?:(?!localVarPath =)[^])*?serialize\(body, "(\w+)"/g;
const ATTRIBUTE = /"baseName": "([^"]+)",\s*"type": "([^"]+)",\s*"format": "([^"]*)"/g;

/**
 * The field types of every stable built-in kind, from client-node's generated code. That code is read as text
 * because the API version of a model appears nowhere but in the paths of the calls that send it.
 */
export function builtInTypes(): BuiltInTypes {
  const entry = createRequire(join(process.cwd(), 'package.json')).resolve('@kubernetes/client-node');
  const read = (...path: string[]): string => readFileSync(join(dirname(entry), 'gen', ...path), 'utf8');
  const table: BuiltInTypes = { kinds: {}, models: [] };
  const indexes = new Map<string, number>();

  const indexOf = (model: string): number => {
    if (indexes.has(model)) return indexes.get(model)!;
    const index = indexes.size;
    indexes.set(model, index);
    const attributes = [...read('models', `${model}.js`).matchAll(ATTRIBUTE)];
    if (attributes.length === 0) throw stalePatch(`In client-node's ${model}, ATTRIBUTE`);
    table.models[index] = attributes.map(([, name, type, format]) => `${name}:${encode(type!, format!)}`).join(' ');
    return index;
  };
  const encode = (type: string, format: string): string => {
    const [, item, value] = /^(?:Array<(.+)>|\{ \[key: string\]: (.+); \})$/.exec(type) ?? [];
    if (item) return `[${encode(item, format)}`;
    if (value) return `{${encode(value, format)}`;
    return format === 'double' ? 'n' : (SCALARS[type] ?? String(indexOf(type)));
  };

  const clients = readdirSync(join(dirname(entry), 'gen', 'apis')).filter((file) => /V\d+Api\.js$/.test(file));
  for (const client of clients.sort()) {
    for (const [, apiVersion, model] of read('apis', client).matchAll(WRITE_CALL)) {
      const kind = /V\d+(\w+)$/.exec(model!)?.[1];
      if (kind && !NOT_OBJECTS.has(kind)) table.kinds[`${apiVersion}/${kind}`] = indexOf(model!);
    }
  }
  if (Object.keys(table.kinds).length === 0) throw stalePatch("In client-node's clients, WRITE_CALL");
  return table;
}

/** Serves the table to the bundle, so that nothing generated is kept in the repository. */
export const builtInTypesPlugin: Plugin = {
  name: 'built-in-types',
  setup(build) {
    build.onResolve({ filter: new RegExp(`^${MODULE}$`) }, ({ path }) => ({ path, namespace: MODULE }));
    build.onLoad({ filter: /./, namespace: MODULE }, () => ({
      contents: `export default ${JSON.stringify(builtInTypes())}`,
    }));
  },
};
