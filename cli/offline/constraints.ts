import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { describeProblem } from '../../core/cue/run';
import { vetKnownFields } from '../../core/cue/unknowns';
import { isWhole } from '../../core/engine/claims/item';
import { isHelmRelease } from '../../core/objects/helm-release';
import { displayName } from '../../core/objects/identity';
import { findPlaceholders } from '../../core/secrets/placeholders';
import type { Options } from '../options';
import { markedNames } from '../template/unknowns';
import { type Finding, findingAt } from './findings';
import type { Outline } from './outline';
import type { KnownSchemas } from './schemas';

/** Checks each whole object against the CUE files. A patch is only part of an object, so it is left out. */
export function brokenConstraints(
  evaluator: Evaluator,
  outlines: readonly Outline[],
  schemas: KnownSchemas,
  { schema = [], definition }: Options,
): Finding[] {
  if (schema.length === 0) return [];
  const listed = outlines.flatMap((outline) =>
    outline.items
      .filter((item) => isWhole(item) && !item.wanted.role && !isHelmRelease(item.address))
      .map((item) => ({ outline, item })),
  );
  const objects = listed.map(({ item }) => {
    const object = schemas.typed(item);
    return { ...object, metadata: { ...object.metadata, namespace: item.address.namespace } };
  });
  return schema.flatMap((file) =>
    vetKnownFields(file, objects, isUnknown, definition).map(({ index, ...problem }) => {
      const { outline, item } = listed[index]!;
      const steps = item.wanted.untyped
        ? (problem.field.match(/"[^"]*"|[^.]+/g) ?? []).map((step) => step.replaceAll('"', ''))
        : [];
      const path = [...outline.pathOf(item), ...(item.wanted.untyped ? ['content', ...steps] : [])];
      const message = `${displayName(item.address)} breaks ${file}: ${describeProblem(problem)}`;
      return findingAt(evaluator, outline.id, 'error', { path, message });
    }),
  );
}

function isUnknown(scalar: unknown): boolean {
  const { secrets, outputs } = findPlaceholders(scalar);
  return secrets.size + outputs.size + markedNames(scalar).length > 0;
}
