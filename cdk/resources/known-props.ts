import type { IConstruct } from 'constructs';
import { nearest } from '../../core/contract/nearest';
import { invalid } from '../errors';
import type { ApplyOptions, ObjectsOptions, ResourceOptions } from '../options';

/** A record, so that the compiler reports a prop that is missing from a list. */
export type Names<Props> = Record<keyof Props, true>;

export function names<Name extends string>(...list: Name[]): Record<Name, true> {
  return Object.fromEntries(list.map((name) => [name, true])) as Record<Name, true>;
}

// prettier-ignore
export const RESOURCE_OPTIONS: Names<ResourceOptions> = names(
  'name', 'cluster', 'namespace', 'dependsOn', 'inferDependencies', 'createNamespace', 'wait', 'timeout', 'adopt',
  'removalPolicy', 'reconcile', 'outputs', 'secrets', 'parameters',
);
export const APPLY_OPTIONS: Names<ApplyOptions> = names('mode', 'waitFor', 'retain', 'recreate', 'ignore');
export const OBJECTS_OPTIONS: Names<ObjectsOptions> = { ...RESOURCE_OPTIONS, ...APPLY_OPTIONS, prune: true };

/** The compiler misses these in JavaScript and behind a spread. An ignored `retain` would cost someone their data. */
export function refuseUnknownProps(scope: IConstruct, kind: string, props: object, known: object): void {
  const [unknown] =
    Object.entries(props).find(([key, value]) => value !== undefined && !Object.hasOwn(known, key)) ?? [];
  if (unknown === undefined) return;
  const guess = nearest(unknown, Object.keys(known));
  throw invalid(scope, `a K8s${kind} has no prop '${unknown}'`, `Did you mean '${guess}'?`);
}
