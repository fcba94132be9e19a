import type { Redactor } from '../secrets/redact';

/** One structured line. Holds names and outcomes, never an object's body. */
export type LogRecord = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export type Log = (record: LogRecord) => void;

/** The characters kept at each end of a long field. CloudWatch splits a line of more than 256 KB. */
const KEPT_CHARACTERS = 8192;

/** Redacts before it cuts, as a secret that was cut may be too short to recognize. */
export function jsonLog(context: LogRecord, redactor: Redactor): Log {
  const shown = (_key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    const text = redactor.redact(value);
    if (text.length <= 2 * KEPT_CHARACTERS) return text;
    return `${text.slice(0, KEPT_CHARACTERS)} ... ${text.slice(-KEPT_CHARACTERS)}`;
  };
  return (record) => void process.stdout.write(`${JSON.stringify({ ...record, ...context }, shown)}\n`);
}
