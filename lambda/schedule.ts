import { AWS_LIMITS } from '../core/contract/limits';
import { type ResourceEvent, signedAt } from './event';

/** How one invocation spends its time. All moments are epoch milliseconds. */
export interface Schedule {
  /** When the request's first invocation began. */
  readonly arrivedAt: number;
  readonly issuedAt: number;
  readonly workUntil: number;
  /** After `workUntil`, for explaining a failure and recording progress. */
  readonly graceMs: number;
  readonly replyBy: number;
  /** CloudFormation will wait long enough for a further invocation to get something done. */
  readonly mayContinue: boolean;
}

const MIN_RESERVE_MS = 3000;
const MAX_RESERVE_MS = 20_000;
const MIN_WORK_MS = 3000;

export function scheduleOf(event: ResourceEvent, now: number, lambdaRemainingMs: number): Schedule {
  const arrivedAt = event.Continuation?.arrivedAt ?? now;
  const issuedAt = Math.min(signedAt(event) ?? arrivedAt, arrivedAt);
  const timeoutMs = 1000 * (Number(event.ResourceProperties?.ServiceTimeout) || AWS_LIMITS.serviceTimeoutSeconds);
  // CloudFormation's clock starts before ours. That the signature tells when is an inference, so it counts only
  // while it leaves time to work.
  const signatureFits = issuedAt + timeoutMs - arrivedAt > reserveOf(timeoutMs) + MIN_WORK_MS;
  const serviceEnd = (signatureFits ? issuedAt : arrivedAt) + timeoutMs;
  const lambdaEnd = now + lambdaRemainingMs;

  const end = Math.min(serviceEnd, lambdaEnd);
  const reserve = reserveOf(Math.min(timeoutMs, lambdaRemainingMs));
  return {
    arrivedAt,
    issuedAt,
    workUntil: end - reserve,
    graceMs: reserve / 2,
    replyBy: end - reserve / 10,
    mayContinue: serviceEnd - lambdaEnd > MIN_WORK_MS,
  };
}

function reserveOf(totalMs: number): number {
  return Math.min(Math.max(totalMs / 10, MIN_RESERVE_MS), MAX_RESERVE_MS, totalMs / 2);
}
