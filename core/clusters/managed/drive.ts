import { Failure, messageOf } from '../../contract/failure';
import { type Deadline, OutOfTime } from '../../net/deadline';
import type { Log } from '../../net/log';
import type { Step, Vendor } from './vendor';

/** 360 looks an hour, where DigitalOcean allows a token 5,000 requests. */
const MAX_POLL_MS = 10_000;

/** What a request has done so far. It is handed from each invocation to the next. */
export interface ClusterProgress {
  started?: string[];
  running?: { readonly step: string; readonly operation: string };
}

export interface Job {
  readonly vendor: Vendor;
  readonly progress: ClusterProgress;
  readonly deadline: Deadline;
  readonly log: Log;
}

export function hasStarted({ progress }: Job, step: string): boolean {
  return progress.started?.includes(step) ?? false;
}

/**
 * Asks `plan` for the next step until there is none, and starts each step once. A refusal counts only if the next look
 * asks for the same step, because a second delivery of the event, or a request whose answer was lost, may have done it.
 */
export async function drive(job: Job, plan: () => Promise<Step | undefined>): Promise<void> {
  const { vendor, progress, deadline, log } = job;
  let waitingTo = progress.running?.step ?? 'find the cluster';
  let refused: { step: string; error: Failure; since: number } | undefined;
  let looks = 0;
  const couldNot = (step: string, error: unknown): unknown =>
    error instanceof Failure && !(error instanceof OutOfTime)
      ? new Failure(`Could not ${step}: ${error.message}`)
      : error;

  async function operationIsOver(): Promise<boolean> {
    if (!progress.running) return true;
    const { step, operation } = progress.running;
    const over = await vendor.hasFinished?.(operation).catch((error) => Promise.reject(couldNot(step, error)));
    if (over) progress.running = undefined;
    return !progress.running;
  }

  async function start({ name, start }: Step): Promise<void> {
    if (refused?.step !== name) refused = undefined;
    if (!start || hasStarted(job, name)) return;
    if (refused && Date.now() - refused.since >= (refused.error.details.retryForMs ?? 0)) {
      throw couldNot(name, refused.error);
    }
    try {
      const operation = await start();
      progress.started = [...(progress.started ?? []), name];
      progress.running = operation ? { step: name, operation } : undefined;
      log({ action: 'started', step: name, operation: progress.running?.operation });
      [refused, looks] = [undefined, 0];
    } catch (error) {
      if (!(error instanceof Failure) || error instanceof OutOfTime) throw error;
      refused = { step: name, error, since: refused?.since ?? Date.now() };
    }
  }

  try {
    do {
      if (!(await operationIsOver())) continue;
      const step = await plan();
      if (!step) return;
      waitingTo = step.name;
      await start(step);
    } while (await deadline.sleep(refused?.error.details.retryAfterMs ?? Math.min(MAX_POLL_MS, 100 * 1.5 ** looks++)));
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    throw new OutOfTime(`Time ran out while waiting to ${waitingTo}. ${messageOf(error)}`);
  }
  throw new OutOfTime(`Time ran out while waiting to ${waitingTo}. ${refused?.error.message ?? ''}`.trim());
}
