export interface Lease<T> {
  readonly value: T;
  /** In milliseconds since the epoch. */
  readonly renewAt: number;
}

export interface Renewing<T> {
  readonly get: () => Promise<T>;
  readonly forget: () => void;
}

/** Keeps a credential until it is due. Concurrent callers share one renewal, and a failed one is not kept. */
export function renewing<T>(obtain: () => Promise<Lease<T>>): Renewing<T> {
  let held: Lease<T> | undefined;
  let pending: Promise<Lease<T>> | undefined;
  return {
    async get() {
      if (held && Date.now() < held.renewAt) return held.value;
      pending ??= obtain().finally(() => (pending = undefined));
      held = await pending;
      return held.value;
    },
    forget() {
      held = undefined;
    },
  };
}
