import { messageOf } from '../core/contract/failure';
import type { StackPhase } from '../core/engine/rules/direction';
import { Deadline } from '../core/net/deadline';
import type { Log } from '../core/net/log';

// A closed VPC has no way to CloudFormation, and an event may lose two seconds to that.
const PATIENCE_MS = 1700;

/** Asks the event's stack what it is doing, at most once and briefly. */
export function askingStack(stackId: string, log: Log): () => Promise<StackPhase | undefined> {
  let answer: Promise<StackPhase | undefined> | undefined;
  const ask = async (): Promise<StackPhase> => {
    const deadline = Deadline.after(PATIENCE_MS);
    return (await import('../core/aws/cloudformation')).describeStack(stackId, deadline);
  };
  return () =>
    (answer ??= ask().catch((error: unknown) => void log({ action: 'stack status unknown', why: messageOf(error) })));
}
