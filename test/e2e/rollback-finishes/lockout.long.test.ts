// A webhook that is down, and matches the Secrets in which claims and Helm's records are kept.
import { configMap, entry, scene } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { type Holder, holders } from '../../support/holders';
import { sample } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld({ privateCluster: true });

const policy = (failurePolicy, resources = ['secrets'], name = 'policy.example.com') =>
  sample('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'policy', {
    webhooks: [
      {
        name,
        failurePolicy,
        clientConfig: { url: 'https://127.0.0.1:1/' },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE', 'DELETE'], resources }],
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });

const secret = (name) => sample('v1', 'Secret', name);
const isInForce = ({ byHand }) =>
  eventually(() => expect(byHand(secret(world.uniqueName()))).rejects.toThrow('failed calling webhook'));

test('it is not edited once the event has been answered', async () => {
  const proxy = await world.faultProxy();
  const { create, resource, put, Namespace } = await scene(world, { function: proxy.function });
  const refusesEvents = () =>
    expect(
      put(sample('v1', 'Event', world.uniqueName(), { involvedObject: { namespace: Namespace } })),
    ).rejects.toThrow('failed calling webhook');
  let isWritten = false;
  proxy.reset(async ({ method, path }) => {
    if (isWritten && path.includes('/secrets/')) await eventually(refusesEvents);
    isWritten ||= method === 'PATCH' && path.includes('/validatingwebhookconfigurations/');
  });
  expect(await create([entry(policy('Fail', ['events']))])).toSucceed();
  const edits = proxy.requests.filter(({ method, path }) => method === 'PUT' && path.includes('webhookconfigurations'));
  proxy.reset();
  expect(await resource.delete()).toSucceed();
  expect(edits).toEqual([]);
});

test('the next event removes the exemption of one that was killed', async () => {
  const proxy = await world.faultProxy();
  const scene = await holders(world, { function: proxy.function });
  const app = scene.holder('manifest');
  expect(await app.install([policy('Fail')])).toSucceed();
  await isInForce(scene);
  const conditions = async () => (await scene.live(policy(''))).webhooks[0].matchConditions;
  const hold = proxy.hold(({ method, path }) => method === 'PATCH' && path.includes('/configmaps/'));
  let invocation;
  void hold.reached.then(() => invocation.kill()).then(() => hold.release('reset'));
  const properties = scene.holding(entry(policy('Ignore')), entry(configMap('c')));
  const update = scene.event('Update', {
    logicalId: app.logicalId,
    physicalId: app.physicalId,
    properties,
    oldProperties: {},
  });
  await world.send(update, { onStart: (started) => (invocation = started) });
  expect(await conditions()).toHaveLength(1);
  // The webhook recovers.
  const webhooks = [{ ...(await scene.live(policy(''))).webhooks[0], failurePolicy: 'Ignore' }];
  await world.kube.patch(policy('').apiVersion, policy('').kind, undefined, 'policy', { webhooks });
  await eventually(() => scene.byHand(secret(world.uniqueName())));
  const retried = await world.send(update);
  expect([retried.status, await conditions()]).toEqual(['SUCCESS', undefined]);
  await world.kube.delete(policy('').apiVersion, policy('').kind, undefined, 'policy');
});

describe.each<Holder>(['manifest', 'chart'])('in a %s', (type) => {
  test.each([[['secrets']], [['secrets', 'events']]])('it is deleted: %s', async (resources) => {
    const scene = await holders(world);
    const app = scene.holder(type);
    expect(await app.install([policy('Fail', resources), secret('own')])).toSucceed();
    await isInForce(scene);
    expect((await scene.live(policy(''))).webhooks[0].matchConditions).toBeUndefined();
    expect(await app.delete()).toSucceed();
    expect([await scene.live(policy('')), await scene.claims()]).toEqual([undefined, []]);
  });

  test('it is rolled back, repaired and removed', async () => {
    const scene = await holders(world);
    const app = scene.holder(type);
    const own = type === 'manifest' ? secret('own') : configMap('own');
    expect(await app.install([own])).toSucceed();
    expect(await app.change([own, policy('Fail')])).toSucceed();
    await isInForce(scene);
    expect(await app.rollback()).toSucceed();
    expect(await scene.live(policy(''))).toBeUndefined();

    expect(await app.change([own, policy('Fail')])).toSucceed();
    expect((await app.cleanup())?.status ?? 'SUCCESS').toBe('SUCCESS');
    await isInForce(scene);
    expect(await app.change([own, policy('Ignore', undefined, 'other.example.com')])).toSucceed();
    expect((await scene.live(policy(''))).webhooks).toMatchObject([{ name: 'other.example.com' }]);

    expect(await app.change([own, policy('Fail')])).toSucceed();
    await isInForce(scene);
    expect(await app.change([configMap('rest')])).toSucceed();
    expect((await app.cleanup())?.status ?? 'SUCCESS').toBe('SUCCESS');
    expect(await scene.live(policy(''))).toBeUndefined();
  });
});

test("someone else's is left alone", async () => {
  const scene = await holders(world);
  const theirs = await world.kube.create(policy('Fail'));
  await isInForce(scene);
  expect(await scene.holder('manifest').install([configMap('c')], { ServiceTimeout: 10 })).toFailWith(
    'failed calling webhook',
  );
  expect(await scene.live(theirs)).toEqual(theirs);
  await world.kubectl(['delete', theirs.kind, 'policy']);
  await eventually(() => scene.byHand(secret('free')));
});
