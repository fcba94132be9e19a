import type { KubeObject } from '../objects/object';
import { type FieldPath, isAppliedBy, ownedPaths, valueAt } from './managed-fields';

const TRIED_ALONE = 6;

interface Leftover {
  readonly path: FieldPath;
  readonly isByHand: boolean;
}

/**
 * Sets of other managers' fields that may be why the server refuses these fields of a valid object, smallest first.
 * An apply leaves them in place, so a port that was changed by hand ends up beside the template's.
 */
export function suspectsFor(
  refused: readonly string[],
  wanted: KubeObject,
  live: KubeObject,
  manager: string,
): FieldPath[][] {
  const leftovers = leftoversIn(live, wanted, manager);
  const nearest = new Set(refused.flatMap((name) => nearestTo(name, leftovers)));
  const wider = new Set([...nearest, ...leftovers.filter(({ isByHand }) => isByHand)]);
  const alone = [...wider].slice(0, TRIED_ALONE).map((one) => [one]);
  const together = [nearest, ...(wider.size > nearest.size ? [wider] : [])].filter(({ size }) => size > 1);
  return [...alone, ...together].map((set) => [...set].map(({ path }) => path));
}

/** The outermost parts that others own and the wanted object lacks. */
function leftoversIn(live: KubeObject, wanted: KubeObject, manager: string): Leftover[] {
  const found = new Map<string, Leftover>();
  for (const entry of live.metadata.managedFields ?? []) {
    if (entry.subresource || isAppliedBy(entry, manager)) continue;
    for (const member of ownedPaths(entry)) {
      const depth = member.findIndex((_, index) => valueAt(wanted, member.slice(0, index + 1)) === undefined);
      const path = member.slice(0, depth + 1);
      if (depth < 0 || member.includes('f:metadata') || path[0] === 'f:status') continue;
      found.set(path.join('\n'), { path, isByHand: entry.manager.startsWith('kubectl') });
    }
  }
  return [...found.values()];
}

/** The server counts list items in an object that we never see, so only the names of fields are compared. */
function nearestTo(refused: string, leftovers: readonly Leftover[]): Leftover[] {
  const names = refused.replace(/\[[^\]]*\]/g, '').split('.');
  const shared = leftovers.map(({ path }) => {
    const own = path.filter((step) => step.startsWith('f:'));
    const differsAt = own.findIndex((step, index) => step !== `f:${names[index]}`);
    return differsAt < 0 ? own.length : differsAt;
  });
  const most = shared.reduce((a, b) => Math.max(a, b), 1);
  return leftovers.filter((_, index) => shared[index] === most);
}
