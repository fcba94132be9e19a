import { ageLease, sendAndKill } from '../../support/claims';
import { configMap, scene } from '../../support/scene';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();

const OLD = [configMap('kept', { version: 'old' }), configMap('removed')];
const NEW = [configMap('kept', { version: 'new' }), configMap('added')];
const INVENTED = 'stack-App-1A2B3C4D5E6F';
const FEWEST_REQUESTS = 7;
// Each kill costs a cold start, so `npm test` takes every third request.
const STEP = LONG ? 1 : 3;

/** Plays the story with a kill at the first request, then at the second, and so on until the event gets through. */
async function atEveryRequest(story) {
  const proxy = await world.faultProxy();
  let request = 0;
  for (let killed = true; killed; request += STEP) {
    const here = await scene(world, { function: proxy.function });
    await story(here, async (event) => {
      const outcome = await sendAndKill(world, proxy, event, request);
      ({ killed } = outcome);
      await ageLease(world, event);
      return outcome;
    });
  }
  expect(request).toBeGreaterThan(FEWEST_REQUESTS);
  await proxy.function.kill();
}

test.concurrent('the Delete after a killed Create leaves nothing', () =>
  atEveryRequest(async ({ event, holding, expectNothingLeft }, kill) => {
    const properties = holding(...OLD);
    const { physicalId = INVENTED } = await kill(event('Create', { properties }));
    expect(await world.send(event('Delete', { properties, physicalId }))).toSucceed();
    await expectNothingLeft();
  }),
);

test.concurrent('the Delete after a killed rename restores the old resource', () =>
  atEveryRequest(async ({ created, event, holding, contents, claims }, kill) => {
    await created('Old', holding(...OLD));
    const before = await contents();
    const properties = holding(...NEW);
    const { physicalId = INVENTED } = await kill(event('Create', { properties }));
    expect(await world.send(event('Delete', { properties, physicalId }))).toSucceed();
    expect(await contents()).toEqual(before);
    expect(await claims()).toMatchObject([{ logicalId: 'Old' }]);
  }),
);

test.concurrent('the rollback of a killed Update restores everything, even if its own answer was lost', () =>
  atEveryRequest(async ({ created, event, holding, contents, claims }, kill) => {
    const [old, next] = [holding(...OLD), holding(...NEW)];
    const { physicalId } = await created('App', old);
    const before = await contents();
    await kill(event('Update', { physicalId, properties: next, oldProperties: old }));
    const reverse = await world.send(event('Update', { physicalId, properties: old, oldProperties: next }));
    expect(reverse).toSucceed();
    expect(await contents()).toEqual(before);
    expect(await claims()).toMatchObject([{ physicalId: reverse.physicalId, state: 'applied' }]);
  }),
);

test.concurrent("Lambda's retry finishes a killed Delete that was rolling back", () =>
  atEveryRequest(async ({ created, event, holding, contents, claims }, kill) => {
    const app = await created('App', holding(...OLD));
    const [before, { physicalId }] = [await contents(), app];
    expect(await app.update(holding(...NEW), { cleanup: false })).toSucceed();
    const rollback = event('Delete', { physicalId: app.physicalId, properties: holding(...NEW) });
    await kill(rollback);
    expect(await world.send(rollback)).toSucceed();
    expect(await contents()).toEqual(before);
    expect(await claims()).toMatchObject([{ physicalId }]);
  }),
);

test.concurrent("Lambda's retry finishes a killed Create, once the lease has lapsed by itself", async () => {
  const proxy = await world.faultProxy();
  const { event, holding, contents, expectNothingLeft } = await scene(world, { function: proxy.function });
  const properties = holding(configMap('first'), configMap('second', {}, { dependsOn: ['first'] }));
  const create = event('Create', { properties });
  const second = proxy.hold(({ method, path }) => method === 'PATCH' && path.includes('/second'));
  const killed = world.send(create);
  await second.reached;
  await proxy.function.kill();
  second.release('reset');
  expect((await killed).status).toBe('TIMEOUT');
  const { first } = await contents();

  const retried = await world.send(create);
  expect(retried).toSucceed();
  expect(await contents()).toEqual({ first, second: { uid: expect.any(String) } });
  expect(await world.send(event('Delete', { properties, physicalId: retried.physicalId }))).toSucceed();
  await expectNothingLeft();
});
