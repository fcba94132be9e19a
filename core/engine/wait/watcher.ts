import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../net/retry';
import { type Address, addressOf, identity } from '../../objects/identity';
import type { Unfinished } from '../session/report';
import type { Session } from '../session/session';

type Watched = Omit<Unfinished, 'message'>;

// Most waits are over within these looks, and would only pay for a further connection.
const LOOKS_UNWATCHED = 3;
// All must finish for a wait to end, so the last of them is always among those watched.
const MAX_WATCHES = 8;
const REOPEN_AFTER_MS = 10_000;
// An object that changes all the time is not read all the time.
const MIN_PAUSE_MS = 100;

/**
 * The pauses between looks at objects. They grow as in polling, and a watch ends one early when an object changes.
 * Only a look decides anything, so a watch that is refused, breaks or misses a change costs nothing but time.
 */
export class Watcher {
  private readonly watches = new Map<string, { stop: AbortController; reopenAt: number }>();
  private changed = new AbortController();
  private looks = 0;
  private lookedAt = 0;

  private constructor(private readonly session: Session) {}

  static async use<T>(session: Session, work: (watcher: Watcher) => Promise<T>): Promise<T> {
    const watcher = new Watcher(session);
    try {
      return await work(watcher);
    } finally {
      watcher.watchOnly([]);
    }
  }

  /** Something has moved on, so the next pauses are short again. */
  restart(): void {
    this.looks = 0;
  }

  /** Says whether there is time left to look again. */
  async pause(awaited: readonly Watched[]): Promise<boolean> {
    const { deadline } = this.session;
    const objects = awaited.flatMap(objectsOf);
    if (this.looks >= LOOKS_UNWATCHED) this.watchOnly(objects.slice(0, MAX_WATCHES).map(({ address }) => address));
    const dueAt = objects.reduce((first, one) => Math.min(first, one.dueAt ?? Infinity), Infinity);
    const longest = Math.max(0, Math.min(backoffMs(this.looks++), dueAt - Date.now(), deadline.remainingMs() + 1));
    const shortest = Math.min(longest, Math.max(0, this.lookedAt + MIN_PAUSE_MS - Date.now()));
    await sleep(shortest);
    await sleep(longest - shortest, undefined, { signal: this.changed.signal }).catch(() => undefined);
    this.changed = new AbortController();
    this.lookedAt = Date.now();
    return !deadline.passed;
  }

  private watchOnly(addresses: readonly Address[]): void {
    const wanted = new Set(addresses.map(identity));
    for (const [name, { stop, reopenAt }] of this.watches) {
      if (wanted.has(name) && !(stop.signal.aborted && Date.now() >= reopenAt)) continue;
      stop.abort();
      this.watches.delete(name);
    }
    for (const address of addresses.filter((one) => !this.watches.has(identity(one)))) this.open(address);
  }

  private open(address: Address): void {
    const stop = new AbortController();
    this.watches.set(identity(address), { stop, reopenAt: Date.now() + REOPEN_AFTER_MS });
    const ended = (): void => stop.abort();
    this.session.objects.watch(address, () => this.changed.abort(), stop.signal).then(ended, ended);
  }
}

function objectsOf(awaited: Watched): Watched[] {
  const { object, members } = awaited;
  return members ? [...(object ? [{ ...awaited, address: addressOf(object) }] : []), ...members.unready] : [awaited];
}
