import { MASK, type ParameterValues } from '../../core/cloudformation/template/parameters';
import { own, type Template } from '../../core/cloudformation/template/template';
import { Failure } from '../../core/contract/failure';
import type { StackRecord } from '../deployed/record';
import { flagsFor } from '../template/unknowns';

type Declared = Template['Parameters'];

/** The recorded values of the parameters that were not given, where they differ from the template's defaults. */
export function reusedParameters(
  declared: Declared,
  given: ParameterValues,
  record: StackRecord | undefined,
): ParameterValues {
  const reused = Object.entries(record?.state.parameters ?? {}).filter(([name, value]) => {
    const parameter = own(declared, name);
    if (!parameter || Object.hasOwn(given, name) || value === MASK || value === parameter.Default) return false;
    // A record without provenance has '' for a parameter that had no value and that no resource used.
    return value !== '' || record?.provenance !== undefined || parameter.Default !== undefined;
  });
  return Object.fromEntries(reused);
}

/**
 * The parameters as the record holds them. A NoEcho parameter has the mask, which says that it was given a value, or is
 * left out if it has its default.
 */
export function parametersToRecord(declared: Declared, values: ParameterValues): ParameterValues {
  const recorded = Object.entries(declared).flatMap(([name, { Default, NoEcho }]) => {
    const value = own(values, name) ?? Default;
    return value === undefined || (NoEcho && value === Default) ? [] : [[name, NoEcho ? MASK : value]];
  });
  return Object.fromEntries(recorded);
}

/**
 * Refuses to replace a NoEcho value with its parameter's default. A parameter without a default needs no rule here: it
 * is reported like any other missing value.
 */
export function refuseForgottenNoEcho(
  template: Template,
  given: ParameterValues,
  record: StackRecord | undefined,
): void {
  if (!record) return;
  const declared = Object.entries(template.Parameters);
  const present = declared.map(([name, { Default }]) => own(given, name) ?? Default);
  // A record without provenance masks a default too. There, the sign of a given value is one in use that this run lacks.
  if (!record.provenance && record.noEcho?.every((value) => present.includes(value))) return;
  const forgotten = declared
    .filter(([name, { Default }]) => Default !== undefined && !Object.hasOwn(given, name))
    .map(([name]) => name)
    .filter((name) => own(record.state.parameters, name) === MASK);
  if (forgotten.length === 0) return;
  throw new Failure(`The stack was given ${forgotten.join(' and ')} before, and a NoEcho value cannot be reused`, {
    remedy: `Add ${flagsFor(forgotten, template)}. To return to a default, give that as the value once.`,
  });
}
