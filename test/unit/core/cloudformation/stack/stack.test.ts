import { setImmediate as tick } from 'node:timers/promises';
import { Stack } from '../../../../../core/cloudformation/stack/stack';
import { templateFrom } from '../../../../support/template';

/** `Id` is the physical id to answer with. `Fail` and `Silent` list the request types that go wrong. */
const resource = (Properties, rest = {}) => ({
  Type: 'Custom::Thing',
  Properties: { ServiceToken: 'token', ...Properties },
  ...rest,
});
const template = (Resources, rest = {}) => templateFrom({ Resources, ...rest });
const broken = (DependsOn) => resource({ Id: 'x', Fail: 'Create' }, { DependsOn });

function setUp(options = {}) {
  const log = [];
  const stack = new Stack({
    name: 'demo',
    ...options,
    async handler(request) {
      const { RequestType, PhysicalResourceId, ResourceProperties: now, OldResourceProperties: old } = request;
      const values = [old?.V, now.V].filter(Boolean).join('>');
      log.push([RequestType, request.LogicalResourceId, PhysicalResourceId, values].filter(Boolean).join(' '));
      await options.pause?.(request);
      if (now.Silent?.includes(RequestType)) return undefined;
      return {
        Status: now.Fail?.includes(RequestType) ? 'FAILED' : 'SUCCESS',
        Reason: 'as asked',
        PhysicalResourceId: RequestType === 'Delete' ? PhysicalResourceId : now.Id,
        Data: { V: now.V },
        NoEcho: now.Hide === 'true',
      };
    },
  });
  return { stack, sent: () => log.splice(0) };
}

async function deployed(resources, options) {
  const made = setUp(options);
  expect((await made.stack.deploy(template(resources))).status).toBe('CREATE_COMPLETE');
  made.sent();
  return made;
}

test('creates in dependency order, updates only what changed, and deletes in reverse', async () => {
  const version = (V) =>
    template(
      {
        B: resource({ Id: 'b', V: { 'Fn::GetAtt': 'A.V' } }),
        A: resource({ Id: 'a', V }),
        C: resource({ Id: 'c', V: { Ref: 'B' } }),
      },
      { Outputs: { Out: { Value: { 'Fn::Sub': '${AWS::StackName}-${B.V}' }, Export: { Name: 'shared' } } } },
    );
  const { stack, sent } = setUp();
  await stack.deploy(version(1));
  expect(sent()).toEqual(['Create A 1', 'Create B 1', 'Create C b']);
  await stack.deploy(version('1'));
  expect(sent()).toEqual([]);
  await stack.deploy(version(2));
  expect(sent()).toEqual(['Update A a 1>2', 'Update B b 1>2']);
  expect(stack.state).toMatchObject({ outputs: { Out: 'demo-2' }, exports: { shared: 'demo-2' } });
  await stack.delete();
  expect(sent()).toEqual(['Delete C c b', 'Delete B b 2', 'Delete A a 2']);
  expect(stack.state.status).toBe('DELETE_COMPLETE');
});

test('independent resources run at once, and events come as they happen', async () => {
  const events = [];
  const { stack } = setUp({ pause: () => tick(), onEvent: (e) => events.push(`${e.logicalId} ${e.status}`) });
  const done = stack.deploy(template({ A: resource({ Id: 'a' }), B: resource({ Id: 'b' }) }));
  await tick();
  expect(events).toEqual(['demo CREATE_IN_PROGRESS', 'A CREATE_IN_PROGRESS', 'B CREATE_IN_PROGRESS']);
  await done;
  expect(events.slice(3)).toEqual(['A CREATE_COMPLETE', 'B CREATE_COMPLETE', 'demo CREATE_COMPLETE']);
});

test('replaced and removed resources go in the cleanup, whose failures do not fail the stack', async () => {
  const { stack, sent } = await deployed({
    A: resource({ Id: 'a1', V: 1 }),
    Old: resource({ Id: 'o', Fail: 'Delete' }, { DependsOn: 'A' }),
  });
  const next = { A: resource({ Id: 'a2', V: 2 }), New: resource({ Id: 'n' }, { DependsOn: 'A' }) };
  expect(await stack.deploy(template(next))).toMatchObject({ succeeded: true, failures: [{ logicalId: 'Old' }] });
  expect(sent()).toEqual(['Update A a1 1>2', 'Create New', 'Delete Old o', 'Delete A a1 1']);
  expect(Object.keys(stack.state.resources)).toEqual(['A', 'New']);
});

