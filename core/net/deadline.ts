import { setMaxListeners } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../contract/failure';

/** Work was stopped by the clock, not by a fault, so a later invocation may carry it on. */
export class OutOfTime extends Failure {}

/** The moment by which a piece of work must have stopped. */
export class Deadline {
  readonly signal: AbortSignal;

  constructor(readonly at: number) {
    this.signal = AbortSignal.timeout(Math.ceil(this.remainingMs()));
    setMaxListeners(0, this.signal);
  }

  static after(milliseconds: number): Deadline {
    return new Deadline(Date.now() + milliseconds);
  }

  remainingMs(): number {
    return Math.max(0, this.at - Date.now());
  }

  get passed(): boolean {
    return this.signal.aborted || this.remainingMs() === 0;
  }

  /** The result of work that may ignore the deadline. That work goes on unheeded once the deadline has passed. */
  race<T>(work: Promise<T>): Promise<T> {
    const passed = new Promise<never>((_resolve, reject) =>
      this.signal.addEventListener('abort', () => reject(new OutOfTime('Time ran out.'))),
    );
    return Promise.race([work, passed]);
  }

  /** Pauses, and says whether there is time left to go on. */
  async sleep(milliseconds: number): Promise<boolean> {
    await pause(Math.min(milliseconds, this.remainingMs() + 1));
    return !this.passed;
  }
}
