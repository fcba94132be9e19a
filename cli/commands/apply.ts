import { setMaxListeners } from 'node:events';
import type { StackOutcome } from '../../core/cloudformation/stack/stack';
import {
  isSameResource,
  isSettled,
  type ResourceState,
  type StackEvent,
  type StackState,
} from '../../core/cloudformation/stack/state';
import { Evaluator } from '../../core/cloudformation/template/evaluate';
import { splitAttribute } from '../../core/cloudformation/template/intrinsics';
import { own, type TemplateSource } from '../../core/cloudformation/template/template';
import { Failure } from '../../core/contract/failure';
import { Cluster } from '../cluster';
import { isIntact } from '../deployed/drift';
import { usedIn } from '../deployed/no-echo';
import { type HeldStack, holdStack, StackRun } from '../deployed/operation';
import { EXIT, type Options } from '../options';
import { ProgressOutput } from '../output/progress';
import { print, printable, printError, printJson } from '../output/terminal';
import { Secrets } from '../secrets';
import { Input } from '../template/input';
import { select, type Selection } from '../template/selection';
import { sink } from '../template/sink';
import { standalone } from '../template/standalone';
import { withMarkers } from '../template/unknowns';

export async function applyStack(template: string, options: Options): Promise<number> {
  const input = new Input(template, options);
  const secrets = new Secrets(options);
  const selection = select(input.evaluator(), options.clusterOf);
  const source = standalone(input, selection, secrets);
  const cluster = await Cluster.find(options, secrets);
  const progress = new ProgressOutput(options.json);
  progress.note(`Applying stack ${input.stack} to ${cluster.name}.`);

  return holdStack(cluster, input.stack, progress, async (held) => {
    if (options.stackName === undefined) refuseStranger(held, selection);
    await unsettleDrifted(held, selection);
    const { outcome, state, interrupted } = await deploy(held, progress, input, source, options);
    const { status, failures } = outcome;
    // Attributes are safe to print, because the engine refuses an output that holds a secret.
    sink.allow(Object.values(state.resources).map(({ attributes }) => attributes));
    const outputs = outcome.succeeded ? outputsOf(input, state) : {};
    if (options.json) printJson({ stack: state.stackId, status, changes: progress.changes, failures, outputs });
    else print(...Object.entries(outputs).map(([name, value]) => printable(`${name} = ${value}`)));
    if (outcome.succeeded && failures.length === 0) return EXIT.fine;
    printError(`${failures[0] ? `${failures[0].logicalId}: ${failures[0].reason}` : 'Interrupted.'} (${status})`);
    return interrupted ? EXIT.interrupted : EXIT.found;
  });
}

async function deploy(
  held: HeldStack,
  progress: ProgressOutput,
  input: Input,
  source: TemplateSource,
  options: Options,
): Promise<{ outcome: StackOutcome; state: StackState; interrupted: boolean }> {
  const { lookup, parameters } = input;
  const noEcho = input.hiddenValues();
  const signal = onInterrupt(progress);
  const undeleted: ResourceState[] = [];
  const all = ({ resources, replaced }: StackState): ResourceState[] => [...Object.values(resources), ...replaced];
  const onEvent = ({ status, logicalId, physicalId }: StackEvent): void => {
    if (status !== 'DELETE_FAILED') return;
    undeleted.push(...all(stack.state).filter((one) => one.logicalId === logicalId && one.physicalId === physicalId));
  };
  const { stack, record }: StackRun = new StackRun(held, progress, { lookup, onEvent, interrupt: signal, noEcho });
  const outcome = await stack.deploy(source, { parameters, signal, disableRollback: !options.rollback });
  const { state } = stack;
  // CloudFormation abandons a resource that its cleanup fails to delete. The command tries again in the next run.
  const abandoned = undeleted.filter((one) => !all(state).some((other) => isSameResource(one, other)));
  state.replaced.push(
    ...abandoned.map((one) => ({ ...one, deletionPolicy: undefined, updateReplacePolicy: undefined })),
  );

  // After a success every resource has this run's properties, whichever version applied the earlier ones.
  const applied = all(state).map(({ properties }) => properties);
  if (outcome.succeeded) record.noEcho = usedIn(applied, [...(record.noEcho ?? []), ...noEcho]);

  const isGone =
    state.status === 'ROLLBACK_COMPLETE' &&
    !(await held.session.claims.list()).some(({ stackId }) => stackId === state.stackId);
  await (isGone ? held.store.remove() : held.store.save(record));
  return { outcome, state, interrupted: signal.aborted };
}

/**
 * Refuses a stack that shares no resource with the template. A stack is named after its file by default, so a second
 * project's template.yaml would delete the first project's resources as removed.
 */
function refuseStranger({ name, deployed }: HeldStack, selection: Selection): void {
  const held = Object.keys(deployed?.state.resources ?? {});
  if (held.length === 0 || held.some((id) => selection.has(id))) return;
  throw new Failure(`Stack ${name} exists, and has none of this template's resources`, {
    remedy: `Choose another --stack-name, or confirm with --stack-name ${name} to replace ${held.join(', ')}.`,
  });
}

/** A resource whose objects have drifted is applied again, even if its properties are the same. */
async function unsettleDrifted({ cluster, deployed }: HeldStack, selection: Selection): Promise<void> {
  if (!deployed) return;
  const { resources } = deployed.state;
  for (const resource of Object.values(resources).filter((one) => isSettled(one) && selection.has(one.logicalId))) {
    if (await cluster.session((session) => isIntact(session, deployed, resource, cluster.secrets))) continue;
    resources[resource.logicalId] = { ...resource, status: 'UPDATE_FAILED' };
  }
}

function onInterrupt(progress: ProgressOutput): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(EXIT.interrupted);
      progress.note('Stopping. Interrupt again to quit at once: the next apply or destroy carries on from there.');
      controller.abort();
    });
  }
  return controller.signal;
}

function outputsOf({ source, parameters, lookup }: Input, { resources, stackId }: StackState): Record<string, string> {
  const fromStack = (name: string): unknown => {
    const [id, attribute] = splitAttribute(name);
    const resource = own(resources, id);
    if (!resource) return name === 'AWS::StackId' ? stackId : lookup(name);
    return attribute === undefined ? resource.physicalId : own(resource.attributes, attribute);
  };
  const outputs = new Evaluator(source, { parameters, lookup: fromStack }).outputs();
  return Object.fromEntries(outputs.map(({ name, value }) => [name, withMarkers(value) as string]));
}
