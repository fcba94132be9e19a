import { createInterface } from 'node:readline/promises';
import { Failure } from '../../core/contract/failure';
import { Cluster } from '../cluster';
import { findStack } from '../deployed/find';
import { holdStack, refuseCloudFormations, StackRun } from '../deployed/operation';
import { EXIT, type Options } from '../options';
import { ProgressOutput } from '../output/progress';
import { printPlan } from '../output/report';
import { printError, printJson } from '../output/terminal';
import { planDestruction } from '../planner';
import { stackOf } from '../template/input';

export async function destroy(template: string | undefined, options: Options): Promise<number> {
  const name = stackOf(template, options);
  if (!options.yes && !process.stdin.isTTY) {
    throw new Failure(`There is no terminal to confirm the deletion of stack ${name}`, { remedy: 'Add --yes.' });
  }
  const cluster = await Cluster.find(options);
  const progress = new ProgressOutput(options.json);
  const deployed = await cluster.session((session) => findStack(session, name));
  refuseCloudFormations(name, deployed);
  if (!deployed) {
    progress.note(`There is no stack ${name} in ${cluster.name}.`);
    if (options.json) printJson({ stack: name, status: 'NOT_CREATED', changes: [], failures: [] });
    return EXIT.fine;
  }
  if (!options.yes) {
    if (!options.json) printPlan(await cluster.session((session) => planDestruction(session, deployed)));
    if (!(await confirms(`Delete stack ${name} from ${cluster.name}?`))) return EXIT.found;
  }

  progress.note(`Deleting stack ${name} from ${cluster.name}.`);
  return holdStack(cluster, name, progress, async (held) => {
    const { stack, record } = new StackRun(held, progress);
    const { succeeded, status, failures } = await stack.delete();
    await (succeeded ? held.store.remove() : held.store.save(record));
    if (options.json) printJson({ stack: stack.state.stackId, status, changes: progress.changes, failures });
    if (!succeeded) printError(`${failures[0]?.logicalId}: ${failures[0]?.reason} (${status})`);
    return succeeded ? EXIT.fine : EXIT.found;
  });
}

async function confirms(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