test('a failed create is rolled back, and the stack can then only be deleted', async () => {
  const { stack, sent } = setUp();
  const source = template({ A: resource({ Id: 'a' }), X: broken('A'), Never: resource({}, { DependsOn: 'X' }) });
  expect(await stack.deploy(source)).toMatchObject({ status: 'ROLLBACK_COMPLETE', failures: [{ reason: 'as asked' }] });
  expect(sent()).toEqual(['Create A', 'Create X', 'Delete X x', 'Delete A a']);
  await expect(stack.deploy(source)).rejects.toThrow('cannot be updated');
});

test('a Create with no answer is deleted under an invented id', async () => {
  const { stack, sent } = setUp();
  await stack.deploy(template({ A: resource({ Id: 'a', Silent: 'Create' }) }));
  expect(sent()).toEqual(['Create A', expect.stringMatching(/^Delete A demo-A-\w{12}$/)]);
});

test('with abandonCreates, a Delete overtakes a running Create', async () => {
  const pause = (r) => r.LogicalResourceId === 'Slow' && r.RequestType === 'Create' && new Promise(() => {});
  const { stack, sent } = setUp({ pause });
  await stack.deploy(template({ Slow: resource({ Id: 's' }), X: broken([]) }), { abandonCreates: true });
  expect(sent()).toEqual(['Create Slow', 'Create X', expect.stringMatching(/^Delete Slow demo-Slow-/), 'Delete X x']);
});

test.each([
  ['an update in place', { Id: 'a1' }, 'DeleteOnly', ['Create X', 'Update A a1 2>1', 'Delete X x']],
  ['a failed update', { Id: 'a1', Fail: 'Update' }, 'DeleteOnly', ['Update A a1 2>1']],
  ['an unanswered update', { Id: 'a2', Silent: 'Update' }, 'DeleteOnly', ['Update A a1 2>1']],
  ['a replacement', { Id: 'a2' }, 'DeleteOnly', ['Create X', 'Delete X x', 'Delete A a2 2']],
  ['a replacement', { Id: 'a2' }, 'ReverseUpdate', ['Create X', 'Update A a2 2>1', 'Delete X x', 'Delete A a2 2']],
  ['a failed replacement', { Id: 'a2', Fail: 'Update' }, 'DeleteOnly', ['Delete A a2 2']],
  ['a failed replacement', { Id: 'a2', Fail: 'Update' }, 'ReverseUpdate', ['Update A a2 2>1', 'Delete A a2 2']],
])('rolls back %s (%j, %s)', async (_, changed, replacementRollback, expected) => {
  const { stack, sent } = await deployed({ A: resource({ Id: 'a1', V: 1 }), Removed: resource({ Id: 'r' }) });
  const next = template({ A: resource({ ...changed, V: 2 }), X: broken('A') });
  const outcome = await stack.deploy(next, { replacementRollback });
  expect(outcome).toMatchObject({ succeeded: false, status: 'UPDATE_ROLLBACK_COMPLETE' });
  expect(sent()).toEqual(['Update A a1 1>2', ...expected]);
  await stack.delete();
  expect(sent()).toEqual(['Delete A a1 1', 'Delete Removed r']);
});

test('a failed rollback blocks updates until it is retried', async () => {
  let down = true;
  const pause = (r) => down && r.RequestType === 'Update' && Promise.reject(new Error('unreachable'));
  const { stack, sent } = await deployed({ A: resource({ Id: 'a', V: 1 }) }, { pause });
  const next = template({ A: resource({ Id: 'a', V: 2 }) });
  expect((await stack.deploy(next)).status).toBe('UPDATE_ROLLBACK_FAILED');
  await expect(stack.deploy(next)).rejects.toThrow('cannot be updated');
  down = false;
  expect((await stack.rollback()).status).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(sent()).toEqual(['Update A a 1>2', 'Update A a 2>1', 'Update A a 1>1']);
});

