import { configMap, entry } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { useWorld } from '../../support/world';

const world = useWorld();

const isWatch = ({ path }) => path.includes('watch=true');

test.concurrent.each([
  ['works', undefined],
  ['is refused', 403],
  ['breaks', 'reset'],
  ['stays silent', 'stall'],
])('a wait and a Delete end where a watch %s', async (_, fault) => {
  const [proxy, Namespace] = [await world.faultProxy(), await world.namespace()];
  const app = world.resource(undefined, { function: proxy.function });
  const patch = (change) => world.kube.patch('v1', 'ConfigMap', Namespace, 'gate', change);
  async function whileWatched(event, change) {
    proxy.reset((request) => (isWatch(request) ? fault : undefined));
    const outcome = event();
    await eventually(async () =>
      expect(proxy.requests.filter(isWatch)).toMatchObject([fault ? { fault } : { status: 200 }]),
    );
    await patch(change);
    expect(await outcome).toSucceed();
  }

  const Objects = [entry(configMap('gate'), { waitFor: { jsonPath: '.data.state', equals: 'open' } })];
  await whileWatched(() => app.create({ Namespace, Objects }), { data: { state: 'open' } });
  await patch({ metadata: { finalizers: ['example.com/hold'] } });
  await whileWatched(() => app.delete(), { metadata: { finalizers: null } });
  expect(await world.kube.get('v1', 'ConfigMap', Namespace, 'gate')).toBeUndefined();
});
