import { digest } from '../../core/basics/digest';
import { Evaluator, type EvaluatorOptions } from '../../core/cloudformation/template/evaluate';
import { asCall } from '../../core/cloudformation/template/intrinsics';
import { referencesIn } from '../../core/cloudformation/template/references';
import { own, type TemplatePath, type TemplateSource } from '../../core/cloudformation/template/template';
import { Unknown } from '../../core/cloudformation/template/unknown';
import { type ConstructNote, EXPRESSION_KEY_LENGTH } from '../../core/contract/common';
import type { Mapping } from '../../core/contract/schema';
import type { Session } from '../../core/engine/session/session';
import { type Deployed, heldBy } from './find';

/** The `Construct` note that the CDK library left in each deployed resource's claim, by logical id. */
export async function constructsOf(
  session: Session,
  deployed: Deployed | undefined,
): Promise<Map<string, ConstructNote>> {
  const notes = new Map<string, ConstructNote>();
  await session.client.each(Object.values(deployed?.state.resources ?? {}), async (resource) => {
    const head = heldBy(deployed!, resource);
    const note = head && (await session.claims.load(head.key))?.construct;
    if (note) notes.set(resource.logicalId, note);
  });
  return notes;
}

export interface DeployedValues {
  /** The value that each expression had at deployment, by the expression's digest. */
  readonly values: Mapping;
  /** The resources whose attributes the plan may change. */
  readonly changing: ReadonlySet<string>;
}

/**
 * Gives an expression that only AWS can evaluate the value that it had when the stack was last deployed. That includes
 * a parameter with a default, as `cdk deploy` keeps its last value.
 */
export class DeployedEvaluator extends Evaluator {
  private readonly withoutDefaults: Evaluator;

  constructor(
    source: TemplateSource,
    options: EvaluatorOptions,
    private readonly deployed: DeployedValues,
  ) {
    super(source, options);
    const bare = Object.entries(source.template.Parameters).map(([name, { Default: _default, ...rest }]) => [
      name,
      rest,
    ]);
    const template = { ...source.template, Parameters: Object.fromEntries(bare) };
    this.withoutDefaults = new Evaluator({ ...source, template }, options);
  }

  override evaluate(expression: unknown, path: TemplatePath): unknown {
    const last = asCall(expression) && own(this.deployed.values, digest(expression, EXPRESSION_KEY_LENGTH));
    const holds =
      last !== undefined &&
      this.withoutDefaults.evaluate(expression, path) instanceof Unknown &&
      !referencesIn(expression, []).some(({ name }) => this.deployed.changing.has(name));
    return holds ? last : super.evaluate(expression, path);
  }
}