test('with rollback disabled, the next deployment deletes what never became stable and carries on', async () => {
  const { stack, sent } = await deployed({ A: resource({ Id: 'a', V: 1 }) });
  const A = resource({ Id: 'a', V: 2 });
  expect((await stack.deploy(template({ A, X: broken('A') }), { disableRollback: true })).status).toBe('UPDATE_FAILED');
  expect(sent()).toEqual(['Update A a 1>2', 'Create X']);
  expect((await stack.deploy(template({ A, X: resource({ Id: 'x' }) }))).status).toBe('UPDATE_COMPLETE');
  expect(sent()).toEqual(['Delete X x', 'Create X']);
});

test('a state saved in the middle of an update can be rolled back elsewhere', async () => {
  let saved;
  const pause = (r) => r.LogicalResourceId === 'B' && (saved = JSON.stringify(first.stack.state));
  const first = await deployed({ A: resource({ Id: 'a', V: 1 }) }, { pause });
  await first.stack.deploy(template({ A: resource({ Id: 'a', V: 2 }), B: resource({ Id: 'b' }, { DependsOn: 'A' }) }));
  const { stack, sent } = setUp({ state: JSON.parse(saved) });
  await stack.rollback();
  expect(sent()).toEqual(['Update A a 2>1', expect.stringMatching(/^Delete B demo-B-/)]);
});

test('a cancelled update rolls back', async () => {
  const cancel = new AbortController();
  const pause = (r) => r.RequestType === 'Update' && cancel.abort();
  const { stack, sent } = await deployed({ A: resource({ Id: 'a', V: 1 }) }, { pause });
  const next = template({ A: resource({ Id: 'a', V: 2 }), B: resource({}, { DependsOn: 'A' }) });
  expect((await stack.deploy(next, { signal: cancel.signal })).failures).toMatchObject([{ reason: 'Cancelled.' }]);
  expect(sent()).toEqual(['Update A a 1>2', 'Update A a 2>1']);
});

test('retention policies suppress the Delete', async () => {
  const policies = (n) => ({
    Kept: resource({ Id: `k${n}` }, { DeletionPolicy: 'Retain' }),
    Later: resource({ Id: `l${n}` }, { DeletionPolicy: 'RetainExceptOnCreate', UpdateReplacePolicy: 'Retain' }),
  });
  const { stack, sent } = await deployed(policies(1));
  await stack.deploy(template(policies(2)));
  await stack.delete();
  expect(sent()).toEqual(['Update Kept k1', 'Update Later l1', 'Delete Kept k1']);
  await stack.deploy(template({ ...policies(3), X: broken(['Kept', 'Later']) }));
  expect(sent().slice(3)).toEqual(['Delete X x', 'Delete Later l3']);
});

test('a failed delete keeps what the resource needs, until the resource is retained', async () => {
  const { stack, sent } = await deployed({
    A: resource({ Id: 'a' }),
    B: resource({ Id: 'b', Fail: 'Delete' }, { DependsOn: 'A' }),
  });
  expect((await stack.delete()).status).toBe('DELETE_FAILED');
  expect((await stack.delete({ retain: ['B'] })).status).toBe('DELETE_COMPLETE');
  expect(sent()).toEqual(['Delete B b', 'Delete A a']);
});

test('neither ServiceToken nor Type may change', async () => {
  const { stack, sent } = await deployed({ A: resource({ Id: 'a' }) });
  const { failures } = await stack.deploy(template({ A: resource({ Id: 'a', ServiceToken: 'other' }) }));
  expect(failures).toMatchObject([{ reason: 'Modifying service token is not allowed.' }]);
  await expect(stack.deploy(template({ A: resource({}, { Type: 'Custom::Other' }) }))).rejects.toThrow('cannot change');
  expect(sent()).toEqual([]);
});

test('an output that nothing supplies fails the stack, and NoEcho values are masked', async () => {
  const outputs = (attribute) =>
    template(
      { A: resource({ Id: 'a', V: { Ref: 'Password' }, Hide: true }) },
      {
        Parameters: { Password: { Type: 'String', NoEcho: true, Default: 'hunter2' } },
        Outputs: { Out: { Value: { 'Fn::GetAtt': ['A', attribute] } } },
      },
    );
  const { stack } = setUp();
  await stack.deploy(outputs('V'));
  expect(stack.state).toMatchObject({ outputs: { Out: '****' }, parameters: { Password: '****' } });
  expect((await stack.deploy(outputs('W'))).failures[0].reason).toBe('Output Out needs A.W, which nothing supplies.');
});
