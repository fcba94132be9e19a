import { mapChildren, type Path } from '../basics/tree';
import { isMapping } from '../contract/schema';
import { type CueViolation, vetWithCue } from './run';

type IsUnknown = (scalar: unknown) => boolean;

/** Like `vetWithCue`, but passes over the values that are known only at deployment. */
export function vetKnownFields(
  path: string,
  objects: readonly object[],
  isUnknown: IsUnknown,
  definition?: string,
): CueViolation[] {
  const known = objects.map((object) => withoutUnknowns(object, isUnknown));
  const documents = known.map(({ document }) => document);
  return vetWithCue(path, documents, definition).filter(
    ({ index, field }) => !known[index]!.unknownFields.has(field.replaceAll('"', '')),
  );
}

/**
 * An unknown value is left out, because a conflict would make CUE keep quiet about missing fields.
 * An item of a list stays, so that the others keep their positions.
 */
function withoutUnknowns(object: object, isUnknown: IsUnknown): { document: object; unknownFields: Set<string> } {
  const unknownFields = new Set<string>();
  const path: Path = [];
  const visit = (value: unknown): unknown => {
    if (isMapping(value) || Array.isArray(value)) return mapChildren(value, path, visit);
    if (!isUnknown(value)) return value;
    unknownFields.add(path.join('.'));
    return typeof path.at(-1) === 'number' ? value : undefined;
  };
  return { document: visit(object) as object, unknownFields };
}
