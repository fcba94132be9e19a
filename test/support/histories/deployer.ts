import type { LocalDeployOptions } from '../../../scripts/local/cloudformation/described-stack';
import type { LocalFunction } from '../../../scripts/local/lambda/function';
import { localStack } from '../stack';
import type { World } from '../world';
import { type Courier, FAILING_TYPE } from './courier';
import { type Design, resourcesOf, type Setting } from './design';
import type { Dice } from './dice';

export const FAILURES = ['a later resource fails', 'a sibling fails', 'it fails half way', 'it never answers'] as const;

/** What is the same throughout one history. */
export interface Habits {
  /** The function can ask CloudFormation about the stack. */
  canAsk: boolean;
  /** The resources are in a nested stack. */
  nested: boolean;
  rollbackOffOneIn: number;
}

export interface Plan {
  failure?: (typeof FAILURES)[number];
  rollbackOff: boolean;
}

const COMMITS = ['CREATE_COMPLETE', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS'];

/** Takes stacks of one name through CloudFormation's operations, one stack after another. */
export class Deployer {
  /** Of every stack, nested or not, that has sent a request. */
  readonly stackIds = new Set<string>();
  readonly failedDeletes: object[] = [];
  private readonly name: string;
  private stack?: ReturnType<typeof localStack>;
  private lives = 0;
  private onCommit?: () => Promise<void>;
  private committing?: Promise<void>;

  constructor(
    private readonly world: World,
    private readonly provider: LocalFunction,
    private readonly courier: Courier,
    private readonly setting: Setting,
    private readonly habits: Habits,
  ) {
    this.name = world.uniqueName('stack');
  }

  get exists() {
    return this.stack !== undefined;
  }

  /** A nested stack gets a new name each time, so what an earlier one left is not its own. */
  get hasAnotherName() {
    return this.habits.nested && this.lives > (this.exists ? 1 : 0);
  }

  get physicalIds() {
    return Object.values(this.stack?.state.resources ?? {}).map(({ physicalId }) => physicalId);
  }

  /**
   * Creates or updates the stack, and brings it to rest. With rollback off, a failure is followed by a retry or a
   * rollback by hand. No request of the cleanup is sent until `onCommit` has finished.
   */
  async deploy(last: Design, next: Design, { failure, rollbackOff }: Plan, dice: Dice, onCommit: () => Promise<void>) {
    const isCreation = !this.stack;
    const stack = (this.stack ??= this.newStack());
    this.onCommit = onCommit;
    const options: LocalDeployOptions = {
      replacementRollback: dice.pick(['DeleteOnly', 'ReverseUpdate'] as const),
      disableRollback: rollbackOff,
      ...(isCreation && !rollbackOff && dice.oneIn(2) && { onFailure: 'DELETE' }),
    };
    this.courier.log.push(`  ${JSON.stringify(options)}`);
    let outcome = await (failure ? this.fail(last, next, failure, dice, options) : this.update(next, options));
    this.courier.victim = undefined;
    const isHalted = rollbackOff && failure !== undefined;
    const retried = isHalted && !dice.oneIn(4);
    if (isHalted) this.courier.log.push(retried ? '  a retry' : '  a rollback by hand');
    if (retried) outcome = await this.update(next, { ...options, disableRollback: !dice.oneIn(3) });
    else if (isHalted) outcome = await stack.rollback(options);
    await Promise.all([this.committing, this.courier.settle()]);

    const committed = /^(CREATE|UPDATE)_COMPLETE$/.test(outcome.status);
    const undone = options.onFailure ? 'DELETE_COMPLETE' : `${isCreation ? '' : 'UPDATE_'}ROLLBACK_COMPLETE`;
    if (!committed && !retried) expect(outcome).toMatchObject({ status: undone });
    if (!committed && isCreation) this.stack = undefined;
    return { committed, retried, failures: outcome.failures };
  }

  async delete() {
    expect(await this.stack!.delete()).toMatchObject({ status: 'DELETE_COMPLETE', failures: [] });
    this.stack = undefined;
  }

  private fail(last: Design, next: Design, failure: Plan['failure'], dice: Dice, options: LocalDeployOptions) {
    const design = structuredClone(next);
    const ids = Object.keys(design);
    const changed = ids.filter((id) => JSON.stringify(design[id].objects) !== JSON.stringify(last[id]?.objects));
    const target = dice.pick(changed.length > 0 ? changed : ids);
    if (failure === 'it fails half way') design[target].broken = dice.pick(['object', 'addition'] as const);
    if (failure === 'it never answers') this.courier.victim = target;
    const isSibling = failure === 'a sibling fails';
    const Failing = { Type: FAILING_TYPE, DependsOn: isSibling ? [] : ids };
    return this.update(design, { ...options, abandonCreates: isSibling }, { Failing });
  }

  private update(design: Design, options: LocalDeployOptions, others = {}) {
    return this.stack!.update({ Resources: { ...resourcesOf(design, this.setting), ...others } }, options);
  }

  private newStack() {
    const { world, name, habits } = this;
    this.lives++;
    return localStack(
      world,
      { Resources: {} },
      {
        name,
        function: this.provider,
        nestedStackOf: (logicalId) => (habits.nested && logicalId !== 'Failing' ? 'Nested' : undefined),
        onEvent: (event) => {
          if (event.status === 'DELETE_FAILED') this.failedDeletes.push(event);
          if (event.logicalId === name && COMMITS.includes(event.status)) this.committing = this.onCommit!();
        },
        intercept: async (request) => {
          this.stackIds.add(request.StackId);
          if (!habits.canAsk) world.cloud.stackDescriptions.stacks.delete(request.StackId);
          await this.committing;
          return this.courier.deliver(request);
        },
      },
    );
  }
}
