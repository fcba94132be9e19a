import { configMap, volumeClaim } from './entries';
import { type Holder, holders } from './holders';
import { LONG } from './tier';
import type { World } from './world';

export type Undo = 'a reverse Update' | 'a Delete' | 'both';

/** Who holds the objects, which events undo the update, and whether the stack can be asked. */
export const WAYS = (['manifest', 'chart'] as Holder[]).flatMap((type) =>
  (['a reverse Update', 'a Delete', 'both'] as Undo[]).flatMap((by) =>
    [true, false].map((described) => [type, by, described] as const),
  ),
);

/** All ways in the long tier, and otherwise these. */
export const ways = (...sample: number[]) => (LONG ? WAYS : sample.map((n) => WAYS[n]));

/** What makes an update a replacement: a manifest gains an object, and a chart drops a volume claim. */
export async function undoing(world: World, [type, by, described]: (typeof WAYS)[number], options = {}) {
  const scene = await holders(world, { described, ...options });
  const app = scene.holder(type);
  const replaces = by !== 'a reverse Update';
  const before = replaces && type === 'chart' ? [volumeClaim('dropped')] : [];
  return {
    ...scene,
    app,
    install: (objects, more?) => app.install([...objects, ...before], more),
    again: (objects, more?) => app.change([...objects, ...before], more),
    change: (objects, more?) => app.change([...objects, ...(replaces ? [configMap('added')] : [])], more),
    /** `said` has the reasons of all its events. */
    async rollback() {
      const earlier = app.outcomes.length;
      const outcome = await app.rollback({ reverseUpdate: by === 'both' });
      return {
        ...outcome,
        said: app.outcomes
          .slice(earlier)
          .map(({ reason }) => reason)
          .join(' '),
      };
    },
  };
}
