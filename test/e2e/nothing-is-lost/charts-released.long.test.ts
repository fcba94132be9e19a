// Charts whose events go now to the released function, and now to today's.
import { configMap, volumeClaim, withMetadata } from '../../support/entries';
import { holders, PAIRS } from '../../support/holders';
import { describeWithReleased, releasedFunction } from '../../support/released';
import { sample } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');

describeWithReleased('beside the released function', () => {
  test.concurrent('a chart that the first release installed gives up a volume claim', async () => {
    const provider = releasedFunction(world, {}, 'first');
    const { holder, uid } = await holders(world, { function: provider });
    const [release, taker] = [holder('chart'), holder('manifest')];
    expect(await release.install([data, volumeClaim('other')])).toSucceed();
    const before = [await uid(data), await uid(volumeClaim('other'))];
    provider.switchTo('today');
    expect(await taker.install([data])).toSucceed();
    expect(await release.change([])).toSucceed();
    provider.switchTo('released');
    expect(await release.rollback()).toSucceed();
    expect([await uid(data), await uid(volumeClaim('other'))]).toEqual(before);
    provider.switchTo('today');
    expect(await release.delete()).toSucceed();
    expect([await uid(data), await uid(volumeClaim('other'))]).toEqual([before[0], undefined]);
  });

  test.concurrent.each(PAIRS)(
    'it undoes the taker of a move from a %s to a %s, and loses nothing',
    async (from, to) => {
      const provider = releasedFunction(world);
      const { holder, uid } = await holders(world, { function: provider });
      const [taker, objects] = [holder(to, 'Taker'), [data, configMap('c')]];
      expect(await holder(from, 'Giver').install(objects)).toSucceed();
      const original = await Promise.all(objects.map(uid));
      provider.switchTo('today');
      expect(await taker.install(objects)).toSucceed();
      provider.switchTo('released');
      expect(await taker.undoCreate()).toSucceed();
      expect(await Promise.all(objects.map(uid))).toEqual(original);
    },
  );

  test.concurrent("a release's event costs a bounded number of requests more than it did", async () => {
    async function requestsOf(version) {
      const proxy = await world.faultProxy();
      const provider = releasedFunction(world, { env: { CLUSTER_NAME: proxy.cluster.name } });
      provider.switchTo(version);
      const release = (await holders(world, { function: provider, described: true })).holder('chart');
      const hook = withMetadata(sample('v1', 'Secret', 'hook'), {
        annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' },
      });
      const maps = (names) => [hook, data, ...[...names].map((name) => configMap(name))];
      const counts = [];
      for (const step of [
        () => release.install(maps('abc')),
        () => release.change(maps('bcd')),
        () => release.rollback(),
        () => release.delete(),
      ]) {
        proxy.reset();
        expect(await step()).toSucceed();
        // The lock's renewals and the polls for a finalizer go by the clock.
        counts.push(
          proxy.requests.filter(
            ({ method, path }) =>
              !path.includes('/events') && !(method === 'GET' && path.endsWith('claims/data') && counts.length === 3),
          ).length,
        );
      }
      return counts;
    }
    const [released, today] = [await requestsOf('released'), await requestsOf('today')];
    // The released function deletes the dropped ConfigMap at once, and looks neither for dependents nor for exemptions.
    const allowed = [5, 7, 20, 8];
    expect(today.map((count, n) => Math.max(count - released[n], allowed[n]))).toEqual(allowed);
  });
});
