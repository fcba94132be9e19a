import { withRemarks } from '../../core/contract/failure';
import { Cluster } from '../cluster';
import { type Deployed, findStack } from '../deployed/find';
import { holdStack, refuseCloudFormations, StackRun } from '../deployed/operation';
import { EXIT, type Options } from '../options';
import { confirms, requireTerminal } from '../output/confirm';
import { ProgressOutput } from '../output/progress';
import { printPlan } from '../output/report';
import { printError, printJson } from '../output/terminal';
import { planDestruction } from '../planner';
import { clustersOf, unchosenContextRefusal } from '../safety/cluster';
import { reusedParameters } from '../safety/parameters';
import { comparePlaces, locateTemplate } from '../safety/place';
import { otherProjectRefusal } from '../safety/project';
import { Input, stackNameFor, templateFile } from '../template/input';
import { engineResources } from '../template/selection';

export async function destroy(template: string | undefined, options: Options): Promise<number> {
  const name = stackNameFor(template, options);
  if (!options.yes) requireTerminal(`the deletion of stack ${name}`);
  const cluster = await Cluster.find(options);
  const progress = new ProgressOutput(options.json);
  const deployed = await cluster.session((session) => findStack(session, name));
  refuseCloudFormations(name, deployed);
  if (deployed && template !== undefined) await refuseOtherProject(cluster, deployed, template, options);
  if (cluster.unchosenContext !== undefined) {
    const refusal = unchosenContextRefusal(cluster, name, clustersNamed(deployed, template, options));
    if (refusal) throw refusal;
  }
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

async function refuseOtherProject(
  cluster: Cluster,
  deployed: Deployed,
  template: string,
  options: Options,
): Promise<void> {
  if (options.stackName !== undefined) return;
  const location = locateTemplate(templateFile(template, options));
  if (comparePlaces(deployed.record?.provenance?.place, location) === 'same') return;
  const claimant = { input: read(template, options), location, secrets: cluster.secrets };
  const refusal = await cluster.session((session) => otherProjectRefusal(session, deployed, claimant));
  if (refusal) throw refusal;
}

/** The clusters that the stack was applied for, and those that the template names now. */
function clustersNamed(deployed: Deployed | undefined, template: string | undefined, options: Options): string[] {
  const recorded = deployed?.record?.provenance?.clusters ?? [];
  if (template === undefined) return [...recorded];
  const given = read(template, options);
  const reused = reusedParameters(given.source.template.Parameters, given.parameters, deployed?.record);
  const evaluator = given.withRecorded(reused).evaluator();
  return [...recorded, ...clustersOf(evaluator, engineResources(evaluator))];
}

function read(template: string, options: Options): Input {
  try {
    const input = new Input(template, options);
    input.evaluator();
    return input;
  } catch (error) {
    throw withRemarks(error, ['To destroy the stack without its template, give only --stack-name.']);
  }
}
