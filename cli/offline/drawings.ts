import { groupBy } from '../../core/basics/group-by';
import type { Node, TemplateDependencies } from './dependencies';
import { colours, printable } from '../output/terminal';

type Drawing = (dependencies: TemplateDependencies) => string[];

const childrenIn = (nodes: readonly Node[]): ((parent?: Node) => Node[]) => {
  const byParent = groupBy(nodes, ({ parent }) => parent ?? '');
  return (parent) => byParent.get(parent?.id ?? '') ?? [];
};

const tree: Drawing = ({ nodes, edges }) => {
  const childrenOf = childrenIn(nodes);
  const names = new Map(nodes.map(({ id, name }) => [id, name]));
  const edgesFrom = groupBy(edges, ({ from }) => from);
  const draw = (node: Node): string[] => {
    const needs = (edgesFrom.get(node.id) ?? []).map(({ reason, to }) => [
      colours.cyan(printable(`${reason} ${names.get(to)}`)),
    ]);
    const branches = [...needs, ...childrenOf(node).map(draw)].flatMap((lines, at, all) => {
      const [first, rest] = at === all.length - 1 ? ['└── ', '    '] : ['├── ', '│   '];
      return lines.map((line, index) => `${index === 0 ? first : rest}${line}`);
    });
    const name = node.parent ? printable(node.name) : colours.bold(node.name);
    return [`${name}${node.detail ? colours.dim(printable(` (${node.detail})`)) : ''}`, ...branches];
  };
  return childrenOf().flatMap(draw);
};

interface Notation {
  node(id: string, label: string): string;
  /** A frame that edges can start from and point to. */
  group(id: string, label: string, inside: string[]): string[];
  edge(from: string, to: string, label: string): string;
}

/** Names are the user's text, so they appear only in labels. */
function statements({ nodes, edges }: TemplateDependencies, notation: Notation): string[] {
  const childrenOf = childrenIn(nodes);
  const ids = new Map(nodes.map(({ id }, at) => [id, `n${at}`]));
  const draw = (node: Node): string[] => {
    const [id, label] = [ids.get(node.id)!, printable(node.detail ? `${node.name} (${node.detail})` : node.name)];
    const inside = childrenOf(node).flatMap(draw);
    return inside.length > 0 ? notation.group(id, label, indented(inside)) : [notation.node(id, label)];
  };
  const arrows = edges.map(({ from, to, reason }) => notation.edge(ids.get(from)!, ids.get(to)!, printable(reason)));
  return indented([...childrenOf().flatMap(draw), ...arrows]);
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const mermaid: Drawing = (dependencies) => {
  const quote = (text: string): string => `"${text.replace(/["#&<>`\n]/g, (one) => `#${one.charCodeAt(0)};`)}"`;
  const notation: Notation = {
    node: (id, label) => `${id}[${quote(label)}]`,
    group: (id, label, inside) => [`subgraph ${id}[${quote(label)}]`, ...inside, 'end'],
    edge: (from, to, label) => `${from} -->|${quote(label)}| ${to}`,
  };
  return ['flowchart LR', ...statements(dependencies, notation)];
};

const dot: Drawing = (dependencies) => {
  const label = (text: string): string => `label=${JSON.stringify(text)}`;
  const notation: Notation = {
    node: (id, text) => `${id} [${label(text)}];`,
    group: (id, text, inside) => [
      `subgraph cluster_${id} {`,
      `  ${id} [${label(text)}, shape=plaintext];`,
      ...inside,
      '}',
    ],
    edge: (from, to, text) => `${from} -> ${to} [${label(text)}];`,
  };
  return ['digraph {', '  rankdir=LR;', '  node [shape=box];', ...statements(dependencies, notation), '}'];
};

export const DRAWINGS = { tree, mermaid, dot } as const;
