import { Construct, type IConstruct } from 'constructs';
import { about, Failure } from '../core/contract/failure';

/** Thrown for a feature that has a name in the API but that the library does not provide. */
export class UnsupportedFeatureError extends Failure {
  override readonly name = 'UnsupportedFeatureError';
}

/** @internal */
export function invalid(scope: IConstruct, problem: string, remedy: string): Failure {
  return new Failure(`${scope.node.path}: ${problem}`, { remedy });
}

/**
 * Runs `work`, and puts the subject in front of whatever it throws.
 * @internal
 */
export function concerning<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    // Node prints an uncaught error's stack, which still has the message that the error was made with.
    throw new Failure(about(subject, error).message);
  }
}

/**
 * Refuses a construct of the wrong kind, such as a Secret given as a namespace. Outside TypeScript no compiler notices
 * that, and the Secret's name would be used.
 * @internal
 */
export function requireKind(scope: IConstruct, given: unknown, kinds: readonly string[]): void {
  const isConstruct = Construct.isConstruct(given);
  if (isConstruct && kinds.includes(Reflect.get(given, 'kind') as string)) return;
  const wanted = kinds.map((kind) => `K8s${kind}`).join(' or ');
  throw invalid(scope, `${isConstruct ? given.node.path : JSON.stringify(given)} is not a ${wanted}`, 'Give one.');
}
