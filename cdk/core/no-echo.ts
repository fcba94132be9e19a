import { CfnElement, type CfnParameter, type IResolveContext, Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { noEchoIn } from '../../core/packaging/no-echo';
import { perConstruct } from './copies';

const hiddenIn = perConstruct('NoEcho', (): { names?: Set<string> } => ({}));

/** The `NoEcho` property: those parameters of the stack that the resource uses, for the function to hide. */
export function noEchoParametersOf(
  construct: IConstruct,
  properties: object,
  context: IResolveContext,
): unknown[] | undefined {
  const stack = Stack.of(construct);
  const hidden = (hiddenIn(stack).names ??= namesOfHidden(stack));
  const expressions = hidden.size > 0 ? noEchoIn(context.resolve(properties), (name) => hidden.has(name)) : [];
  return expressions.length > 0 ? expressions : undefined;
}

function namesOfHidden(stack: Stack): Set<string> {
  const elements = stack.node.findAll().filter((one) => CfnElement.isCfnElement(one));
  const hidden = elements.filter((one) => one.stack === stack && (one as CfnParameter).noEcho === true);
  return new Set(hidden.map(({ logicalId }) => stack.resolve(logicalId) as string));
}
