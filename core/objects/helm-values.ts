import { isMapping, type Mapping } from '../contract/schema';

/** As Helm combines values files: later ones win, and only mappings merge. A null stays, to remove a chart's default. */
export function mergeHelmValues(layers: readonly Mapping[]): Mapping {
  return layers.reduce(overlay, {});
}

function overlay(base: Mapping, layer: Mapping): Mapping {
  const merged = Object.entries(layer).map(([key, value]) => {
    const below = base[key];
    return [key, isMapping(below) && isMapping(value) ? overlay(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
