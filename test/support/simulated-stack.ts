import { STACK_TYPE, type StackEvent, type StackStatus } from '../../core/cloudformation/stack/state';
import type { World } from './world';

export interface Simulation {
  /** The setting of the root, if the stack is nested. */
  disableRollback?: boolean;
  /** The stack has a root, which holds the true status, settings and events. */
  nested?: boolean;
  /** A failed creation is undone by deleting the stack. */
  onFailure?: 'DELETE';
}

/** What CloudFormation tells the function about a stack whose events a test sends one by one. */
export class SimulatedStack {
  settings: Simulation = {};
  /** The root's events, oldest first. */
  readonly events: StackEvent[] = [];
  commits = 0;
  private status: StackStatus = 'NOT_CREATED';

  constructor(
    private readonly world: World,
    private readonly name = 'stack',
  ) {}

  get rootId() {
    return this.world.stackId(this.settings.nested ? `${this.name}-root` : this.name);
  }

  /** Gives the root this status, with an event. From now on the stack can be asked. */
  enter(wanted: StackStatus, time = new Date()) {
    const { rootId, events, settings } = this;
    const isUndone = wanted === 'ROLLBACK_IN_PROGRESS';
    const status = isUndone && settings.onFailure ? 'DELETE_IN_PROGRESS' : wanted;
    if (status !== this.status) {
      events.push({ time: time.toISOString(), logicalId: this.name, type: STACK_TYPE, physicalId: rootId, status });
    }
    this.status = status;
    const { stacks } = this.world.cloud.stackDescriptions;
    stacks.set(rootId, () => ({ status, events, disableRollback: settings.disableRollback, physicalIds: {} }));
    if (!settings.nested) return;
    const nested = { status: isUndone ? 'DELETE_IN_PROGRESS' : status, disableRollback: true, rootId, physicalIds: {} };
    stacks.set(this.world.stackId(this.name), () => nested);
  }

  /** The running creation or update has succeeded. */
  commit() {
    this.enter(this.commits++ === 0 ? 'CREATE_COMPLETE' : 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
  }
}
