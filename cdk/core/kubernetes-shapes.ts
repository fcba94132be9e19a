import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DIST } from '../dist';
import { keyed, type Fields, type Shape, type ShapeOf } from './shapes';

/** The function's own table, which core/kube/built-in-schemas.ts describes. */
const table = JSON.parse(readFileSync(join(DIST, 'kubernetes-fields.json'), 'utf8')) as {
  kinds: Record<string, number>;
  models: string[];
};

const expanded = new Map<number, Fields>();

/** The fields of a built-in kind. Nothing is known of another. */
export function shapeOfKind({ apiVersion, kind }: { apiVersion: string; kind: string }): Shape {
  const position = table.kinds[`${apiVersion}/${kind}`];
  return position === undefined ? true : model(position);
}

/** The fields at a path in a built-in kind, such as `'apps/v1/Deployment', 'spec'`. `Model` is their type. */
export function kubernetesFields<Model>(kind: string, ...path: string[]): ShapeOf<Model> {
  return path.reduce((fields, name) => fields[name] as Fields, model(table.kinds[kind]!)) as ShapeOf<Model>;
}

function model(position: number): Fields {
  if (!expanded.has(position)) {
    const fields: Record<string, Shape> = {};
    // Cache `fields` before filling it, because the model of a CRD's schema contains itself.
    expanded.set(position, fields);
    for (const entry of table.models[position]!.split(' ')) {
      const [name, type] = entry.split(':') as [string, string];
      fields[name] = decode(type);
    }
  }
  return expanded.get(position)!;
}

function decode(type: string): Shape {
  if (type.startsWith('[')) return decode(type.slice(1));
  if (type.startsWith('{')) return keyed(decode(type.slice(1)));
  if (type === 's') return 'text';
  return /^\d/.test(type) ? model(Number(type)) : true;
}
