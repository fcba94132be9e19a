import { History } from '../../support/histories/history';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const UPDATES = Number(process.env.HISTORY_UPDATES ?? (LONG ? 1700 : 10));
const SEED = Number(process.env.HISTORY_SEED ?? 1);
const UPDATES_PER_STACK = 10;

const world = useWorld();
const stateNamespace = world.uniqueName('claims');
const totals: Record<string, number> = {};

// Each stack has the next seed, so HISTORY_SEED=n HISTORY_UPDATES=10 repeats the one that failed.
const seeds = Array.from({ length: Math.ceil(UPDATES / UPDATES_PER_STACK) }, (_, n) => SEED + n);

/** Jest reports only at the end, which a long run takes a while to reach. */
function progress(line) {
  if (seeds.length > 1) process.stderr.write(`${line}\n`);
}

test.concurrent.each(seeds)(
  'a random history loses nothing and leaves nothing: seed %i',
  async (seed) => {
    const counts = await History.run(world, `seed ${seed}`, UPDATES_PER_STACK, stateNamespace).catch((error) => {
      progress(`Seed ${seed} failed: ${error.message}`);
      throw error;
    });
    expect(counts.updates).toBe(UPDATES_PER_STACK);
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    progress(`Seed ${seed} passed. So far: ${JSON.stringify(totals)}`);
  },
  900_000,
);
