import {
  CloudFormationClient,
  DescribeStackEventsCommand,
  DescribeStacksCommand,
} from '@aws-sdk/client-cloudformation';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { localStack } from '../../support/stack';
import { useWorld } from '../../support/world';

const world = useWorld();

function call(command, roleArn = world.roleArn): Promise {
  const credentials = world.cloud.iam.startSession(roleArn, 'test');
  const settings = { endpoint: world.cloud.aws.url, region: 'us-east-1', defaultsMode: 'standard' } as const;
  return new CloudFormationClient({ ...settings, credentials, requestHandler: new NodeHttpHandler() }).send(command);
}

const describeStack = async (StackName) => (await call(new DescribeStacksCommand({ StackName }))).Stacks[0];
const eventsOf = (StackName, NextToken?) => call(new DescribeStackEventsCommand({ StackName, NextToken }));

async function ownEventsOf(id) {
  const own = (await eventsOf(id)).StackEvents.filter((event) => event.PhysicalResourceId === id);
  return own.map((event) => event.ResourceStatus).reverse();
}

/** A stack with no function behind it. `seen` has each request, with the statuses that a function would find. */
function watched(Resources) {
  const seen: string[] = [];
  const stack = localStack(
    world,
    { Resources },
    {
      nestedStackOf: (id) => /^(Child|Other)/.exec(id)?.[0],
      async intercept({ RequestType, LogicalResourceId, StackId }) {
        const { StackStatus, RootId } = await describeStack(StackId);
        const root = RootId ? ` under ${(await describeStack(RootId)).StackStatus}` : '';
        seen.push(`${RequestType} ${LogicalResourceId}: ${StackStatus}${root}`);
        return { status: 'SUCCESS', physicalId: LogicalResourceId, data: {} };
      },
    },
  );
  return Object.assign(stack, { seen });
}

test('events come newest first, in pages, to those who may read them', async () => {
  const stack = watched(Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`R${n}`, {}])));
  await stack.deploy();
  const { stackId } = stack.state;
  const first = await eventsOf(stackId);
  await stack.deploy();
  const second = await eventsOf(stackId, first.NextToken);
  expect(first.StackEvents[0]).toMatchObject({
    Timestamp: new Date(stack.events[101].time),
    ResourceType: 'AWS::CloudFormation::Stack',
    LogicalResourceId: stack.name,
    PhysicalResourceId: stackId,
    ResourceStatus: 'CREATE_COMPLETE',
  });
  expect(second.StackEvents.map((event) => event.LogicalResourceId)).toEqual(['R0', stack.name]);
  expect(second.NextToken).toBeUndefined();
  const denied = call(
    new DescribeStackEventsCommand({ StackName: stackId }),
    world.cloud.iam.createRole('none', []).arn,
  );
  await expect(denied).rejects.toThrow('cloudformation:DescribeStackEvents');
});

test('OnFailure: DELETE undoes a creation by deleting the stack', async () => {
  const stack = watched({ App: {} });
  const outcome = await stack.deploy({ onFailure: 'DELETE', failWith: 'No.' });
  expect(outcome).toMatchObject({ succeeded: false, status: 'DELETE_COMPLETE' });
  expect(stack.seen).toEqual(['Create App: CREATE_IN_PROGRESS', 'Delete App: DELETE_IN_PROGRESS']);
  expect(await ownEventsOf(stack.state.stackId)).not.toContain('CREATE_COMPLETE');
});

test('a nested stack shows rollback off, and a deletion while its root rolls back', async () => {
  const stack = watched({ ChildApp: {} });
  const child = stack.stackIdOf('ChildApp');
  const { stackId } = stack.state;
  await stack.deploy({ failWith: 'No.' });
  expect(await describeStack(child)).toMatchObject({ DisableRollback: true, RootId: stackId, ParentId: stackId });
  expect(await describeStack(stackId)).toMatchObject({ DisableRollback: false });
  expect(stack.seen[1]).toBe('Delete ChildApp: DELETE_IN_PROGRESS under ROLLBACK_IN_PROGRESS');
  expect((await eventsOf(stackId)).StackEvents).toContainEqual(
    expect.objectContaining({ PhysicalResourceId: child, ResourceStatus: 'CREATE_COMPLETE' }),
  );
});

test("nested stacks come and go in their root's phases", async () => {
  const stack = watched({ ChildApp: {} });
  await stack.deploy();
  await stack.update({ Resources: { ChildApp: {}, OtherApp: {} } }, { failWith: 'No.' });
  await stack.update({ Resources: { ChildNext: {} } });
  await stack.update({ Resources: { App: {} } });
  expect(stack.seen.slice(1)).toEqual([
    'Create OtherApp: CREATE_IN_PROGRESS under UPDATE_IN_PROGRESS',
    'Delete OtherApp: DELETE_IN_PROGRESS under UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
    'Create ChildNext: UPDATE_IN_PROGRESS under UPDATE_IN_PROGRESS',
    'Delete ChildApp: UPDATE_COMPLETE_CLEANUP_IN_PROGRESS under UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    'Create App: UPDATE_IN_PROGRESS',
    'Delete ChildNext: DELETE_IN_PROGRESS under UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
  ]);
});

test('a resource that a test drives by hand gives its root the events of a real one', async () => {
  const stack = world.uniqueName();
  const resource = world.resource('App', { stack, described: { nested: true } });
  await resource.create({ Objects: [] });
  await resource.update({ Objects: [], Wait: true });
  await resource.delete();
  expect(await ownEventsOf((await describeStack(world.stackId(stack))).RootId)).toEqual([
    'CREATE_IN_PROGRESS',
    'CREATE_COMPLETE',
    'UPDATE_IN_PROGRESS',
    'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    'DELETE_IN_PROGRESS',
  ]);
});
