// Nothing precious or adopted goes without evidence that the root stack has committed.
import { configMap, volumeClaim, withMetadata } from '../../support/entries';
import { type Holder, holders } from '../../support/holders';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');
const refused = withMetadata(configMap('refused'), { labels: { 'not a key': 'x' } });

test.concurrent.each<Holder>(['manifest', 'chart'])(
  'with rollback off, the retry of a %s deletes nothing that is moving, and an update after the commit prunes',
  async (type) => {
    const { holder, uid } = await holders(world, { described: { disableRollback: true } });
    const [giver, taker] = [holder(type, 'Giver'), holder('manifest', 'Taker')];
    expect(await giver.install([data, configMap('dropped'), configMap('a')])).toSucceed();
    const original = await uid(data);
    expect(await giver.change([configMap('a'), refused])).toFailWith('not a key');
    expect(await giver.change([configMap('a')])).toSucceed();
    expect(await giver.change([configMap('a', { v: '2' })])).toSucceed();
    expect([await uid(data), await uid(configMap('dropped'))]).toEqual([original, expect.any(String)]);
    expect(await taker.install([data])).toSucceed();
    await giver.cleanup();
    expect(await giver.change([configMap('a', { v: '3' })])).toSucceed();
    expect([await uid(data), await uid(configMap('dropped'))]).toEqual([original, undefined]);
  },
);

test.concurrent.each([
  ['OnFailure: DELETE', { onFailure: 'DELETE' }],
  ['a nested stack', { nested: true }],
])('a failed creation that shows as a deletion keeps what Adopt: Own took: %s', async (_, described) => {
  const { holder, uid, byHand } = await holders(world, { described });
  const { metadata } = await byHand(data);
  const app = holder('manifest');
  expect(await app.install([data], { Adopt: 'Own' })).toSucceed();
  expect(await app.undoCreate()).toSucceed();
  expect(await uid(data)).toBe(metadata.uid);

  expect(await app.install([data], { Adopt: 'Own' })).toSucceed();
  expect(await app.delete()).toSucceed();
  expect(await uid(data)).toBeUndefined();
});

test.concurrent("a nested stack has its root's rollback setting, so it prunes in the cleanup", async () => {
  const { holder, uid } = await holders(world, { described: { nested: true } });
  const app = holder('manifest');
  expect(await app.install([configMap('a'), configMap('b')])).toSucceed();
  const original = await uid(configMap('b'));
  expect(await app.change([configMap('a')])).toSucceed();
  expect(await uid(configMap('b'))).toBe(original);
  expect(await app.cleanup()).toSucceed();
  expect(await uid(configMap('b'))).toBeUndefined();
});
