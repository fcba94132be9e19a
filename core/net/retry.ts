import { Failure, messageOf } from '../contract/failure';
import { type Deadline, OutOfTime } from './deadline';

/** For faults that are expected to pass: only the deadline ends the retries. */
export const UNTIL_DEADLINE = Infinity;

/** Pauses that start short, because most waits are, and settle at two seconds. */
export function backoffMs(attempt: number): number {
  return Math.min(2000, 20 * 1.5 ** attempt) * (0.75 + Math.random() / 4);
}

/** Repeats `attempt` while it throws a Failure with `retryForMs`. At the deadline, the last such cause is reported. */
export async function retry<T>(deadline: Deadline, attempt: () => Promise<T>): Promise<T> {
  const started = Date.now();
  let last: Failure | undefined;
  for (let count = 0; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof OutOfTime) throw last ? new OutOfTime(last.message) : error;
      if (!(error instanceof Failure) || Date.now() - started >= (error.details.retryForMs ?? 0)) throw error;
      last = error;
      if (!(await deadline.sleep(error.details.retryAfterMs ?? backoffMs(count)))) throw new OutOfTime(messageOf(last));
    }
  }
}
