import { eventually } from '../../support/eventually';
import { configMap, entry, scene } from '../../support/scene';
import { useWorld } from '../../support/world';

const world = useWorld();

/** Undefined once it is gone or going. */
const uidOf = (object) => (object?.metadata.deletionTimestamp ? undefined : object?.metadata.uid);

async function inNewNamespace() {
  const here = await scene(world, { namespace: world.uniqueName() });
  const space = entry('v1', 'Namespace', here.Namespace);
  return { ...here, space, spaceUid: async () => uidOf(await here.get(here.Namespace, 'Namespace')) };
}

describe('a Namespace', () => {
  test.concurrent("waits for another stack's object, and goes with the last", async () => {
    const { Namespace, created, holding, space, spaceUid, contents, get, claims } = await inNewNamespace();
    const owner = await created('Space', holding(space, configMap('own')));
    const guest = await (await scene(world, { namespace: Namespace })).created('Guest', holding(configMap('guest')));
    const [uid, before] = [await spaceUid(), await contents()];

    expect(await owner.delete()).toSucceed();
    expect([await spaceUid(), await contents()]).toEqual([uid, { guest: before.guest }]);
    expect(await guest.delete()).toSucceed();
    expect([await get(Namespace, 'Namespace'), await claims()]).toEqual([undefined, []]);
  });

  test.concurrent('stays while its own resource has objects in it, and can be listed again', async () => {
    const { created, holding, space, spaceUid, contents, claims } = await inNewNamespace();
    const app = await created('App', holding(space, configMap('data')));
    const before = [await spaceUid(), await contents()];
    for (const entries of [[], [space]]) {
      expect(await app.update(holding(...entries, configMap('data')))).toSucceed();
      expect([await spaceUid(), await contents()]).toEqual(before);
    }
    expect(await app.delete()).toSucceed();
    expect([await spaceUid(), await claims()]).toEqual([undefined, []]);
  });

  test.concurrent('stays for a retained object', async () => {
    const { created, holding, space, spaceUid, contents, claims } = await inNewNamespace();
    const owner = await created('Space', holding(space));
    const app = await created('App', holding(configMap('data', {}, { retain: true })));
    const before = [await spaceUid(), await contents()];
    for (const one of [app, owner]) expect(await one.delete()).toSucceed();
    expect([await spaceUid(), await contents(), await claims()]).toEqual([...before, []]);
  });

  test.concurrent('stays for an adopted object', async () => {
    const { created, holding, space, spaceUid, contents, kubectl } = await inNewNamespace();
    const app = await created('App', holding(space));
    await kubectl(['create', 'configmap', 'theirs']);
    const before = [await spaceUid(), await contents()];
    expect(await app.update({ ...holding(space, configMap('theirs')), Adopt: true })).toSucceed();
    expect(await app.delete()).toSucceed();
    expect([await spaceUid(), await contents()]).toEqual(before);
  });

  test.concurrent('of the system is never deleted', async () => {
    const { created, holding, get } = await scene(world);
    const names = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
    const uids = () => Promise.all(names.map(async (name) => uidOf(await get(name, 'Namespace'))));
    const before = await uids();
    const app = await created('App', holding(...names.map((name) => entry('v1', 'Namespace', name))));
    expect(await app.delete()).toSucceed();
    expect(await uids()).toEqual(before.map(String));
  });
});

