import type { StackStatus } from '../../core/cloudformation/stack/state';
import type { Outcome, SendOptions } from '../../scripts/local/cloudformation/custom-resources';
import type { Properties } from '../../scripts/local/cloudformation/event';
import type { LocalFunction } from '../../scripts/local/lambda/function';
import type { Simulation } from './simulated-stack';
import type { World } from './world';

export interface ResourceOptions {
  /** The stack's name. Default: one stack for the whole test file. */
  stack?: string;
  /** Default: Custom::Kubernetes. */
  type?: string;
  /** Default: the world's own. */
  function?: LocalFunction;
  /**
   * The stack can be asked, and has the status that goes with each event. It must be this test's own. It commits at
   * `cleanup()`, and when `update` or `delete` follows a Create that succeeded.
   */
  described?: boolean | Simulation;
}

interface State {
  physicalId: string;
  properties: Properties;
}

/** One custom resource, which remembers its id and properties between events as CloudFormation does. */
export class Resource {
  readonly outcomes: Outcome[] = [];
  private last?: [string, 'Create' | 'Update' | 'Delete', object];
  private current?: State;
  /** The state before an update that is neither cleaned up nor rolled back yet. */
  private previous?: State;
  /** How often the stack had committed when the Create succeeded. */
  private commitsAtCreation?: number;

  constructor(
    private readonly world: World,
    readonly logicalId: string,
    private readonly options: ResourceOptions,
  ) {}

  get physicalId() {
    return this.current?.physicalId;
  }

  async create(properties: Properties, options?: SendOptions): Promise<Outcome> {
    // Until a reply names one, CloudFormation goes by an id of its own making.
    const invented = `stack-${this.logicalId}-1A2B3C4D5E6F`;
    this.current = { physicalId: invented, properties };
    const outcome = await this.send('CREATE', 'Create', { properties }, options);
    this.current = { physicalId: outcome.physicalId ?? invented, properties };
    this.commitsAtCreation = outcome.status === 'SUCCESS' ? this.simulation?.commits : undefined;
    return outcome;
  }

  /**
   * A successful update is followed by its cleanup, whose outcome is given instead if that fails.
   * After a failure, or with `cleanup: false`, the test goes on with `cleanup()` or `rollback()`.
   */
  async update(properties: Properties, { cleanup = true, ...options }: SendOptions & { cleanup?: boolean } = {}) {
    this.commitCreation();
    const old = (this.previous = this.current!);
    const outcome = await this.send('UPDATE', 'Update', { ...old, properties, oldProperties: old.properties }, options);
    this.current = { physicalId: outcome.physicalId ?? old.physicalId, properties };
    const cleaned = cleanup && outcome.status === 'SUCCESS' ? await this.cleanup() : undefined;
    return cleaned && cleaned.status !== 'SUCCESS' ? cleaned : outcome;
  }

  /** Deletes the old id if the update replaced it. Otherwise there is no event and no outcome. */
  async cleanup(options?: SendOptions): Promise<Outcome | undefined> {
    this.simulation?.commit();
    const old = this.previous!;
    this.previous = undefined;
    return old.physicalId === this.physicalId
      ? undefined
      : this.send('UPDATE_COMPLETE_CLEANUP', 'Delete', old, options);
  }

  /**
   * An update that kept its id is undone by a reverse Update, and a replacement by a Delete of the new id, after a
   * reverse Update if `reverseUpdate` is set. Gives the first failure, else the last outcome.
   */
  async rollback({ reverseUpdate = false, ...options }: SendOptions & { reverseUpdate?: boolean } = {}) {
    const [old, abandoned] = [this.previous!, this.current!];
    this.previous = undefined;
    this.current = old;
    if (reverseUpdate || old.physicalId === abandoned.physicalId) {
      const reverse = { ...abandoned, properties: old.properties, oldProperties: abandoned.properties };
      const outcome = await this.send('UPDATE_ROLLBACK', 'Update', reverse, options);
      if (outcome.status !== 'SUCCESS') return outcome;
      this.current = { ...old, physicalId: outcome.physicalId! };
      if (outcome.physicalId === abandoned.physicalId) return outcome;
    }
    return this.send('UPDATE_ROLLBACK_COMPLETE_CLEANUP', 'Delete', abandoned, options);
  }

  /** Sends the last request again as a new one, as continuing a failed rollback does. */
  repeatLast(): Promise<Outcome> {
    const [phase, type, state] = this.last!;
    return this.send(phase, type, { ...state, physicalId: this.outcomes.at(-1)!.physicalId });
  }

  delete(options?: SendOptions): Promise<Outcome> {
    this.commitCreation();
    return this.send('DELETE', 'Delete', this.current!, options);
  }

  /** The Delete with which a stack takes back a Create. */
  undoCreate(options?: SendOptions): Promise<Outcome> {
    return this.send('ROLLBACK', 'Delete', this.current!, options);
  }

  private get simulation() {
    const { described, stack } = this.options;
    return described ? Object.assign(this.world.simulatedStack(stack), { settings: Object(described) }) : undefined;
  }

  private commitCreation() {
    const { simulation } = this;
    if (simulation && simulation.commits === this.commitsAtCreation) simulation.commit();
  }

  private async send(phase: string, type: 'Create' | 'Update' | 'Delete', state: object, options?: SendOptions) {
    this.last = [phase, type, state];
    this.simulation?.enter(`${phase}_IN_PROGRESS` as StackStatus);
    const event = this.world.event(type, { ...this.options, logicalId: this.logicalId, ...state });
    const outcome = await this.world.send(event, options);
    this.outcomes.push(outcome);
    return outcome;
  }
}
