import { asEntries, logLines, sample, settings, workload } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();

// The stand-in gives TIMEOUT for a late reply, and refuses one that is too long or that does not echo its ids.
describe('before time runs out', () => {
  const stuck = asEntries(workload('web', { spec: { replicas: 1 }, container: { image: 'stand-in/pull-failure' } }));

  test.concurrent('with a ServiceTimeout of 10 s, naming what it waited for', async () => {
    const properties = { ServiceTimeout: 10, Namespace: await world.namespace(), Wait: true, Objects: stuck };
    expect(await world.resource().create(properties)).toFailWith(/^Deployment \S+\/web: .* after \d+s/);
  });

  test.concurrent.each([
    ['from the start', () => true],
    ['at the write', ({ method, path }) => method === 'PATCH' && path.includes('/configmaps/')],
  ])('when the API server goes silent %s', async (_, begins) => {
    const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
    proxy.reset(() => (proxy.requests.some(begins) ? 'stall' : undefined));
    const resource = world.resource(undefined, { function: proxy.function });
    const outcome = await resource.create({ ServiceTimeout: 10, Namespace, Objects: asEntries(settings('a')) });
    expect(outcome).toFailWith(/stopped answering|Time ran out while waiting for/);
  });

  test.concurrent("when Lambda's own timeout is the earlier, and the function may not invoke itself", async () => {
    const policies = [{ Statement: [{ Effect: 'Allow' as const, Action: 'eks:*', Resource: '*' }] }];
    const resource = world.resource(undefined, { function: world.function({ timeoutSeconds: 10, policies }) });
    const outcome = await resource.create({ Namespace: await world.namespace(), Wait: true, Objects: stuck });
    expect(outcome).toFailWith(/^Deployment/, 'lambda:InvokeFunction');
    expect(outcome.invocations).toMatchObject([{ ending: 'returned' }]);
  });
});

test('a lock that cannot be given up fails nothing, and lapses', async () => {
  const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
  const isRelease = ({ method, path, body }) =>
    method === 'PUT' && path.includes('/events/') && !body.includes('holder');
  proxy.reset((request) => (isRelease(request) ? 503 : undefined));
  const resource = world.resource(undefined, { function: proxy.function });
  expect(await resource.create({ Namespace, Objects: asEntries(settings('a')) })).toSucceed();
  expect(proxy.requests.filter(isRelease).length).toBeGreaterThan(0);
  proxy.reset();
  expect(await resource.delete()).toSucceed();
});

test('an upload that fails is repeated', async () => {
  const properties = { Namespace: await world.namespace(), Objects: asEntries(settings('a')) };
  const outcome = await world.resource().create(properties, { failPuts: 4 });
  expect(outcome).toSucceed();
  expect(outcome.replies).toHaveLength(1);
});

test('a long refusal is cut to 4,096 bytes, and keeps its object, first cause and remedy', async () => {
  const data = Object.fromEntries(
    Array.from({ length: 200 }, (_, n) => [`"\u001b[31m ${n}${'日本'.repeat(200)}`, 'x']),
  );
  const Namespace = await world.namespace();
  const outcome = await world.resource().create({ Namespace, Objects: asEntries(settings('a', data)) });
  expect(outcome).toFailWith(
    /^ConfigMap \S+\/a: .*Invalid value/,
    'Correct the object',
    /Logs: \/aws\/lambda\/provider$/,
  );
  expect(Buffer.byteLength(outcome.replies[0])).toBeLessThanOrEqual(4096);
  expect(outcome.reason).not.toMatch(/\p{Cc}/u);
});

test('an event of a type that the provider lacks, or without properties', async () => {
  expect(await world.resource('Odd', { type: 'Custom::Kubernets' }).create({})).toFailWith('Custom::Kubernetes');
  expect(await world.resource().create({})).toFailWith('Objects is required');
});

test('the log has one line for each change, and no body, token or response URL', async () => {
  const Namespace = await world.namespace();
  const objects = (text: string) =>
    asEntries(settings('same'), sample('v1', 'Secret', 'login', { stringData: { password: text } }));
  const resource = world.resource('Logged');
  const outcomes = [
    await resource.create({ Namespace, Objects: objects('first-body') }),
    await resource.update({ Namespace, Objects: objects('second-body') }),
    await resource.delete(),
  ];
  const changes = outcomes.map((outcome) =>
    logLines(outcome)
      .flatMap(({ action, object }) => (object ? [`${action} ${object.replace(Namespace, '')}`] : []))
      .sort(),
  );
  expect(changes).toEqual([
    ['created ConfigMap /same', 'created Secret /login'],
    ['configured Secret /login'],
    ['deleted ConfigMap /same', 'deleted Secret /login'],
  ]);
  for (const outcome of outcomes) {
    for (const line of logLines(outcome))
      expect(line).toMatchObject({ resource: 'Logged', request: outcome.event.RequestId });
    expect(outcome.logs).not.toMatch(new RegExp(`-body|fast|${btoa('first-body').slice(0, 12)}|k8s-aws-v1|X-Amz`));
  }
});
