import type { Mapping } from '../core/contract/schema';
import type { Operation, Performed } from '../core/engine/perform';
import type { SessionOptions } from '../core/engine/session/session';
import type { Deadline } from '../core/net/deadline';

/** What one invocation is to do for a resource. */
export interface Invocation {
  readonly operation: Operation;
  readonly options: SessionOptions;
  /** The last defence against work that ignores its deadline. */
  readonly cutOff: Deadline;
  /** What the invocation before this one has handed on. */
  readonly carried?: Mapping;
}

export type InvocationResult = Performed & Pick<Invocation, 'carried'>;

/** Carries out the events of some types of resource. It never throws. */
export type Performer = (invocation: Invocation) => Promise<InvocationResult>;
