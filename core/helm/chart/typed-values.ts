import { readFileSync } from 'node:fs';
import type { Session } from '../../engine/session/session';
import { type Address, displayName } from '../../objects/identity';
import { withChartTypes } from '../../schemas/chart-types';
import type { Spec } from './spec';

/** The release with the values to give Helm for the chart at this path. */
export async function typedFor(session: Session, address: Address, spec: Spec, archive: string): Promise<Spec> {
  if (!spec.open) return spec;
  const { chartTypesIn } = await import('./declared-types');
  const { values, guessed } = withChartTypes(spec.values, spec.open, chartTypesIn(readFileSync(archive)));
  if (guessed.length > 0) session.options.log({ action: 'guessed types', object: displayName(address), guessed });
  return { ...spec, values };
}
