import { Failure } from '../contract/failure';
import type { Deadline } from '../net/deadline';
import { parseArn } from './arn';
import { AwsFailure, callAws } from './call';
import { awsClient } from './client';

/**
 * The physical id that a stack at rest has for a resource. Undefined if the stack is busy, or no longer has the
 * resource.
 */
export async function settledPhysicalId(
  stackId: string,
  logicalId: string,
  deadline: Deadline,
): Promise<string | undefined> {
  const sdk = await import('./sdk/cloudformation');
  const client = awsClient(sdk.CloudFormationClient, { region: parseArn(stackId)?.region });
  try {
    const { Stacks } = await callAws(
      { action: 'cloudformation:DescribeStacks', resource: stackId },
      deadline,
      (options) => client.send(new sdk.DescribeStacksCommand({ StackName: stackId }), options),
    );
    if (/_IN_PROGRESS$|^DELETE_|^ROLLBACK_/.test(Stacks?.[0]?.StackStatus ?? 'DELETE_COMPLETE')) return undefined;
    const call = { action: 'cloudformation:DescribeStackResource', resource: stackId };
    const { StackResourceDetail: resource } = await callAws(call, deadline, (options) =>
      client.send(new sdk.DescribeStackResourceCommand({ StackName: stackId, LogicalResourceId: logicalId }), options),
    );
    return resource?.ResourceStatus?.startsWith('DELETE_') ? undefined : resource?.PhysicalResourceId;
  } catch (error) {
    if (error instanceof AwsFailure && error.code === 'ValidationError' && /does not exist/.test(error.message))
      return undefined;
    throw error;
  }
}

/** Whether the stack is rolling back, and whether its rollback is turned off. */
export async function describeStack(
  stackId: string,
  deadline: Deadline,
): Promise<{ rollingBack: boolean; rollbackOff: boolean }> {
  const sdk = await import('./sdk/cloudformation');
  const client = awsClient(sdk.CloudFormationClient, { region: parseArn(stackId)?.region });
  const { Stacks } = await callAws(
    { action: 'cloudformation:DescribeStacks', resource: stackId, optional: true },
    deadline,
    (options) => client.send(new sdk.DescribeStacksCommand({ StackName: stackId }), options),
  );
  const { StackStatus = '', DisableRollback, DeploymentConfig: config } = Stacks?.[0] ?? {};
  // If the stack is at rest, the event came late, and the status says nothing about the operation that sent it.
  if (!StackStatus.endsWith('_IN_PROGRESS')) throw new Failure(`its status is ${StackStatus}`);
  // In express mode, rollback is off unless the user turned it on.
  const rollbackOff =
    config?.Mode === 'EXPRESS' ? config.DisableRollback !== false : !!(DisableRollback || config?.DisableRollback);
  return { rollingBack: StackStatus.includes('ROLLBACK'), rollbackOff };
}
