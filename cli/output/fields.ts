import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';
import { displayPath, type Path } from '../../core/basics/tree';
import { isMapping } from '../../core/contract/schema';
import { comparable } from '../../core/engine/drift/preview';
import { field, type KubeObject } from '../../core/objects/object';
import type { Masking } from './masking';

/** A field that is added has no `before`, and one that is removed no `after`. */
export interface FieldChange {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Lists that differ by more than this many items are shown whole. */
const MAX_EDITS = 200;

/** With `ignoreAbsent`, `after` is as written and lacks the server's defaults, so that removals mean nothing. */
export function fieldChanges(
  before: KubeObject,
  after: KubeObject,
  mask: Masking,
  ignoreAbsent = false,
): FieldChange[] {
  const changes: FieldChange[] = [];

  function compare(old: unknown, next: unknown, path: Path): void {
    if (isDeepStrictEqual(old, next) || (ignoreAbsent && next === undefined)) return;
    const isInList = typeof path.at(-1) === 'number';
    if ([old, next].every((side) => isMapping(side) || (side === undefined && !isInList))) {
      const keys = new Set([old, next].flatMap((side) => Object.keys(side ?? {})));
      keys.forEach((key) => compare(field(old, key), field(next, key), [...path, key]));
      if (keys.size > 0) return;
    }
    if (Array.isArray(old) && Array.isArray(next) && compareLists(old, next, path)) return;
    const shown = mask(old, next, path);
    changes.push({ path: displayPath(path), before: shown[0], after: shown[1] });
  }

  /** Items are matched by name where they have one, so that an insertion does not make all later ones differ. */
  function compareLists(old: unknown[], next: unknown[], path: Path): boolean {
    const keyOf = (item: unknown): string => JSON.stringify(field(item, 'name') ?? item);
    const runs = diffArrays(old.map(keyOf), next.map(keyOf), { maxEditLength: MAX_EDITS });
    let [left, right] = [0, 0];
    for (let at = 0; runs && at < runs.length; at++) {
      const { added, removed, count } = runs[at]!;
      // Items that are removed and added in one place are taken for edited.
      const replacing = removed && runs[at + 1]?.added ? runs[++at]!.count : 0;
      const [taken, given] = [added ? 0 : count, removed ? replacing : count];
      for (let n = 0; n < Math.max(taken, given); n++) {
        const position = n < given ? right + n : left + n;
        compare(n < taken ? old[left + n] : undefined, n < given ? next[right + n] : undefined, [...path, position]);
      }
      [left, right] = [left + taken, right + given];
    }
    return runs !== undefined;
  }

  compare(comparable(before), comparable(after), []);
  return changes;
}
