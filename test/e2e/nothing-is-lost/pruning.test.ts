import { configMap, refused, scene } from '../../support/scene';
import { useWorld } from '../../support/world';

const world = useWorld();

const [stays, leaves] = [configMap('stays'), configMap('leaves', { a: '1' })];

async function withBoth(Prune, second = leaves) {
  const here = await scene(world);
  const holding = (...entries) => ({ ...here.holding(...entries), Prune });
  const app = await here.created('App', holding(stays, second));
  return { ...here, holding, app, before: await here.contents(), physicalId: app.physicalId };
}

test.concurrent('OnCommit deletes only in the cleanup', async () => {
  const { app, holding, before, contents } = await withBoth('OnCommit');
  expect(await app.update(holding(stays), { cleanup: false })).toSucceed();
  expect(await contents()).toEqual(before);
  expect(await app.cleanup()).toSucceed();
  expect(await contents()).toEqual({ stays: before.stays });
});

describe('Immediate', () => {
  test.concurrent('deletes in the Update and keeps the id; a rollback creates the object anew', async () => {
    const { app, holding, before, contents, physicalId, expectNothingLeft } = await withBoth('Immediate');
    expect(await app.update(holding(stays, configMap('added')), { cleanup: false })).toSucceed();
    expect([Object.keys(await contents()), app.physicalId]).toEqual([['added', 'stays'], physicalId]);
    expect(await app.rollback()).toSucceed();
    expect(await contents()).toEqual({ stays: before.stays, leaves: { uid: expect.any(String), data: { a: '1' } } });
    expect(await app.delete()).toSucceed();
    await expectNothingLeft();
  });

  test.concurrent('takes a retained object back on rollback, without Adopt', async () => {
    const { app, holding, before, contents } = await withBoth('Immediate', { ...leaves, retain: true });
    expect(await app.update(holding(stays), { cleanup: false })).toSucceed();
    expect(await app.rollback()).toSucceed();
    expect(await contents()).toEqual(before);
  });

  test.concurrent('deletes nothing if the Update fails', async () => {
    const { app, holding, before, contents, claims } = await withBoth('Immediate');
    expect(await app.update(holding(stays, refused()))).toFailWith('refused');
    expect(await app.rollback()).toSucceed();
    expect(await contents()).toEqual(before);
    expect(await claims()).toHaveLength(1);
  });

  test.concurrent('is rolled back under the same id when that Update was the one to set it', async () => {
    const { app, holding, before, contents, claims } = await withBoth('OnCommit');
    const added = { ...holding(stays, leaves, configMap('added')), Prune: 'Immediate' };
    expect(await app.update(added, { cleanup: false })).toSucceed();
    expect(await app.rollback()).toSucceed();
    expect(await contents()).toEqual(before);
    expect(await claims()).toHaveLength(1);
  });
});

describe('Never', () => {
  test.concurrent('leaves a removed object, takes it back without Adopt, and leaves it at Delete', async () => {
    const { app, holding, before, contents, claims } = await withBoth('Never');
    for (const entries of [[stays], [stays, leaves], [stays]]) {
      expect(await app.update(holding(...entries))).toSucceed();
      expect(await contents()).toEqual(before);
    }
    expect(await app.delete()).toSucceed();
    expect(await contents()).toEqual({ leaves: before.leaves });
    expect(await claims()).toEqual([]);
  });

  test.concurrent('does not delete what it left when Prune changes later', async () => {
    const { app, holding, before, contents } = await withBoth('Never');
    expect(await app.update(holding(stays))).toSucceed();
    expect(await app.update({ ...holding(stays), Prune: 'OnCommit' })).toSucceed();
    expect(await app.delete()).toSucceed();
    expect(await contents()).toEqual({ leaves: before.leaves });
  });

  test.concurrent.each([false, true])(
    'still removes what a rolled-back Update added (reverse: %s)',
    async (reverse) => {
      const { app, holding, before, contents } = await withBoth('Never');
      expect(await app.update(holding(stays, configMap('added')), { cleanup: false })).toSucceed();
      expect(await app.rollback({ reverseUpdate: reverse })).toSucceed();
      expect(await contents()).toEqual(before);
    },
  );
});

describe('retain', () => {
  const retained = { ...leaves, retain: true };

  test.concurrent.each(['OnCommit', 'Immediate'])(
    'outlives its removal under %s, and another stack needs Adopt',
    async (Prune) => {
      const { app, holding, before, contents, get } = await withBoth(Prune, retained);
      expect(await app.update(holding(stays))).toSucceed();
      expect(await contents()).toEqual(before);
      expect((await get('leaves')).metadata.labels).toEqual({ 'cfn-kubernetes/retained': 'true' });
      const other = world.resource('App', { stack: world.uniqueName() });
      expect(await other.create(holding(retained))).toFailWith('retained when it left a stack', 'Adopt');
      expect(await app.update(holding(retained))).toSucceed();
    },
  );

  test.concurrent('outlives the Delete', async () => {
    const { app, before, contents, claims } = await withBoth('OnCommit', retained);
    expect(await app.delete()).toSucceed();
    expect([await contents(), await claims()]).toEqual([{ leaves: before.leaves }, []]);
  });

  test.concurrent('ends when the template drops the option', async () => {
    const { app, holding, expectNothingLeft } = await withBoth('OnCommit', retained);
    expect(await app.update(holding(stays, leaves))).toSucceed();
    expect(await app.delete()).toSucceed();
    await expectNothingLeft();
  });
});

describe('a claim whose Delete never comes', () => {
  test.concurrent('keeps its objects, and no others, beyond the stack', async () => {
    const { app, holding, before, contents } = await withBoth('OnCommit');
    expect(await app.update(holding(stays, configMap('added')), { cleanup: false })).toSucceed();
    expect(await app.update(holding(stays, configMap('later')))).toSucceed();
    expect(Object.keys(await contents())).toEqual(['later', 'leaves', 'stays']);
    expect(await app.delete()).toSucceed();
    expect(await contents()).toEqual(before);
  });

  test.concurrent("is finished by the resource's next event if its cleanup had begun", async () => {
    const proxy = await world.faultProxy();
    const { created, holding, contents, claims } = await scene(world, { function: proxy.function });
    const app = await created('App', holding(stays, leaves));
    proxy.reset(({ method, path }) => (method === 'DELETE' && path.endsWith('/leaves') ? 400 : undefined));
    expect(await app.update(holding(stays))).toFailWith('leaves');
    proxy.reset();

    expect(await app.update(holding(configMap('stays', { a: '2' })))).toSucceed();
    expect(await contents()).toEqual({ stays: { uid: expect.any(String), data: { a: '2' } } });
    expect(await claims()).toHaveLength(1);
  });
});
