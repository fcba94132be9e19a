import { isMapping } from '../../contract/schema';

/** Stands where a value depends on something that only AWS can supply. */
export class Unknown {
  /**
   * @param names what is missing, as a `Lookup` is asked for it
   * @param text the known parts of a string, with a marker for each missing one
   */
  constructor(
    readonly names: readonly string[],
    readonly text = `<unknown: ${names.join(', ')}>`,
  ) {}

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

/** The names of everything that is missing anywhere inside `value`. */
export function unknownNames(value: unknown): string[] {
  if (value instanceof Unknown) return [...value.names];
  return isMapping(value) || Array.isArray(value) ? [...new Set(Object.values(value).flatMap(unknownNames))] : [];
}

/** Joins parts into text, which is unknown if any part is. */
export function concatenate(parts: readonly unknown[], separator = ''): string | Unknown {
  const names = unknownNames(parts);
  const text = parts.join(separator);
  return names.length > 0 ? new Unknown(names, text) : text;
}
