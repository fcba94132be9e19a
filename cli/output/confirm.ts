import { createInterface } from 'node:readline/promises';
import { Failure } from '../../core/contract/failure';
import { printable } from './terminal';

/** `subject` completes "to confirm". */
export function requireTerminal(subject: string): void {
  if (!process.stdin.isTTY) throw new Failure(`There is no terminal to confirm ${subject}`, { remedy: 'Add --yes.' });
}

/** Asks on the terminal. Anything but a yes is a no, and so is the end of the input. */
export async function confirms(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${printable(question)} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
