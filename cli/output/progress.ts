import type { StackEvent } from '../../core/cloudformation/stack/state';
import type { Change } from '../../core/engine/session/change';
import type { Log } from '../../core/net/log';
import { displayName } from '../../core/objects/identity';
import { sink } from '../template/sink';
import { colours, print, printable, printAside } from './terminal';

export interface LoggedChange {
  readonly resource: string;
  readonly action: string;
  readonly object: string;
  readonly why?: string;
}

/** Shows each step as it happens. With `--json` that goes to standard error, and the steps are part of the result. */
export class ProgressOutput {
  readonly changes: LoggedChange[] = [];
  private readonly write: (line: string) => void;

  constructor(json = false) {
    this.write = json ? printAside : print;
  }

  note(text: string): void {
    this.write(printable(text));
  }

  event({ logicalId, status, reason }: StackEvent): void {
    const { red, green, yellow } = colours;
    const colour = /FAILED|ROLLBACK/.test(status) ? red : status.endsWith('COMPLETE') ? green : yellow;
    this.line(logicalId, `${colour(status)}${reason ? `  ${printable(reason)}` : ''}`);
  }

  /** Adds what one request did to the result. */
  record(resource: string, changes: readonly Change[]): void {
    for (const { action, address, why } of changes.filter(({ action }) => action !== 'unchanged')) {
      this.changes.push({ resource, action, object: displayName(address), why: why && sink.redact(why) });
    }
  }

  logOf(resource: string): Log {
    return ({ action, object, why, guessed }) => {
      const detail = why ?? guessed;
      const said = detail === undefined ? undefined : sink.redact(String(detail));
      this.line(resource, printable(`  ${[action, object].filter(Boolean).join(' ')}${said ? `: ${said}` : ''}`));
    };
  }

  private line(subject: string, text: string): void {
    this.write(`${colours.dim(new Date().toTimeString().slice(0, 8))}  ${subject.padEnd(20)}  ${text}`);
  }
}
