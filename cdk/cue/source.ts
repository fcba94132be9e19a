import { Token } from 'aws-cdk-lib';
import { someScalar } from '../../core/basics/tree';
import { Failure } from '../../core/contract/failure';
import { isMapping } from '../../core/contract/schema';
import { exportCue } from '../../core/cue/run';
import { plain } from '../core/plain';

export interface CueSource {
  /** A `.cue` file, or the folder of a package. */
  readonly path: string;
  /**
   * Unified with the package's `inputs` field, whose types and defaults then apply.
   * A string token passes through as opaque text.
   * @default - none
   */
  readonly inputs?: Readonly<Record<string, unknown>>;
  /**
   * Gives an object, or lists and structs of them at any depth.
   * @default 'objects'
   */
  readonly expression?: string;
}

/** @internal */
export function exportObjects({ path, inputs = {}, expression = 'objects' }: CueSource): unknown[] {
  const data = plain({ inputs });
  if (someScalar(data, (value) => typeof value === 'number' && Token.isUnresolved(value))) {
    throw new Failure('A CUE input is a number that is known only at deployment, and CUE runs at synth', {
      remedy: 'Give a plain number.',
    });
  }
  // Check the inputs alone first. When CUE reports a bad input through an object that uses it, the cause is lost.
  exportCue(path, 'inputs', data);
  return objectsIn(exportCue(path, expression, data));
}

function objectsIn(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  if (!isMapping(value) || typeof value.kind === 'string' || typeof value.apiVersion === 'string') return [value];
  return Object.values(value).flatMap(objectsIn);
}