describe("CreateNamespace's namespace", () => {
  test.concurrent('goes with the last resource that uses it', async () => {
    const { created, holding, spaceUid, claims } = await inNewNamespace();
    const create = (id) => created(id, { ...holding(configMap(id.toLowerCase())), CreateNamespace: true });
    const [first, ...others] = [...(await Promise.all(['A', 'B'].map(create))), await create('C'), await create('D')];
    const uid = await spaceUid();
    for (const one of others) expect(await one.delete()).toSucceed();
    expect(await spaceUid()).toBe(String(uid));
    expect(await first.delete()).toSucceed();
    expect([await spaceUid(), await claims()]).toEqual([undefined, []]);
  });

  test.concurrent('stays if someone has put an object in it', async () => {
    const { created, holding, kubectl, contents, claims } = await inNewNamespace();
    const app = await created('App', { ...holding(configMap('ours')), CreateNamespace: true });
    await kubectl(['create', 'configmap', 'theirs']);
    const { theirs } = await contents();
    expect(await app.delete()).toSucceed();
    expect([await contents(), await claims()]).toEqual([{ theirs }, []]);
  });

  test.concurrent('gets back the labels of the entry that lists it, and is retained with that entry', async () => {
    const { Namespace, created, holding, get, spaceUid, claims } = await inNewNamespace();
    const listed = (team, retain) =>
      holding(entry('v1', 'Namespace', Namespace, { metadata: { labels: { team } } }, { retain }));
    const owner = await created('Space', listed('old', true));
    const uid = await spaceUid();
    const app = await created('App', { ...holding(configMap('ours')), CreateNamespace: true });
    expect(await (await created('Renamed', listed('new', false))).delete()).toSucceed();
    expect((await get(Namespace, 'Namespace')).metadata.labels.team).toBe('old');
    for (const one of [owner, app]) expect(await one.delete()).toSucceed();
    expect([await spaceUid(), await claims()]).toEqual([String(uid), []]);
  });

  test.concurrent('stays if it was there before', async () => {
    const { Namespace, created, holding, get } = await scene(world);
    const before = await get(Namespace, 'Namespace');
    const app = await created('App', { ...holding(configMap('ours')), CreateNamespace: true });
    expect(await app.delete()).toSucceed();
    expect(await get(Namespace, 'Namespace')).toEqual(before);
  });
});

describe('a CRD', () => {
  async function withCrd() {
    const here = await scene(world);
    const group = `${world.uniqueName()}.example.com`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    const spec = { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
    const crd = entry('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, { spec });
    const owner = await here.created('Crd', here.holding(crd));
    const uids = async () => [
      uidOf(await here.get(crd.name, crd.content.kind, crd.content.apiVersion)),
      uidOf(await here.get('one', 'Widget', `${group}/v1`)),
    ];
    return { ...here, owner, uids, widget: entry(`${group}/v1`, 'Widget', 'one') };
  }
  const BOTH = [expect.any(String), expect.any(String)];

  test.concurrent("waits for another claim's object, and goes with it", async () => {
    const { created, holding, owner, uids, widget, claims } = await withCrd();
    const app = await created('App', holding(widget));
    const before = await uids();
    expect(before).toEqual(BOTH);
    expect(await owner.delete()).toSucceed();
    expect(await uids()).toEqual(before);
    expect(await app.delete()).toSucceed();
    expect([await uids(), await claims()]).toEqual([[undefined, undefined], []]);
  });

  test.concurrent.each(['retained', 'made by hand'])('stays for an object that is %s', async (how) => {
    const { created, holding, kubectl, owner, uids, widget, claims } = await withCrd();
    if (how === 'made by hand') await kubectl(['create', '-f', '-'], widget.content);
    else expect(await (await created('App', holding({ ...widget, retain: true }))).delete()).toSucceed();
    const before = await uids();
    expect(before).toEqual(BOTH);
    expect(await owner.delete()).toSucceed();
    expect([await uids(), await claims()]).toEqual([before, []]);
  });
});

test.concurrent('a deleted Job takes its pods along', async () => {
  const { Namespace, created, holding } = await scene(world);
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox' }] } };
  const app = await created('App', { ...holding(entry('batch/v1', 'Job', 'job', { spec: { template } })), Wait: true });
  expect(await world.kube.list('v1', 'Pod', Namespace)).toHaveLength(1);
  expect(await app.delete()).toSucceed();
  await eventually(async () => expect(await world.kube.list('v1', 'Pod', Namespace)).toEqual([]));
});
