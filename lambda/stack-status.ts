import { messageOf } from '../core/contract/failure';
import { phaseOf, type StackPhase } from '../core/engine/session/stack-phase';
import { Deadline } from '../core/net/deadline';
import type { Log } from '../core/net/log';
import { PromiseCache } from '../core/net/promise-cache';

// A closed VPC has no way to CloudFormation, and an event may lose two seconds to that.
const PATIENCE_MS = 1700;
// Events are read only from a stack that has answered, but there may be many pages of them.
const EVENTS_PATIENCE_MS = 20_000;

/** Asks the event's stack what it is doing, at most once and briefly. */
export function askingStack(stackId: string, log: Log): () => Promise<StackPhase | undefined> {
  const unknown =
    (action: string) =>
    (error: unknown): undefined =>
      void log({ action, why: messageOf(error) });
  const ask = async (): Promise<StackPhase> => {
    const deadline = Deadline.after(PATIENCE_MS);
    const { describeRoot, hasCommittedSince, isCommitted } = await import('../core/aws/cloudformation');
    const { id, status, rollbackOff } = await describeRoot(stackId, deadline);
    const commits = new PromiseCache<boolean | undefined>();
    const lookForCommit = (time: number): Promise<boolean | undefined> =>
      hasCommittedSince(id, time, Deadline.after(EVENTS_PATIENCE_MS)).catch(unknown('stack events unknown'));
    return {
      ...phaseOf(status),
      rollbackOff,
      hasCommittedSince: async (time) => isCommitted(status) || commits.obtain(String(time), () => lookForCommit(time)),
    };
  };
  let answer: Promise<StackPhase | undefined> | undefined;
  return () => (answer ??= ask().catch(unknown('stack status unknown')));
}
