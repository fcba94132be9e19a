import { Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { perConstruct } from '../core/copies';
import { names, refuseUnknownProps } from '../core/shapes';
import { concerning } from '../errors';
import { describeProblem } from '../../core/cue/run';
import { vetKnownFields } from '../../core/cue/unknowns';

export interface ConstraintOptions {
  /**
   * The definition to check each object against, such as `'#Object'`.
   * @default - the top level of the file or package
   */
  readonly definition?: string;
}

/** @internal */
export interface CheckedObject {
  readonly kind: string;
  readonly metadata: { readonly name: string };
  readonly [field: string]: unknown;
}

const constraintsOn = perConstruct<(ConstraintOptions & { path: string })[]>('constraints', () => []);

/** CUE constraints that every object at or below a construct, stack or app must meet at synth. */
export class K8sConstraints {
  static of(scope: IConstruct): K8sConstraints {
    return new K8sConstraints(scope);
  }

  private constructor(private readonly scope: IConstruct) {}

  /** @param path a `.cue` file, or the folder of a package */
  add(path: string, options: ConstraintOptions = {}): void {
    refuseUnknownProps(this.scope, 'a constraint', options, names('definition'));
    constraintsOn(this.scope).push({ ...options, path });
  }
}

/** @internal */
export function violationsOf(resource: IConstruct, objects: readonly CheckedObject[]): string[] {
  const constraints = resource.node.scopes.flatMap((scope) => constraintsOn(scope));
  if (constraints.length === 0) return [];
  return constraints.flatMap(({ path, definition }) =>
    concerning(resource.node.path, () => vetKnownFields(path, objects, isUnknown, definition)).map(
      ({ index, ...problem }) => {
        const { kind, metadata } = objects[index]!;
        return `${kind} ${metadata.name} breaks ${path}: ${describeProblem(problem)}`;
      },
    ),
  );
}

function isUnknown(value: unknown): boolean {
  return (typeof value === 'string' && /\{\{(parameter|secret|output):/.test(value)) || Token.isUnresolved(value);
}
