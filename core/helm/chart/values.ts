import { Budget } from '../../basics/budget';
import { checkNesting, mapStrings, type Path } from '../../basics/tree';
import { about } from '../../contract/failure';
import type { HelmProperties } from '../../contract/helm';
import type { Mapping } from '../../contract/schema';
import { openScalarsIn, type OpenTypes } from '../../schemas/chart-types';
import { guessTypes, hasAmbiguousScalars } from '../../schemas/retype';
import { withParameters } from '../../secrets/placeholders';
import { mergeHelmValues, parseHelmValues } from '../../yaml/helm-values';

export interface MergedValues {
  /** With its parameters yet to be filled in. */
  readonly written: Mapping;
  readonly values: Mapping;
  readonly open?: OpenTypes;
}

/** One set of values from all the layers, with a note of the types that are for the chart to settle. */
export function mergeValues({ Values: given, Parameters }: HelmProperties): MergedValues {
  const budget = new Budget();
  const layers = [given ?? []].flat().flatMap((layer, index) => {
    try {
      if (typeof layer === 'string') {
        return parseHelmValues(layer, budget).map((typed) => ({ typed, open: keeping(typed, () => false) }));
      }
      checkNesting(layer);
      return [{ typed: guessTypes(layer).value as Mapping, open: keeping(layer, hasAmbiguousScalars) }];
    } catch (error) {
      throw about(Array.isArray(given) ? `Values[${index}]` : 'Values', error);
    }
  });
  const written = mergeHelmValues(layers.map(({ typed }) => typed));
  const parameters: Path[] = [];
  const values = withParameters(written, Parameters, budget, (text, path) => {
    if (hasAmbiguousScalars(text)) parameters.push([...path]);
  });
  // A parameter may be part of a key, and so of a path.
  const scalars = openScalarsIn(withParameters(mergeHelmValues(layers.map(({ open }) => open)), Parameters));
  return { written, values, open: scalars.length + parameters.length > 0 ? { scalars, parameters } : undefined };
}

/** A layer with all its other text emptied. */
function keeping(layer: Mapping, isKept: (text: string) => boolean): Mapping {
  return mapStrings(layer, (text) => (isKept(text) ? text : '')) as Mapping;
}
