import { closest } from 'fastest-levenshtein';
import { Failure } from './failure';

/** The valid name that a misspelt one most likely meant. */
export function nearest(name: string, valid: readonly string[]): string | undefined {
  const byLowerCase = new Map(valid.map((candidate) => [candidate.toLowerCase(), candidate]));
  return byLowerCase.get(closest(name.slice(0, 100).toLowerCase(), [...byLowerCase.keys()]));
}

/** "Entry web depends on bd, which is not an entry. Did you mean db?" */
export function unknownName(usage: string, name: string, expected: string, valid: readonly string[]): Failure {
  const suggestion = nearest(name, valid);
  return new Failure(`${usage} ${name}, which is not ${expected}.`, {
    remedy: suggestion === undefined ? undefined : `Did you mean ${suggestion}?`,
  });
}
