import { Failure, type FailureDetails } from '../contract/failure';
import { type Deadline, OutOfTime } from './deadline';

/** For faults that are expected to pass: only the deadline ends the retries. */
export const UNTIL_DEADLINE = Infinity;

/** Pauses that start short, because most waits are, and settle at two seconds. */
export function backoffMs(attempt: number): number {
  return Math.min(2000, 20 * 1.5 ** attempt) * (0.75 + Math.random() / 4);
}

/** What an attempt returns to be made again. If time runs out, `why` is the cause that is reported. */
export class NotYet {
  readonly failure: Failure;

  constructor(why: string, details: FailureDetails = {}) {
    this.failure = new Failure(why, { retryForMs: UNTIL_DEADLINE, ...details });
  }
}

/** Shared by the requests to one server, so that their waits for its caches do not add up. */
export interface CacheWaits {
  /** A refusal has outlasted its `staleForMs`, so the server's caches are not what is behind. */
  wasInVain?: boolean;
}

/**
 * Repeats `attempt` while it returns NotYet, or throws a Failure with `retryForMs`. With `cacheWaits`, `staleForMs` counts
 * too. At the deadline, the last such cause is reported.
 */
export async function retry<T>(
  deadline: Deadline,
  attempt: () => Promise<T | NotYet>,
  cacheWaits?: CacheWaits,
): Promise<T> {
  const started = Date.now();
  let last: Failure | undefined;
  for (let count = 0; ; count++) {
    try {
      const result = await attempt();
      if (!(result instanceof NotYet)) return result;
      last = result.failure;
    } catch (error) {
      if (error instanceof OutOfTime) throw last ? new OutOfTime(last.message, { cause: last }) : error;
      if (!(error instanceof Failure)) throw error;
      last = error;
    }
    const staleForMs = cacheWaits && !cacheWaits.wasInVain ? last.details.staleForMs : undefined;
    const { retryForMs = staleForMs ?? 0, retryAfterMs = backoffMs(count) } = last.details;
    if (Date.now() - started >= retryForMs) {
      if (cacheWaits && staleForMs) cacheWaits.wasInVain = true;
      throw last;
    }
    if (!(await deadline.sleep(retryAfterMs))) throw new OutOfTime(last.message, { cause: last });
  }
}
