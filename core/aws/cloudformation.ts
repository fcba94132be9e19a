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

/** The stack that decides for this one: its root, or itself if it is not nested. */
export interface RootStack {
  readonly id: string;
  readonly status: string;
  readonly rollbackOff: boolean;
}

/** A nested stack's own status and `DisableRollback` mislead: it is deleted when its root rolls back. */
export async function describeRoot(stackId: string, deadline: Deadline): Promise<RootStack> {
  const sdk = await import('./sdk/cloudformation');
  const client = awsClient(sdk.CloudFormationClient, { region: parseArn(stackId)?.region });
  const { Stacks } = await callAws(
    { action: 'cloudformation:DescribeStacks', resource: stackId, optional: true },
    deadline,
    (options) => client.send(new sdk.DescribeStacksCommand({ StackName: stackId }), options),
  );
  const { RootId = stackId, StackStatus: status = '', DisableRollback, DeploymentConfig: config } = Stacks?.[0] ?? {};
  if (RootId !== stackId) return describeRoot(RootId, deadline);
  // If the stack is at rest, the event came late, and the status says nothing about the operation that sent it.
  if (!status.endsWith('_IN_PROGRESS')) throw new Failure(`its status is ${status}`);
  // In express mode, rollback is off unless the user turned it on.
  const rollbackOff =
    config?.Mode === 'EXPRESS' ? config.DisableRollback !== false : !!(DisableRollback || config?.DisableRollback);
  return { id: stackId, status, rollbackOff };
}

/** Whether the stack's events show that an operation has committed after this time. */
export async function hasCommittedSince(stackId: string, time: number, deadline: Deadline): Promise<boolean> {
  const sdk = await import('./sdk/cloudformation');
  const client = awsClient(sdk.CloudFormationClient, { region: parseArn(stackId)?.region });
  const call = { action: 'cloudformation:DescribeStackEvents', resource: stackId, optional: true };
  let token: string | undefined;
  do {
    const command = new sdk.DescribeStackEventsCommand({ StackName: stackId, NextToken: token });
    const { StackEvents = [], NextToken } = await callAws(call, deadline, (options) => client.send(command, options));
    // The newest event comes first.
    for (const { Timestamp, PhysicalResourceId, ResourceStatus = '' } of StackEvents) {
      if (!(Number(Timestamp) > time)) return false;
      if (PhysicalResourceId === stackId && isCommitted(ResourceStatus)) return true;
    }
    token = NextToken;
  } while (token);
  return false;
}

/** From such a status of a stack there is no rollback. */
export function isCommitted(status: string): boolean {
  return /^(CREATE|UPDATE)_COMPLETE/.test(status);
}
