import { messageOf } from '../core/contract/failure';
import type { Chore } from '../core/engine/session';
import type { Log } from '../core/net/log';

/** What can wait until the event has been answered. One that fails neither stops the others nor has the event retried. */
export class Chores {
  private begin!: () => void;
  private last = new Promise<void>((resolve) => (this.begin = resolve));

  constructor(private readonly log: Log) {}

  /** One that comes late, from work that has overrun, is still done. */
  readonly add = (chore: Chore): void => {
    this.last = this.last
      .then(chore)
      .catch((error: unknown) => this.log({ action: 'not tidied', why: messageOf(error) }));
  };

  finish(): Promise<void> {
    this.begin();
    return this.last;
  }
}
