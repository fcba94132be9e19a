import { releasedBundle } from '../../../scripts/tools/released';
import { History } from '../../support/histories/history';
import { Stage } from '../../support/histories/stage';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const { HISTORIES, HISTORY_SEED = '1', HISTORY_RELEASED } = process.env;
const updates = LONG || HISTORIES ? 10 : 3;
const code = HISTORY_RELEASED && releasedBundle('released');

// Each history has the next seed, so HISTORY_SEED=n HISTORIES=1 repeats the one that failed.
const seeds = Array.from({ length: Number(HISTORIES ?? (LONG ? 280 : 3)) }, (_, n) => Number(HISTORY_SEED) + n);

const stage = new Stage(useWorld());
beforeAll(() => stage.start());

const totals: Record<string, number> = {};

/** Jest reports only at the end, which a long run takes a while to reach. */
function progress(line) {
  if (LONG || HISTORIES) process.stderr.write(`${line}\n`);
}

test.concurrent.each(seeds)(
  'a random history loses nothing and leaves nothing: seed %i',
  async (seed) => {
    const counts = await History.run(stage, seed, { updates, code }).catch((error) => {
      progress(`Seed ${seed} failed: ${error.message}`);
      throw error;
    });
    const { edits, rollbacks, retries, deletions, reconciles, deeds, duplicates, kills } = counts;
    const operations = edits + rollbacks + retries + deletions + reconciles + deeds + duplicates + kills;
    for (const [name, count] of Object.entries({ operations, ...counts })) totals[name] = (totals[name] ?? 0) + count;
    progress(`Seed ${seed} passed. So far: ${JSON.stringify(totals)}`);
  },
  900_000,
);
