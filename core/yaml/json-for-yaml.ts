import { withExactIntegers } from './exact-integers';

/** What YAML refuses, drops or takes for a line break, and `JSON.stringify` leaves as it is. */
const NOT_PRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** JSON that a YAML parser reads as the same value. */
export function jsonForYaml(value: unknown): string {
  return withExactIntegers(JSON.stringify(value)).replace(
    NOT_PRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
