import { Failure } from '../contract/failure';
import type { Deadline } from '../net/deadline';
import { parseArn } from './arn';
import { AwsFailure, callAws } from './call';
import { awsClient } from './client';

/** The physical id that a stack at rest has for a resource. Undefined if it is busy, or has let go of the resource. */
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

/** What the stack says of itself. */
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
  // An event of a stack at rest is a late one, of which the status tells nothing.
  if (!StackStatus.endsWith('_IN_PROGRESS')) throw new Failure(`its status is ${StackStatus}`);
  // Express mode has rollback off unless it is asked for.
  const rollbackOff =
    config?.Mode === 'EXPRESS' ? config.DisableRollback !== false : !!(DisableRollback || config?.DisableRollback);
  return { rollingBack: StackStatus.includes('ROLLBACK'), rollbackOff };
}
