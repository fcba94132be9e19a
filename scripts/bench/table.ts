import type { Sample, Target } from './contender';
import type { Race } from './race';

export interface Setting {
  readonly direct: Target;
  readonly proxied: Required<Race['target']>;
  readonly rounds: number;
}

export interface Table {
  readonly title: string;
  /** Unless the command line gives a number. */
  readonly rounds: number;
  readonly columns: readonly string[];
  rows(setting: Setting): AsyncGenerator<string[]>;
}

export const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
export const time = ({ ms }: Sample): string => `${whole(ms)} ms`;
export const memory = (sample?: Sample): string => `${whole((sample?.peakBytes ?? NaN) / 1e6)} MB`;
export const ratio = (value = NaN, base = NaN): string => `${(value / base).toFixed(2)}x`;

/** Each time after the first is followed by its ratio to that. */
export function compared(samples: readonly Sample[] = []): string[] {
  return samples.map((sample, n) => (n === 0 ? time(sample) : `${time(sample)} (${ratio(sample.ms, samples[0]!.ms)})`));
}
