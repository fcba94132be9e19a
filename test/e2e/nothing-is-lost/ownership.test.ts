import { eventually } from '../../support/eventually';
import { configMap, entry, refused, scene } from '../../support/scene';
import { useWorld } from '../../support/world';

const world = useWorld();

const STACK_MARK = 'cfn-kubernetes/stack';
const version = (text) => configMap('data', { version: text });

describe('an object of someone else', () => {
  test.concurrent('fails the Create before any write, with every such object and its owner', async () => {
    const proxy = await world.faultProxy();
    const { Namespace, resource, holding, kubectl, claims } = await scene(world, { function: proxy.function });
    const other = await scene(world, { namespace: Namespace });
    await other.created('Theirs', holding(configMap('of-stack')));
    await kubectl(['apply', '-f', '-'], configMap('of-kubectl').content);
    const annotations = { 'meta.helm.sh/release-name': 'edge' };
    await kubectl(['create', '-f', '-'], entry('v1', 'ConfigMap', 'of-helm', { metadata: { annotations } }).content);
    const theirs = async () =>
      (await world.kube.list('v1', 'ConfigMap', Namespace)).filter(({ metadata }) => /^of-/.test(metadata.name));
    const before = await theirs();

    const app = resource('App');
    const wanted = ['free', 'of-stack', 'of-kubectl', 'of-helm'].map((name) => configMap(name, { ours: 'yes' }));
    expect(await app.create(holding(...wanted))).toFailWith(
      `ConfigMap ${Namespace}/of-stack (held by resource Theirs of stack ${other.stack})`,
      `ConfigMap ${Namespace}/of-kubectl (written by kubectl-client-side-apply)`,
      `ConfigMap ${Namespace}/of-helm (held by Helm release edge)`,
      'Adopt',
    );
    expect(await app.delete()).toSucceed();
    expect(proxy.requests.filter(({ method, path }) => method !== 'GET' && /configmaps|secrets/.test(path))).toEqual(
      [],
    );
    expect(await theirs()).toEqual(before);
    expect(await claims()).toEqual([]);
  });

  test.concurrent('that appears between the check and the write is left untouched', async () => {
    const proxy = await world.faultProxy();
    const { resource, holding, kubectl, get } = await scene(world, { function: proxy.function });
    const write = proxy.hold(({ method, path }) => method === 'PATCH' && path.includes('/configmaps/'));
    const app = resource('App');
    const creating = app.create(holding(version('ours')));
    await write.reached;
    await kubectl(['create', '-f', '-'], version('theirs').content);
    const theirs = await get('data');
    write.release();
    expect(await creating).toFailWith('exists already');
    expect(await app.delete()).toSucceed();
    expect(await get('data')).toEqual(theirs);
  });

  test.concurrent('is not ours for having our labels, annotations and managers', async () => {
    const { Namespace, created, holding, get } = await scene(world);
    const app = await created('App', holding(version('ours')));
    const { uid: _uid, resourceVersion: _version, ...metadata } = (await get('data')).metadata;
    expect(metadata.annotations).toHaveProperty([STACK_MARK]);
    const copy = await world.kube.create({
      ...version('copy').content,
      metadata: { ...metadata, name: 'copy', namespace: Namespace },
    });

    expect(await app.update(holding(version('ours'), configMap('copy')))).toFailWith(`${Namespace}/copy`, 'Adopt');
    expect(await app.rollback()).toSucceed();
    expect(await app.delete()).toSucceed();
    expect(await get('copy')).toEqual(copy);
  });
});

