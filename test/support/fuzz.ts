import fc from 'fast-check';
import { Failure } from '../../core/contract/failure';
import { LONG } from './tier';

/** Text made of a syntax's own pieces, which gets much further into a parser than random characters do. */
export const textOf = (...pieces: string[]) =>
  fc
    .array(
      fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...pieces) }, fc.string({ unit: 'binary', maxLength: 2 })),
      {
        maxLength: 16,
        size: 'max',
      },
    )
    .map((chosen) => chosen.join(''));

/** A valid text with a few stretches replaced. */
export const mutationsOf = (valid: string, insertion: fc.Arbitrary<string>) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(valid.length)), fc.nat(8), insertion), { maxLength: 2 })
    .map((edits) => edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), valid));

/** Valid data with one value, at any depth, replaced. */
export function withOneValueReplaced(valid, replacement: fc.Arbitrary<unknown>) {
  const pathsIn = (node): string[][] =>
    Object.entries(typeof node === 'object' && node ? node : {}).flatMap(([key, child]) => [
      [key],
      ...pathsIn(child).map((path) => [key, ...path]),
    ]);
  return fc.tuple(fc.constantFrom(...pathsIn(valid)), replacement).map(([path, value]) => {
    const copy = JSON.parse(JSON.stringify(valid));
    path.slice(0, -1).reduce((node, key) => node[key], copy)[path.at(-1)] = value;
    return copy;
  });
}

/** Each input must give a result or a refusal written for the user, and both must occur. */
export async function expectResultOrRefusal<T>(inputs: fc.Arbitrary<T>, parse: (input: T) => unknown) {
  const seen = new Set<string>();
  const check = async (input: T) => {
    try {
      await parse(input);
      seen.add('result');
    } catch (error) {
      if (!(error instanceof Failure) || error.message.trim() === '') throw error;
      seen.add('refusal');
    }
  };
  await fc.assert(fc.asyncProperty(inputs, check), {
    seed: Number(process.env.FUZZ_SEED ?? 1),
    numRuns: LONG ? 5000 : 400,
    includeErrorInReport: true,
  });
  expect([...seen].sort()).toEqual(['refusal', 'result']);
}
