import { readFileSync } from 'node:fs';
import { displayPath } from '../../basics/tree';
import type { Mapping } from '../../contract/schema';
import { type Address, displayName } from '../../objects/identity';
import { field } from '../../objects/object';
import { withChartTypes } from '../../schemas/chart-types';
import type { Guess } from '../../schemas/guesses';
import { guessTypes } from '../../schemas/retype';
import type { Helm } from '../program/helm';
import { withTypesOfFields } from './probe';
import type { Spec } from './spec';

type TypedSpec = Spec & { readonly guesses: readonly Guess[] };

/** The release with the values to give Helm for the chart at this path, and the guesses among them. */
export async function typedFor(helm: Helm, address: Address, spec: Spec, archive: string): Promise<TypedSpec> {
  if (!spec.open) return { ...spec, guesses: [] };
  const { session } = helm;
  const { chartTypesIn } = await import('./declared-types');
  const byChart = withChartTypes(spec.values, spec.open, chartTypesIn(readFileSync(archive)));
  const guessed = byChart.guesses.filter(({ type }) => type !== 'string').map(({ path }) => path);
  if (guessed.length > 0) session.options.log({ action: 'guessed types', object: displayName(address), guessed });

  // Only booleans and 32-bit integers are worth a further run of Helm. An account's id is not.
  const retypable = new Set(guessTypes(byChart.values).guessed);
  const texts = byChart.guesses.map(({ path }) => path).filter((path) => retypable.has(path));
  const render = (input: Mapping): Promise<string> =>
    helm.run(['template', '--values=-'], [address.name, archive], { input });
  const values = texts.length > 0 ? await withTypesOfFields(byChart.values, texts, render) : byChart.values;
  for (const { path, message } of byChart.surprises) {
    if (field(values, ...path) !== false) session.notify(`Values.${displayPath(path)} ${message}.`);
  }
  const stillText = new Set(guessTypes(values).guessed);
  const guesses = byChart.guesses.filter(({ path }) => !retypable.has(path) || stillText.has(path));
  return { ...spec, values, guesses };
}
