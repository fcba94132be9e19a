import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ownerKey } from '../../../core/engine/claims/request';
import { configMap } from '../../support/entries';
import { holders } from '../../support/holders';
import { sample } from '../../support/samples';
import { longTest } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();

test.concurrent('the lock is not taken from a holder whose clock is behind', async () => {
  const { event, holding, get } = await holders(world);
  const create = event('Create', { properties: holding({ name: 'c', content: configMap('c') }) });
  const name = `turn-${ownerKey({ stackId: create.StackId, logicalId: 'App' })}`;
  const renew = (state) =>
    world.kube.apply({
      ...sample(
        'v1',
        'Event',
        name,
        {},
        {
          namespace: 'cfn-kubernetes',
          annotations: { 'cfn-kubernetes/turn': JSON.stringify({ requests: {}, ...state }) },
        },
      ),
      involvedObject: { kind: 'Namespace', name: 'cfn-kubernetes', namespace: 'cfn-kubernetes' },
    });
  await world.kube.apply(sample('v1', 'Namespace', 'cfn-kubernetes'));
  await renew({ holder: 'other', renewedAt: Date.now() - 600_000 });
  const creating = world.send(create);
  for (let beat = 0; beat < 14; beat++)
    await sleep(500).then(() => renew({ holder: 'other', renewedAt: Date.now() - 600_000 }));
  expect(await get('c')).toBeUndefined();
  expect(await creating).toSucceed();
});

longTest('the lock holds where each connection takes two seconds', async () => {
  const target = new URL(world.cloud.controlPlane.url);
  const slow = createServer((socket) => {
    socket.on('error', () => undefined);
    setTimeout(() => pipeline(socket, connect(Number(target.port), target.hostname), socket, () => undefined), 2000);
  });
  await once(slow.listen(0, '127.0.0.1'), 'listening');
  world.own({ stop: () => slow.close() });
  const Cluster = world.addCluster(undefined, { endpoint: `https://127.0.0.1:${slow.address().port}` }).name;
  const { holder, uid } = await holders(world);
  const app = holder('manifest');
  expect(await app.install([configMap('c')], { Cluster })).toSucceed();
  expect(await app.delete()).toSucceed();
  expect(await uid(configMap('c'))).toBeUndefined();
});

longTest(
  'a Delete makes about as many requests among 24 in one namespace as among 3',
  async () => {
    const proxy = await world.faultProxy();
    async function requestsEach(count) {
      const { holder, claims } = await holders(world, { function: proxy.function, namespace: world.uniqueName() });
      const apps = Array.from({ length: count }, (_, n) => holder('manifest', `App${n}`));
      for (const [n, app] of apps.entries())
        expect(await app.install([configMap(`c${n}`)], { CreateNamespace: true })).toSucceed();
      proxy.reset();
      for (const outcome of await Promise.all(apps.map((app) => app.delete()))) expect(outcome).toSucceed();
      expect(await claims()).toEqual([]);
      return proxy.requests.filter(({ path }) => !path.includes('/events')).length / count;
    }
    expect(await requestsEach(24)).toBeLessThan(1.3 * Math.max(await requestsEach(3), 97));
  },
  300_000,
);
