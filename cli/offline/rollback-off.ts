import { groupBy } from '../../core/basics/group-by';
import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { problemAt } from '../../core/cloudformation/template/template';
import { PROVIDER_ACTIONS, PROVIDER_VARIABLES } from '../../core/contract/provider';
import { field } from '../../core/objects/object';
import { providerOf } from '../template/selection';
import type { Finding } from './findings';
import { lacksEverywhere } from './grants';
import type { Outline } from './outline';

/** A function that cannot ask its stack takes rollback to be on, and answers with replacements that may be refused. */
export function blindToRollback(evaluator: Evaluator, outlines: readonly Outline[]): Finding[] {
  const replacing = outlines.filter(({ properties }) => properties.Prune !== 'Immediate').map(({ id }) => id);
  return [...groupBy(replacing, (id) => providerOf(evaluator, id) ?? '')].flatMap(([provider, ids]) => {
    const obstacle = provider && obstacleFor(evaluator, provider);
    if (!obstacle) return [];
    const remedy = `To deploy with rollback off or in express mode, set Prune: Immediate on ${ids.join(', ')}`;
    return [{ severity: 'note', ...problemAt(evaluator.source, ['Resources', provider], `${obstacle}. ${remedy}`) }];
  });
}

function obstacleFor(evaluator: Evaluator, provider: string): string | undefined {
  const [action] = PROVIDER_ACTIONS.describeStacks;
  if (lacksEverywhere(evaluator, provider, action))
    return `cannot tell that rollback is off, as its role lacks ${action}`;
  const { VpcConfig, Environment } = evaluator.properties(provider);
  if (!field(VpcConfig, 'SubnetIds') || field(Environment, 'Variables', PROVIDER_VARIABLES.proxy)) return undefined;
  const hasRoute = [...evaluator.graph().keys()].some((id) => {
    const { Type, Properties } = evaluator.source.template.Resources[id]!;
    const isEndpoint =
      Type === 'AWS::EC2::VPCEndpoint' && /\.cloudformation/.test(JSON.stringify(Properties?.ServiceName));
    return isEndpoint || Type === 'AWS::EC2::NatGateway';
  });
  return hasRoute ? undefined : 'cannot tell that rollback is off unless its VPC has a route to CloudFormation';
}
