// Upgrading the library adds a `Construct` property to every resource, which the first release did not have.
import { HELM, inlineChart } from '../../support/charts';
import { describeWithReleased, releasedFunction } from '../../support/released';
import { configMap, scene } from '../../support/scene';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();
const Construct = { Path: 'shop/settings', Values: { a: 'canary' } };

const SUBJECTS = {
  'Custom::Kubernetes': async () => ({ Objects: [configMap('settings', { text: 'ours' })] }),
  [HELM]: async () => ({ Name: 'settings', Chart: await inlineChart(world), Values: { text: 'ours' } }),
};

describeWithReleased.each(LONG ? Object.keys(SUBJECTS) : ['Custom::Kubernetes'])('a %s', (type) => {
  async function createdByFirstRelease() {
    const provider = releasedFunction(world, {}, 'first');
    const here = await scene(world, { function: provider, type });
    const properties = { Namespace: here.Namespace, ...(await SUBJECTS[type]()) };
    return { ...here, provider, properties, resource: await here.created('App', properties) };
  }

  test('takes the property without a write to its objects, and the released function rolls it back', async () => {
    const { provider, properties, resource, kubectl, contents, claims } = await createdByFirstRelease();
    const original = await contents();
    await kubectl(['patch', 'configmap', 'settings', '--patch', '{"data":{"text":"a hot fix"}}']);

    provider.switchTo('today');
    expect(await resource.update({ ...properties, Construct }, { cleanup: false })).toSucceed();
    expect((await contents()).settings.data.text).toBe('a hot fix');
    // Whoever may list Secrets' metadata can read a claim's head.
    expect(JSON.stringify(await claims())).not.toContain('canary');

    provider.switchTo('released');
    expect(await resource.rollback()).toSucceed();
    expect((await contents()).settings.uid).toBe(original.settings.uid);
    expect(await resource.delete()).toSucceed();
    expect([await contents(), await claims()]).toEqual([{}, []]);
  });
});
