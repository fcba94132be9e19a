import { entry, object, scene } from '../../support/entries';
import { describeWithReleased, releasedFunction } from '../../support/released';
import { runsOf, tracesIn } from '../../support/traces';
import { useWorld } from '../../support/world';

const STATE_NAMESPACE = `claims-of-patches-${process.pid}`;
const world = useWorld({ function: { env: { STATE_NAMESPACE } } });
const TOKEN = 'Zq7xK2vPw9LmT4sRb8NcY3hJ';
const login = (stringData) => object('v1', 'Secret', 'login', { stringData });
const patch = (stringData) => [entry(login(stringData), { mode: 'Patch' })];

async function setUp(options?) {
  const given = await scene(world, options);
  await given.put(object('v1', 'Secret', 'login', { data: { password: btoa(TOKEN), user: btoa('app') } }));
  const secrets = () => world.kube.list('v1', 'Secret', given.Namespace);
  return {
    ...given,
    secrets,
    data: async () => {
      const { data } = await given.live(login({}));
      return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
    },
  };
}

test.concurrent("what patches replace in someone's Secret is in no claim, and goes back", async () => {
  const { Namespace, create, update, resource, data, secrets } = await setUp();
  const outcomes = [
    await create(patch({ password: 'first', added: 'x' })),
    await update(patch({ password: 'second' })),
  ];
  const other = world.resource();
  outcomes.push(await other.create({ Namespace, Objects: patch({ password: 'third', user: 'root' }) }));
  outcomes.forEach((outcome) => expect(outcome).toSucceed());
  expect(await data()).toEqual({ password: 'third', user: 'root' });
  const traces = await tracesIn(world, STATE_NAMESPACE, outcomes);
  expect(traces).toContain('f:password');
  expect(runsOf(TOKEN, traces)).toEqual([]);

  expect(await resource.delete()).toSucceed();
  expect(await data()).toEqual({ password: 'third', user: 'root' });
  expect(await other.delete()).toSucceed();
  expect(await data()).toEqual({ password: TOKEN, user: 'app' });
  expect(await secrets()).toHaveLength(1);
});

test.concurrent('a field is not removed when its earlier value has been deleted', async () => {
  const { Namespace, create, resource, data, secrets } = await setUp();
  expect(await create(patch({ password: 'first' }))).toSucceed();
  const { metadata } = (await secrets()).find(({ type }) => type === 'cfn-kubernetes/replaced');
  await world.kube.delete('v1', 'Secret', Namespace, metadata.name);
  const deleted = await resource.delete();
  expect(deleted).toSucceed();
  expect(deleted.logs).toContain('no longer has the earlier value of password');
  expect(await data()).toEqual({ password: 'first', user: 'app' });
});

describeWithReleased('a value that the first release put into a claim', () => {
  test.concurrent.each([false, true])('goes back, with an Update in between: %s', async (isUpdated) => {
    const stateNamespace = world.uniqueName('claims');
    const provider = releasedFunction(world, { env: { STATE_NAMESPACE: stateNamespace } }, 'first');
    const { create, update, resource, data, secrets } = await setUp({ function: provider });
    const inClaims = async () => runsOf(TOKEN, await tracesIn(world, stateNamespace, [])).length > 0;
    expect(await create(patch({ password: 'first' }))).toSucceed();
    provider.switchTo('today');
    if (isUpdated) expect(await update(patch({ password: 'second' }))).toSucceed();
    expect(await inClaims()).toBe(!isUpdated);
    expect(await resource.delete()).toSucceed();
    expect(await data()).toEqual({ password: TOKEN, user: 'app' });
    expect(await secrets()).toHaveLength(1);
  });
});