describe('Adopt', () => {
  test.concurrent(
    "takes over client-side kubectl's fields, and releases the object instead of deleting it",
    async () => {
      const { created, holding, kubectl, get, contents, claims } = await scene(world);
      await kubectl(['apply', '-f', '-'], configMap('data', { version: 'theirs', stale: 'x' }).content);
      await kubectl(['annotate', 'configmap', 'data', 'note=stays']);
      const { uid } = (await get('data')).metadata;

      const app = await created('App', { ...holding(version('ours'), configMap('made')), Adopt: true });
      expect((await contents()).data).toEqual({ uid, data: { version: 'ours' } });
      // A renamed resource needs no Adopt, and knows all the same that the stack did not create it.
      const renamed = await created('Renamed', holding(version('ours'), configMap('made')));
      expect(await app.delete()).toSucceed();
      expect(await renamed.delete()).toSucceed();

      expect(await contents()).toEqual({ data: { uid, data: { version: 'ours' } } });
      expect((await get('data')).metadata.annotations).toEqual({ note: 'stays' });
      expect(await claims()).toEqual([]);
    },
  );

  test.concurrent('never deletes on the rollback of a Create', async () => {
    const { resource, holding, kubectl, contents } = await scene(world);
    await kubectl(['create', '-f', '-'], version('theirs').content);
    const { uid } = (await contents()).data;
    const app = resource('App');
    expect(await app.create({ ...holding(version('ours'), refused('data')), Adopt: true })).toFailWith('refused');
    expect(await app.delete()).toSucceed();
    expect(await contents()).toEqual({ data: { uid, data: { version: 'theirs' } } });
  });

  test.concurrent.each([
    ['the old stack goes', 0, 'second'],
    ['the new stack is rolled back', 1, 'first'],
  ])('moves an object between stacks: %s', async (_, deleted, remaining) => {
    const first = await scene(world);
    const second = await scene(world, { namespace: first.Namespace });
    const giver = await first.created('App', first.holding(version('first')));
    const { uid } = (await first.contents()).data;
    const taker = await second.created('App', { ...second.holding(version('second')), Adopt: true });
    expect(await [giver, taker][deleted].delete()).toSucceed();
    expect(await first.contents()).toEqual({ data: { uid, data: { version: remaining } } });
  });
});

test.concurrent('what Kubernetes makes by itself needs no Adopt, and stays without our fields', async () => {
  const { created, holding, get } = await scene(world);
  const account = () => get('default', 'ServiceAccount');
  await eventually(async () => expect(await account()).toBeDefined());
  const { uid } = (await account()).metadata;
  const ours = entry('v1', 'ServiceAccount', 'default', { automountServiceAccountToken: false });

  const app = await created('App', holding(ours));
  expect(await account()).toMatchObject({ metadata: { uid }, automountServiceAccountToken: false });
  expect(await app.delete()).toSucceed();
  expect(await account()).toMatchObject({ metadata: { uid } });
  expect(await account()).not.toHaveProperty('automountServiceAccountToken');
});

describe('an object that someone recreated by hand', () => {
  async function recreated() {
    const here = await scene(world);
    const app = await here.created('App', here.holding(version('ours')));
    const { annotations } = (await here.get('data')).metadata;
    await here.kubectl(['delete', 'configmap', 'data']);
    const content = { ...version('theirs').content, metadata: { name: 'data', annotations } };
    await here.kubectl(['create', '-f', '-'], content);
    return { ...here, app, theirs: await here.get('data') };
  }

  test.concurrent('fails an Update, and is passed by in the rollback and the Delete', async () => {
    const { app, holding, get, theirs, claims } = await recreated();
    expect(await app.update(holding(version('next')))).toFailWith('recreated outside the stack', 'Adopt');
    expect(await app.rollback()).toSucceed();
    expect(await app.update(holding(version('next')))).toFailWith('Adopt');
    expect(await app.rollback()).toSucceed();
    expect(await app.delete()).toSucceed();
    expect(await get('data')).toEqual(theirs);
    expect(await claims()).toEqual([]);
  });

  test.concurrent('is taken with Adopt, and then never deleted', async () => {
    const { app, holding, contents, theirs } = await recreated();
    expect(await app.update({ ...holding(version('next')), Adopt: true })).toSucceed();
    expect(await app.delete()).toSucceed();
    expect(await contents()).toEqual({ data: { uid: theirs.metadata.uid, data: { version: 'next' } } });
  });
});

test.concurrent('an object that was deleted by hand comes back with the next Update, as ours', async () => {
  const { created, holding, kubectl, get, expectNothingLeft } = await scene(world);
  const app = await created('App', holding(version('old')));
  await kubectl(['delete', 'configmap', 'data']);
  expect(await app.update(holding(version('new'), configMap('added')), { cleanup: false })).toSucceed();
  expect(await app.rollback()).toSucceed();
  expect((await get('data')).data).toEqual({ version: 'old' });
  expect(await app.delete()).toSucceed();
  await expectNothingLeft();
});
