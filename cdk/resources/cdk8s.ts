// cdk8s constructs are recognized by their shape, so that this library does not depend on cdk8s.
import { Tokenization } from 'aws-cdk-lib';
import { Construct, type IConstruct } from 'constructs';
import { plain } from '../core/plain';

/** A `Chart`, or an `ApiObject`, which has a `chart`. */
interface Serializable extends IConstruct {
  readonly chart?: Serializable;
  toJson(): unknown;
}

/**
 * Keeps the CDK's tokens from cdk8s, which would call their `resolve()` without a stack. cdk8s's own lazy values are
 * told apart by having no `creationStack`.
 */
const KEEP_TOKENS = {
  resolve(context: { readonly value: object; replaceValue(value: unknown): void }): void {
    const { value } = context;
    if (Tokenization.isResolvable(value) && 'creationStack' in value) context.replaceValue(plain(value));
  },
};

/** An app, a chart, an object, or any construct with those below it. */
export function isCdk8s(value: unknown): value is IConstruct {
  return Construct.isConstruct(value) && serializableIn(value).length > 0;
}

export function cdk8sDocumentsOf(construct: IConstruct): unknown[] {
  const all = serializableIn(construct);
  const { resolvers = [] } = construct.node.root as { resolvers?: unknown[] };
  resolvers.unshift(KEEP_TOKENS);
  try {
    // A chart gives its own objects, but not those of the charts inside it.
    return all.filter(({ chart }) => !chart || !all.includes(chart)).flatMap((one) => one.toJson());
  } finally {
    resolvers.shift();
  }
}

function serializableIn({ node }: IConstruct): Serializable[] {
  return node.findAll().filter((one): one is Serializable => typeof Reflect.get(one, 'toJson') === 'function');
}
