import type { EntryEdge } from '../../core/basics/graph';
import { groupBy } from '../../core/basics/group-by';
import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { prerequisitesOf } from '../../core/cloudformation/template/graph';
import { type Item, needsOf } from '../../core/engine/claims/item';
import { providersAmong } from '../../core/engine/rules/references';
import { displayName } from '../../core/objects/identity';
import { clusterName } from '../template/selection';
import type { Outline } from './outline';

/** A resource holds entries, and an entry objects. An entry of one object is drawn as that object. */
export interface Node {
  readonly id: string;
  readonly kind: 'resource' | 'entry' | 'object';
  readonly name: string;
  readonly detail?: string;
  readonly parent?: string;
}

export interface TemplateDependencies {
  /** A resource comes after those that it needs. */
  readonly nodes: Node[];
  readonly edges: EntryEdge[];
}

export function dependenciesOf(evaluator: Evaluator, outlines: readonly Outline[]): TemplateDependencies {
  const graph = evaluator.graph();
  const depth = new Map([...graph.keys()].map((id) => [id, prerequisitesOf(graph, id).size]));
  const nodes: Node[] = [];
  const edges: EntryEdge[] = [];
  const nodeOf = new Map<Item, string>();
  for (const [id, needs] of [...graph].sort(([a], [b]) => depth.get(a)! - depth.get(b)!)) {
    const { Type, Condition } = evaluator.source.template.Resources[id]!;
    nodes.push({
      id,
      kind: 'resource',
      name: id,
      detail: evaluator.isIncluded(id) === true ? Type : `${Type}, if ${Condition}`,
    });
    edges.push(...needs.map(({ to }) => ({ from: id, to, reason: 'needs' })));
    const outline = outlines.find((one) => one.id === id);
    if (!outline) continue;
    nodes.push(...contentsOf(outline, nodeOf));
    edges.push(...outline.edges.map(({ from, to, reason }) => ({ from: `${id}/${from}`, to: `${id}/${to}`, reason })));
  }
  for (const sharing of groupBy(outlines, ({ id }) => clusterName(evaluator, id) ?? '').values()) {
    const items = sharing.flatMap((outline) => outline.items);
    const providers = providersAmong(items);
    for (const item of items) {
      const needed = needsOf(item).flatMap((need) => providers.get(need) ?? []);
      for (const provider of needed)
        edges.push({ from: nodeOf.get(item)!, to: nodeOf.get(provider)!, reason: 'needs' });
    }
  }
  const drawn = new Set(nodes.map(({ id }) => id));
  const distinct = groupBy(edges, ({ from, to }) => JSON.stringify([from, to]));
  return {
    nodes,
    edges: [...distinct.values()].map(([edge]) => edge!).filter(({ from, to }) => drawn.has(from) && drawn.has(to)),
  };
}

function contentsOf({ id: parent, items, unread }: Outline, nodeOf: Map<Item, string>): Node[] {
  const objectNode = (item: Item, id: string, parent: string): Node => {
    nodeOf.set(item, id);
    return {
      id,
      kind: 'object',
      name: displayName(item.address),
      detail: item.wanted.mode === 'Apply' ? undefined : item.wanted.mode,
      parent,
    };
  };
  const entries = [...groupBy(items, ({ wanted }) => wanted.entry)].flatMap(([name, objects]): Node[] => {
    const id = `${parent}/${name}`;
    if (objects.length === 1) return [objectNode(objects[0]!, id, parent)];
    return [
      { id, kind: 'entry', name: `entry ${name}`, parent },
      ...objects.map((item, at) => objectNode(item, `${id}[${at}]`, id)),
    ];
  });
  const opaque = unread.flatMap(({ entry, why }): Node[] =>
    entry
      ? [{ id: `${parent}/${entry}`, kind: 'entry', name: `entry ${entry}`, detail: `not read, as ${why}`, parent }]
      : [],
  );
  return [...entries, ...opaque];
}
