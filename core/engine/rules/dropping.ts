import { type Head, isLive, newestFirst } from '../claims/claim';
import type { PhysicalId } from '../claims/physical-id';
import type { Request } from '../claims/request';
import { unanswered } from './succession';

const OVERTAKEN_WITHIN_MS = 15 * 60_000;

export interface DroppingFacts {
  readonly request: Request;
  /** Absent if CloudFormation made the id up. */
  readonly id?: PhysicalId;
  /** Of the properties that came with the Delete. */
  readonly digest?: string;
  /** The resource's claims. */
  readonly own: readonly Head[];
  /** The orders of the resource's latest requests. */
  readonly history: readonly string[];
}

export interface Dropping {
  /** The Delete fails unless these go. Newest first. */
  readonly due: Head[];
  /** An earlier request began to drop these, and a later one can finish that. */
  readonly leftovers: Head[];
}

/** Which of a resource's claims a Delete stands for. */
export function decideDropping(facts: DroppingFacts): Dropping {
  const { request, id, own } = facts;
  // A claim that a later request wrote is not the one that this Delete meant.
  const earlier = own.filter(({ order }) => order <= request.order);
  const named = earlier.filter((head) => (id ? head.key === id.key : isOvertakenCreate(head, facts)));
  const abandoned = id && named.length === 0 ? [] : unanswered(earlier, id).filter(({ state }) => state === 'applying');
  const meant = new Set([...named, ...abandoned]);
  const unfinished = earlier.filter((head) => head.state === 'releasing' && !meant.has(head));
  const livesOn = own.some((head) => isLive(head) && !meant.has(head));
  return livesOn
    ? { due: [...meant].sort(newestFirst), leftovers: unfinished }
    : { due: [...meant, ...unfinished].sort(newestFirst), leftovers: [] };
}

/**
 * CloudFormation invents an id when it stops waiting for a Create, which may finish all the same. That claim must be
 * told from one that the stack retained earlier under the same logical id.
 */
function isOvertakenCreate(head: Head, { request, digest, history }: DroppingFacts): boolean {
  const isLatest = !history.some((other) => other > head.order && other < request.order);
  const isRecent = request.startedAt - head.startedAt < OVERTAKEN_WITHIN_MS;
  return !!head.fromCreate && (head.state === 'lingering' || (head.digest === digest && isLatest && isRecent));
}
