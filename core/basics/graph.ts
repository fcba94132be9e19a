import { Failure } from '../contract/failure';

export interface EntryEdge {
  readonly from: string;
  readonly to: string;
  /** Completes "from ... to", as in "depends on". */
  readonly reason: string;
}

/** The length of each node's longest chain of dependencies. A cycle is refused with its edges. */
export function depths(nodes: readonly string[], edges: readonly EntryEdge[]): Map<string, number> {
  const unmet = new Map(nodes.map((node) => [node, new Set<EntryEdge>()]));
  const dependents = new Map(nodes.map((node) => [node, [] as EntryEdge[]]));
  for (const edge of edges) {
    unmet.get(edge.from)?.add(edge);
    dependents.get(edge.to)?.push(edge);
  }
  const depth = new Map(nodes.filter((node) => unmet.get(node)?.size === 0).map((node) => [node, 0]));
  // A Map iterates over what is added meanwhile, so this visits the nodes level by level.
  for (const [node, level] of depth) {
    for (const edge of dependents.get(node) ?? []) {
      unmet.get(edge.from)?.delete(edge);
      if (unmet.get(edge.from)?.size === 0) depth.set(edge.from, level + 1);
    }
  }
  const stuck = nodes.find((node) => !depth.has(node));
  if (stuck === undefined) return depth;
  const cycle = cycleFrom(stuck, unmet).map(({ from, reason, to }) => `${from} ${reason} ${to}`);
  throw new Failure(`The entries form a cycle: ${cycle.join('; ')}`, { remedy: 'Remove one of these dependencies.' });
}

function cycleFrom(start: string, unmet: ReadonlyMap<string, Set<EntryEdge>>): EntryEdge[] {
  const walk = new Map<string, EntryEdge>();
  let node = start;
  while (!walk.has(node)) {
    const [edge] = unmet.get(node) as Set<EntryEdge>;
    walk.set(node, edge as EntryEdge);
    node = (edge as EntryEdge).to;
  }
  return [...walk.values()].slice([...walk.keys()].indexOf(node));
}
