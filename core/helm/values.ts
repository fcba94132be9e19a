import { about } from '../contract/failure';
import type { HelmProperties } from '../contract/helm';
import { type Mapping } from '../contract/schema';
import { Budget } from '../objects/budget';
import { mergeHelmValues, parseHelmValues } from '../objects/helm-values';
import { guessTypes } from '../objects/retype';
import { checkNesting } from '../objects/tree';

export interface MergedValues {
  readonly values: Mapping;
  /** The paths in mappings that were retyped. */
  readonly guessed: string[];
}

/** One set of values from all the layers. */
export function mergeValues(given: HelmProperties['Values'], budget = new Budget()): MergedValues {
  const guessed: string[] = [];
  const layers = [given ?? []].flat().flatMap((layer, index) => {
    try {
      if (typeof layer === 'string') return parseHelmValues(layer, budget);
      checkNesting(layer);
      const typed = guessTypes(layer);
      guessed.push(...typed.guessed);
      return [typed.value as Mapping];
    } catch (error) {
      throw about(Array.isArray(given) ? `Values[${index}]` : 'Values', error);
    }
  });
  return { values: mergeHelmValues(layers), guessed };
}
