import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { ResourceRequest, ResourceResponse } from '../../core/cloudformation/stack/handler';
import { Stack, type StackOptions } from '../../core/cloudformation/stack/stack';
import { emptyState, type StackEvent } from '../../core/cloudformation/stack/state';
import { Failure, messageOf } from '../../core/contract/failure';
import { AWS_LIMITS } from '../../core/contract/limits';
import { orderOf, type Request, stackName } from '../../core/engine/claims/request';
import { Lock } from '../../core/engine/locks/lock';
import { type Door, perform } from '../../core/engine/perform';
import { Report } from '../../core/engine/session/report';
import type { Session } from '../../core/engine/session/session';
import { phaseOf } from '../../core/engine/session/stack-phase';
import { Deadline } from '../../core/net/deadline';
import { usedIn } from '../../core/secrets/redact';
import { type Cluster, LONGEST_RUN_MS } from '../cluster';
import type { ProgressOutput } from '../output/progress';
import { desiredOf } from '../template/resource-types';
import { sink } from '../template/sink';
import { type Deployed, findStack } from './find';
import { type Inputs, RecordStore, type StackRecord } from './record';

/** Comes early when the user interrupts. */
class InterruptibleDeadline extends Deadline {
  override readonly signal: AbortSignal;

  constructor(
    milliseconds: number,
    private readonly interrupt: AbortSignal,
  ) {
    super(Date.now() + milliseconds);
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    setTimeout(() => controller.abort(), milliseconds).unref();
    interrupt.addEventListener('abort', () => controller.abort());
    this.signal = controller.signal;
  }

  override remainingMs(): number {
    return this.interrupt?.aborted ? 0 : super.remainingMs();
  }
}

/** Takes CloudFormation's place for one `apply` or `destroy`: hands each request to the engine, and keeps the record. */
export class StackRun {
  readonly stack: Stack;
  readonly record: StackRecord;
  private readonly lastGood: Inputs;

  constructor(
    private readonly held: HeldStack,
    private readonly progress: ProgressOutput,
    private readonly settings: Pick<StackOptions, 'lookup' | 'onEvent'> & {
      interrupt?: AbortSignal;
      noEcho?: readonly string[];
      inputs?: Inputs;
    } = {},
  ) {
    const { name, deployed } = held;
    this.stack = new Stack({
      name,
      state: deployed?.state ?? emptyState(newStackId(name)),
      lookup: settings.lookup,
      handler: (request) => this.handle(request),
      onEvent: (event: StackEvent) => {
        this.noteInputs();
        progress.event(event);
        settings.onEvent?.(event);
      },
    });
    this.record = { requests: {}, clock: 0, ...(deployed?.record ?? { noEcho: [] }), state: this.stack.state };
    const { baseline, parameters } = this.stack.state;
    const { lastGood, provenance } = this.record;
    this.lastGood = (baseline && lastGood) ?? { parameters, provenance };
  }

  /**
   * Records the run's inputs from its first event on, as a run that is killed or not rolled back leaves objects that
   * were made from them. The rollback of an update brings back the last good ones.
   */
  private noteInputs(): void {
    const { record, settings, lastGood } = this;
    const { state } = record;
    if (!settings.inputs) return;
    const { parameters, provenance } = state.status.startsWith('UPDATE_ROLLBACK') ? lastGood : settings.inputs;
    state.parameters = parameters;
    record.provenance = provenance;
    record.lastGood = state.baseline && lastGood;
  }

  private async handle(asked: ResourceRequest): Promise<ResourceResponse> {
    const { record } = this;
    const { LogicalResourceId: logicalId, ResourceProperties: properties, PhysicalResourceId: heldId } = asked;
    const now = (record.clock = Math.max(Date.now(), record.clock + 1));
    const request: Request = {
      stackId: asked.StackId,
      logicalId,
      id: asked.RequestId,
      order: orderOf(now, now),
      startedAt: Date.now(),
    };
    record.requests[logicalId] = request.id;
    record.noEcho &&= [...new Set([...record.noEcho, ...usedIn(properties, this.settings.noEcho ?? [])])];

    const timeoutMs = 1000 * (Number(properties.ServiceTimeout) || AWS_LIMITS.serviceTimeoutSeconds);
    // The requests that come after an interrupt are its rollback.
    const interrupt =
      this.settings.interrupt?.aborted || asked.RequestType === 'Delete' ? undefined : this.settings.interrupt;
    const deadline = interrupt ? new InterruptibleDeadline(timeoutMs, interrupt) : Deadline.after(timeoutMs);
    const phase = phaseOf(this.stack.state.status);
    const { cluster, store } = this.held;
    const report = new Report();
    const settings = {
      report,
      askStack: async () => phase,
      log: this.progress.logOf(logicalId),
    };
    const door: Door = {
      describe: desiredOf,
      inCluster: async (_named, work) => {
        await store.save(record);
        const recorded = (session: Session): ReturnType<typeof work> =>
          work(session).finally(() => this.progress.record(logicalId, session.changes));
        return cluster.session(recorded, { ...settings, deadline });
      },
    };
    const { physicalId, outputs, error } = await perform(door, {
      verb: asked.RequestType,
      request,
      type: asked.ResourceType,
      properties,
      // Going forward, `apply` sends an Update with the same properties to repair drift.
      oldProperties: phase.rollingBack ? asked.OldResourceProperties : undefined,
      physicalId: heldId,
    });
    if (!error) return { Status: 'SUCCESS', PhysicalResourceId: physicalId, Data: outputs };
    for (const line of report.lines((text) => sink.redact(text))) this.progress.note(line);
    return {
      Status: 'FAILED',
      PhysicalResourceId: physicalId,
      Reason: interrupt?.aborted ? 'Interrupted.' : messageOf(error),
    };
  }
}

export function newStackId(name: string): string {
  return `cfn-kubernetes:stack/${name}/${randomUUID()}`;
}

/** A stack that no other `apply` or `destroy` is working on. */
export interface HeldStack {
  readonly name: string;
  readonly cluster: Cluster;
  readonly session: Session;
  readonly store: RecordStore;
  readonly deployed?: Deployed;
}

export async function holdStack<T>(
  cluster: Cluster,
  stack: string,
  progress: ProgressOutput,
  work: (held: HeldStack) => Promise<T>,
): Promise<T> {
  const name = stackName(stack);
  const now = Date.now();
  const request = { stackId: name, logicalId: '*', id: randomUUID(), order: orderOf(now, now), startedAt: now };
  const holding = async (unlocked: Session): Promise<T> => {
    if (await Lock.isTaken(unlocked, request)) progress.note(`Waiting for another run on stack ${name} to end.`);
    return Lock.take(unlocked, request, 'delete', async (session) => {
      const store = new RecordStore(session, name);
      const deployed = await findStack(session, stack, store);
      refuseCloudFormations(stack, deployed);
      return work({ name, cluster, session, store, deployed });
    });
  };
  return cluster.session(holding, { deadline: Deadline.after(LONGEST_RUN_MS) });
}

export function refuseCloudFormations(stack: string, deployed: Deployed | undefined): void {
  if (deployed ? deployed.record : stack === stackName(stack)) return;
  throw new Failure(`Stack ${deployed?.state.stackId ?? stack} is not one that apply created`, {
    remedy: 'Change or delete it through CloudFormation, or choose another --stack-name.',
  });
}
