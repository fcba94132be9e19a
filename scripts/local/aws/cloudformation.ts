import type { Answer } from '../network/loopback';
import { AwsError, type AwsRequest, type AwsService, unknownOperation, xml } from './service';

export interface StackDescription {
  readonly status: string;
  readonly disableRollback?: boolean;
  /** By logical id. */
  readonly physicalIds: Readonly<Record<string, string | undefined>>;
}

/** The calls with which the function asks what a stack holds. */
export class StackDescriptions implements AwsService {
  readonly signingName = 'cloudformation';
  readonly protocol = 'query';
  /** By stack ARN. Each is asked anew for every call. */
  readonly stacks = new Map<string, () => StackDescription>();

  handle(request: AwsRequest): Answer {
    const {
      Action,
      StackName = '',
      LogicalResourceId = '',
    } = Object.fromEntries(new URLSearchParams(request.body.toString()));
    if (Action !== 'DescribeStacks' && Action !== 'DescribeStackResource') throw unknownOperation(request);
    request.authorize(`cloudformation:${Action}`, StackName);
    const stack = this.stacks.get(StackName)?.();
    if (!stack) throw new AwsError(400, 'ValidationError', `Stack with id ${StackName} does not exist`);
    if (Action === 'DescribeStacks') {
      const member = {
        StackId: StackName,
        StackStatus: stack.status,
        DisableRollback: String(stack.disableRollback ?? false),
      };
      return xml({ DescribeStacksResponse: { DescribeStacksResult: { Stacks: { member } } } });
    }
    const PhysicalResourceId = stack.physicalIds[LogicalResourceId];
    if (PhysicalResourceId === undefined) {
      throw new AwsError(400, 'ValidationError', `Resource ${LogicalResourceId} does not exist for stack ${StackName}`);
    }
    const StackResourceDetail = { LogicalResourceId, PhysicalResourceId, ResourceStatus: 'CREATE_COMPLETE' };
    return xml({ DescribeStackResourceResponse: { DescribeStackResourceResult: { StackResourceDetail } } });
  }
}
