import { Cluster } from '../cluster';
import { findStack } from '../deployed/find';
import type { Options } from '../options';
import { exitCodeOf, printPlan, totalsOf } from '../output/report';
import { print, printable, printJson } from '../output/terminal';
import { Planner } from '../planner';
import { CREDENTIALS, Secrets } from '../secrets';
import { Input } from '../template/input';
import { select } from '../template/selection';
import { marker } from '../template/unknowns';

export async function plan(template: string, options: Options): Promise<number> {
  const input = new Input(template, options);
  const secrets = new Secrets(options);
  const selection = select(input.evaluator(), options.clusterOf);
  const cluster = await Cluster.find(options, secrets);

  const readSecret: Secrets['read'] = async (name, ...rest) =>
    // Without the login there is no chart to look into.
    secrets.has(name) || name === CREDENTIALS ? secrets.read(name, ...rest) : marker(`secret:${name}`);
  const { id, rows } = await cluster.session(
    async (session) => {
      const deployed = await findStack(session, input.stack);
      const rows = await new Planner(session, deployed, { input, selection, secrets }).run();
      return { id: deployed?.state.stackId, rows };
    },
    { readSecret },
  );
  if (options.json) {
    printJson({ stack: id ?? null, totals: totalsOf(rows), changes: rows });
  } else {
    print(printable(`Stack ${id ?? `${input.stack}, which is new,`} in ${cluster.name}`), '');
    printPlan(rows, input.source.template);
  }
  return exitCodeOf(rows);
}
