import { readFile } from 'node:fs/promises';
import type { Mapping } from '../contract/schema';
import type { Session } from '../engine/session';
import { withChartTypes } from '../objects/chart-types';
import { type Address, displayName } from '../objects/identity';
import { chartTypesIn } from './chart-types';
import type { Spec } from './spec';

/** The values to give Helm with the chart at this path. */
export async function valuesFor(session: Session, address: Address, spec: Spec, archive: string): Promise<Mapping> {
  if (!spec.open) return spec.values;
  const { values, guessed } = withChartTypes(spec.values, spec.open, chartTypesIn(await readFile(archive)));
  if (guessed.length > 0) session.options.log({ action: 'guessed types', object: displayName(address), guessed });
  return values;
}
