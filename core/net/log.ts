import type { Redactor } from '../objects/redact';

/** One structured line. Holds names and outcomes, never an object's body. */
export type LogRecord = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export type Log = (record: LogRecord) => void;

export function jsonLog(context: LogRecord, redactor: Redactor): Log {
  const hideSecrets = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? redactor.redact(value) : value;
  return (record) => void process.stdout.write(`${JSON.stringify({ ...record, ...context }, hideSecrets)}\n`);
}
