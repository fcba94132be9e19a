import { join } from 'node:path';
import type { RollbackOptions, Stack } from '../../core/cloudformation/stack/stack';
import type { StackEvent } from '../../core/cloudformation/stack/state';
import { parseTemplate } from '../../core/cloudformation/template/read';
import { messageOf } from '../../core/contract/failure';
import { PROJECT_ROOT } from '../tools/tools';
import { AwsError, type AwsRequest, type AwsService, xml } from './aws/service';
import type { LocalCloud } from './cloud';
import type { Answer } from './network/loopback';
import { createLocalStack } from './stack';

type Input = Record<string, string>;

interface Served {
  readonly stack: Stack;
  readonly events: StackEvent[];
  /** Of the last deployment. */
  input: Input;
}

/** Lambda's runtime comes with the AWS SDK. */
const WITH_SDK = { NODE_PATH: join(PROJECT_ROOT, 'node_modules') };

/** CloudFormation's API, for a client that deploys stacks. Pass it to `cloud.aws.add`. */
export class StackApi implements AwsService {
  readonly signingName = 'cloudformation';
  readonly protocol = 'query';
  /** By id. */
  readonly stacks = new Map<string, Served>();

  constructor(
    private readonly cloud: LocalCloud,
    private readonly options: RollbackOptions = {},
  ) {}

  async handle(request: AwsRequest): Promise<Answer> {
    const input = Object.fromEntries(new URLSearchParams(request.body.toString()));
    const { Action = '', StackName = '' } = input;
    const served = Action === 'CreateStack' ? this.add(StackName) : this.stacks.get(StackName);
    if (!served || Action === 'DescribeStackResource') return this.cloud.stackDescriptions.handle(request);
    const { stack, events } = served;
    const StackId = stack.state.stackId;
    request.authorize(`cloudformation:${Action}`, StackId);
    const answer = (result: Parameters<typeof xml>[0]): Answer =>
      xml({ [`${Action}Response`]: { [`${Action}Result`]: result } });

    if (Action === 'DescribeStacks') {
      const { DisableRollback = 'false', 'DeploymentConfig.Mode': Mode = 'STANDARD' } = served.input;
      const member = { StackId, StackStatus: stack.state.status, DisableRollback, DeploymentConfig: { Mode } };
      return answer({ Stacks: { member } });
    }
    if (Action === 'DescribeStackEvents') {
      const member = events.map(({ logicalId, status, reason = '' }, at) => ({
        EventId: String(at),
        LogicalResourceId: logicalId,
        ResourceStatus: status,
        ResourceStatusReason: reason,
      }));
      return answer({ StackEvents: { member: member.reverse().slice(0, 100) } });
    }
    // An operation goes on after the answer. One that is refused has failed by the next turn of the event loop.
    await Promise.race([this.operate(served, input), new Promise(setImmediate)]).catch((error: unknown) => {
      throw new AwsError(400, 'ValidationError', messageOf(error));
    });
    return answer({ StackId });
  }

  private add(name: string): Served {
    const events: StackEvent[] = [];
    const stack = createLocalStack(this.cloud, { name, env: WITH_SDK, onEvent: (event) => events.push(event) });
    const served = { stack, events, input: {} };
    this.stacks.set(stack.state.stackId, served);
    return served;
  }

  private async operate(served: Served, input: Input): Promise<unknown> {
    const { stack } = served;
    if (input.Action === 'DeleteStack') return stack.delete();
    if (input.Action === 'RollbackStack') return stack.rollback(this.options);
    if (input.Action !== 'CreateStack' && input.Action !== 'UpdateStack')
      throw new Error(`${input.Action} is not served.`);
    const { hostname, pathname } = new URL(input.TemplateURL ?? '');
    const template = this.cloud.s3.objects(hostname.split('.s3.')[0] ?? '').get(pathname.slice(1));
    if (template === undefined) throw new Error('TemplateURL names no object.');
    const parameters = Object.entries(input)
      .filter(([key]) => key.endsWith('.ParameterKey'))
      .map(([key, name]) => [name, input[key.replace(/Key$/, 'Value')]]);
    served.input = input;
    return stack.deploy(parseTemplate(template.toString()), {
      ...this.options,
      parameters: Object.fromEntries(parameters),
      disableRollback: input.DisableRollback === 'true' || input['DeploymentConfig.Mode'] === 'EXPRESS',
    });
  }
}
