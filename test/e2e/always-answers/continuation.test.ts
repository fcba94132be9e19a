import { useWorld } from '../../support/world';
import {
  configMap,
  entry,
  HOSTNAME,
  inFlight,
  job,
  loadBalancer,
  scene,
  standIn,
  withMetadata,
} from '../../support/entries';

const world = useWorld({ function: { timeoutSeconds: 10 } });
const front = standIn(loadBalancer('front'), 'never-ready');
const address = { loadBalancer: { ingress: [{ hostname: 'front.invalid' }] } };
const CONTINUED = '"action":"continued"';

test.concurrent('a wait goes on in another invocation, with a new token and without secret or source', async () => {
  const proxy = await world.faultProxy({ timeoutSeconds: 10 });
  const { create, live, setStatus } = await scene(world, { function: proxy.function });
  const canary = world.uniqueName('canary');
  const once = job('once', 'app:1', { ttlSecondsAfterFinished: 0 });
  const settings = configMap('settings', { url: '{{secret:Password}}@{{output:Host}}' });
  const source = world.cloud.s3.put('manifests', 'settings.json', JSON.stringify(settings));
  const properties = {
    Wait: true,
    Secrets: { Password: { SecretId: world.cloud.secrets.put('password', canary) } },
    Outputs: { Host: { Object: 'front', JsonPath: HOSTNAME } },
  };
  const creation = inFlight((send) =>
    create([entry(front), entry(once), { name: 'settings', source }], properties, send),
  );
  await creation.logged('no load balancer');
  world.cloud.s3.delete('manifests', 'settings.json');
  await creation.logged(CONTINUED);
  await setStatus(front, address);

  const outcome = await creation.outcome;
  expect(outcome).toSucceed();
  expect(outcome).toMatchObject({ data: { Host: 'front.invalid' }, replies: { length: 1 } });
  expect((await live(settings)).data).toEqual({ url: `${canary}@front.invalid` });
  expect(outcome.invocations.map(({ ending }) => ending)).toEqual(expect.arrayContaining(['returned', 'returned']));
  for (const { event } of outcome.invocations) expect(JSON.stringify(event)).not.toContain(canary);
  expect(proxy.requests.at(-1)!.headers.authorization).not.toBe(proxy.requests[0].headers.authorization);
  expect(proxy.requests.filter(({ method, path }) => method === 'PATCH' && path.includes('/jobs/'))).toHaveLength(1);
});

test.concurrent('the first deadline holds across invocations, and the reason comes once', async () => {
  const { create, resource, live } = await scene(world);
  const outcome = await create([entry(front)], { Wait: true, ServiceTimeout: 18 });
  expect(outcome).toFailWith(/front: no load balancer has given it an address after 1\ds/);
  expect(outcome.logs).toContain(CONTINUED);
  expect(outcome.replies).toHaveLength(1);
  expect(await resource.delete()).toSucceed();
  expect(await live(front)).toBeUndefined();
});

test.concurrent('a replacing update that is continued answers with the new id', async () => {
  const { create, update, setStatus, live } = await scene(world);
  const created = await create([entry(configMap('old'))]);
  const change = inFlight((send) => update([entry(front)], { Wait: true }, send));
  await change.logged(CONTINUED);
  expect(await live(configMap('old'))).toBeDefined();
  await setStatus(front, address);
  expect(await change.outcome).toSucceed();
  expect((await change.outcome).physicalId).not.toBe(created.physicalId);
  expect(await live(configMap('old'))).toBeUndefined();
});

test.concurrent('a delete outlives an invocation while a finalizer holds', async () => {
  const { create, resource, live, Namespace } = await scene(world);
  const held = withMetadata(configMap('held'), { finalizers: ['example.com/hold'] });
  expect(await create([entry(held)])).toSucceed();
  const deletion = inFlight((send) => resource.delete(send));
  await deletion.logged(CONTINUED);
  await world.kube.patch('v1', 'ConfigMap', Namespace, 'held', { metadata: { finalizers: null } });
  expect(await deletion.outcome).toSucceed();
  expect((await deletion.outcome).replies).toHaveLength(1);
  expect(await live(held)).toBeUndefined();
});

test.concurrent('a function that may not invoke itself says so before it is stopped', async () => {
  const policies = [{ Statement: { Effect: 'Allow', Action: 'eks:DescribeCluster', Resource: '*' } }];
  const { create } = await scene(world, { function: world.function({ timeoutSeconds: 10, policies }) });
  const outcome = await create([entry(front)], { Wait: true });
  expect(outcome).toFailWith('front: no load balancer', 'could not invoke itself', 'Allow lambda:InvokeFunction');
  expect(outcome.invocations).toMatchObject([{ ending: 'returned' }]);
});
