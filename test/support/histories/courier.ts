import { setTimeout as sleep } from 'node:timers/promises';
import type { Outcome } from '../../../scripts/local/cloudformation/custom-resources';
import type { ResourceEvent } from '../../../scripts/local/cloudformation/event';
import type { FaultProxy } from '../../../scripts/local/network/fault-proxy';
import type { ResourceRequest } from '../../../core/cloudformation/stack/handler';
import { ageLease, sendAndKill } from '../claims';
import { nextSecond } from '../next-second';
import type { World } from '../world';
import { isRelease } from './design';
import { Dice } from './dice';

/** A resource of someone else's type, whose creation fails. */
export const FAILING_TYPE = 'Custom::Failing';

const MOST_REQUESTS = 16;
const MOST_HELM_REQUESTS = 50;

/** Delivers a stack's requests as Lambda may: late, twice, or to a process that dies. */
export class Courier {
  readonly counts = { events: 0, helmEvents: 0, duplicates: 0, kills: 0 };
  /** What happened since the last `begin`. */
  log: string[] = [];
  /** The next Create or Update of this resource is killed and never retried. */
  victim?: string;
  /** No request is killed, as that takes over the proxy's faults. */
  isSpared = false;
  private readonly running: Promise<unknown>[] = [];
  private readonly answered: ResourceEvent[] = [];
  private seed = '';
  private updated = new Set<string>();
  private said?: string = '';

  constructor(
    private readonly world: World,
    private readonly proxy: FaultProxy,
    private readonly stateNamespace: string,
  ) {}

  begin(seed: string) {
    this.seed = seed;
    this.log = [];
    this.victim = undefined;
  }

  deliver(request: ResourceRequest): Promise<Outcome> {
    const delivery = this.carry(request);
    this.running.push(delivery);
    return delivery;
  }

  /** Waits for the Creates that the stack has stopped waiting for. */
  async settle() {
    await Promise.all(this.running.splice(0));
  }

  /** Since the last report: who was sent an Update, and the replies' reasons unless a kill may have lost one. */
  takeReport() {
    const { updated, said } = this;
    [this.updated, this.said] = [new Set(), ''];
    return { updated, said };
  }

  /** Delivers a recent event once more, after the stack has moved on. */
  async echo(dice: Dice) {
    if (this.answered.length === 0) return;
    this.counts.duplicates++;
    await this.send(dice.pick(this.answered.slice(-6)), 'late duplicate');
  }

  private async carry(request: ResourceRequest): Promise<Outcome> {
    const { RequestType: type, LogicalResourceId: id, PhysicalResourceId: physicalId } = request;
    // Dice of its own, because requests run in parallel and their order is not fixed.
    const dice = new Dice(`${this.seed}/${type}/${id}/${this.log.filter((line) => line.includes(` ${id} `)).length}`);
    if (request.ResourceType === FAILING_TYPE) {
      await sleep(dice.below(100));
      return { status: type === 'Delete' ? 'SUCCESS' : 'FAILED', reason: 'Meant to fail', data: {} } as Outcome;
    }
    const overtakesCreate = !!physicalId && !physicalId.startsWith('cfnk8s-');
    // CloudFormation gives up on a Create seconds after it, not within the same one.
    if (overtakesCreate) await nextSecond();
    const event = this.world.cloud.cloudFormation.event(request);
    this.counts.events++;
    if (type === 'Update') this.updated.add(id);
    if (isRelease(id)) this.counts.helmEvents++;
    await sleep(type === 'Create' && dice.oneIn(10) ? 1500 : dice.below(30));

    const isVictim = type !== 'Delete' && this.victim === id;
    if (!this.isSpared && (isVictim || dice.oneIn(12))) {
      if (isVictim) this.victim = undefined;
      const requests = dice.below(isRelease(id) ? MOST_HELM_REQUESTS : MOST_REQUESTS);
      const outcome = await sendAndKill(this.world, this.proxy, event, requests);
      this.note(outcome, `to be killed at request ${requests}`);
      if (outcome.killed) this.counts.kills++;
      if (outcome.killed) this.said = undefined;
      // A Create and the Delete that overtakes it run at once, so the lease may be that of the one that still lives.
      if (outcome.killed && type !== 'Create' && !overtakesCreate)
        await ageLease(this.world, event, this.stateNamespace);
      if (isVictim) return { ...outcome, status: 'TIMEOUT', physicalId: undefined };
      if (!outcome.killed) return outcome;
    }
    const twice = dice.oneIn(10);
    if (twice) this.counts.duplicates++;
    const [outcome] = await Promise.all([this.send(event, ''), twice && this.send(event, 'duplicate')]);
    // A rollback that never reached the cluster has left nothing there that could stop a late duplicate.
    if (!/-(unwritten|unclaimed)/.test(outcome.physicalId ?? '') || !this.isSpared) this.answered.push(event);
    return outcome;
  }

  private async send(event: ResourceEvent, how: string) {
    const outcome = await this.world.send(event);
    this.note(outcome, how);
    return outcome;
  }

  private note({ event, status, physicalId, reason, logs }: Outcome, how: string) {
    if (this.said !== undefined) this.said += `${reason ?? ''}\n`;
    const asked = `${event.RequestType} ${event.LogicalResourceId} ${event.PhysicalResourceId ?? ''} ${how}`;
    const actions = logs.split('\n').filter((line) => line && !/"(received|answering)"/.test(line));
    const brief = actions.map((line) => `    ${line.replace(/"(resource|request)":"[^"]*",?/g, '')}`);
    this.log.push([`  ${asked} -> ${status} ${physicalId ?? ''} ${reason ?? ''}`, ...brief].join('\n'));
  }
}
