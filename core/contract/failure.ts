export interface FailureDetails {
  /** What the user should do, as a full sentence. */
  readonly remedy?: string;
  /** Set when the same call may succeed later: how long it is worth trying, in milliseconds. */
  readonly retryForMs?: number;
  /** The pause that the other side asked for. */
  readonly retryAfterMs?: number;
}

/** An error written for the user. Its message reads: subject, cause, remedy. */
export class Failure extends Error {
  constructor(
    readonly problem: string,
    readonly details: FailureDetails = {},
  ) {
    super(details.remedy ? `${problem.replace(/\.?\s*$/, '.')} ${details.remedy}` : problem);
  }
}

/** Puts the thing that an error concerns in front of its message, keeping its class. */
export function about(subject: string, error: unknown): Error {
  const named = error instanceof Error ? error : new Error(String(error));
  const message = named.message.startsWith(subject) ? named.message : `${subject}: ${named.message}`;
  // A copy, because concurrent callers may share one rejected promise.
  return Object.create(named, { message: { value: message } }) as Error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
