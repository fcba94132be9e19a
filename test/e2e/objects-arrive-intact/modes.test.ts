import { eventually } from '../../support/eventually';
import { widget } from '../../support/samples';
import { useWorld } from '../../support/world';
import {
  configMap,
  entry,
  inFlight,
  job,
  object,
  scene,
  service,
  volumeClaim,
  widgetCrd,
  withMetadata,
  workload,
} from '../../support/entries';

const world = useWorld();
const uniqueGroup = () => `${world.uniqueName()}.example.com`;

describe('Patch', () => {
  const patch = (content, more = {}) => entry(content, { mode: 'Patch', ...more });
  const coredns = (spec) => object('apps/v1', 'Deployment', 'coredns', { spec });
  const ofPod = (spec) => ({ template: { spec } });

  test.concurrent('changes some fields, and each goes back when it leaves the patch', async () => {
    const { create, update, resource, put, live } = await scene(world);
    const tolerations = [{ key: 'CriticalAddonsOnly', operator: 'Exists' }];
    const original = await put(workload('Deployment', 'coredns', 'coredns:1', { replicas: 2 }, { tolerations }), 'eks');
    const containers = [
      { name: 'main', image: 'coredns:2', env: [{ name: 'A', value: '1' }] },
      { name: 'side', image: 'side:1' },
    ];
    const changes = { containers, tolerations: [{ operator: 'Exists' }], nodeSelector: { pool: 'system' } };

    expect(await create([patch(coredns({ replicas: 3, ...ofPod(changes) }))])).toSucceed();
    expect((await live(original)).spec).toMatchObject({ replicas: 3, ...ofPod(changes) });
    expect(await update([patch(coredns({ replicas: 1 }), { waitFor: true })])).toSucceed();
    expect((await live(original)).spec).toEqual({ ...original.spec, replicas: 1 });
    expect(await resource.delete()).toSucceed();
    const { metadata, spec } = await live(original);
    expect([metadata.uid, spec]).toEqual([original.metadata.uid, original.spec]);
  });

  test.concurrent('is undone by a rollback and by leaving the list, except where others wrote since', async () => {
    const { create, update, resource, put, live } = await scene(world);
    const theirs = await put(configMap('coredns', { Corefile: 'theirs', other: 'theirs' }));
    const data = async () => (await live(theirs)).data;
    const first = patch(configMap('coredns', { Corefile: 'one', added: 'one' }));
    expect(await create([first])).toSucceed();
    await ended();
    expect(await update([migration('stand-in/delay:600000')])).toSucceed();
    expect(await image()).toBe('stand-in/delay:600000');
    expect(await update([migration('app:3')])).toFailWith('Set recreate to true');
  });
});
