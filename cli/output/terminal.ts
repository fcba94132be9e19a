import { createColors } from 'picocolors';
import { sink } from '../template/sink';

const { NO_COLOR, FORCE_COLOR = '0', TERM } = process.env;

export const colours = createColors(!NO_COLOR && (FORCE_COLOR !== '0' || (!!process.stdout.isTTY && TERM !== 'dumb')));

/** Text from a template or a cluster must neither give away a secret nor steer the terminal. */
export function printable(text: string): string {
  return sink.shown(text).replace(/[^\P{Cc}\n\t]/gu, (one) => `\\x${one.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function print(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

/** The command's own words, and ids, on which a program that reads the result relies. */
const OWN_FIELDS = new Set(['action', 'status', 'severity', 'stack']);

export function printJson(value: unknown): void {
  const shown = (key: string, one: unknown): unknown =>
    typeof one === 'string' && !OWN_FIELDS.has(key) ? sink.shown(one) : one;
  print(JSON.stringify(value, shown, 2));
}

/** Prints a line that is not part of the command's result, such as progress. */
export function printAside(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function printError(message: string): void {
  printAside(`error: ${printable(message)}`);
}

export function counted(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
