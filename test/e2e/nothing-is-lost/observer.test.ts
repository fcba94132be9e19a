import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { withMetadata } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { placed, scopesOf } from '../../support/histories/catalogue';
import { Observer } from '../../support/histories/observer';
import { useWorld } from '../../support/world';

const world = useWorld();

/** An observed namespace, in which the test itself creates and deletes. */
async function observed() {
  const place = { Namespace: await world.namespace(), operatorGroup: 'absent.example.com' };
  const client = new KubeAdmin(world.cloud.controlPlane);
  world.own({ stop: () => client.close() });
  const observer = new Observer(client, scopesOf(place));
  await observer.look();
  return {
    observer,
    create: (name, metadata = {}): Promise => world.kube.create(withMetadata(placed(name, 0, place), metadata)),
    remove: ({ kind, apiVersion, metadata }) => world.kube.delete(apiVersion, kind, metadata.namespace, metadata.name),
  };
}

test('a deletion is judged by the template that was committed at that moment', async () => {
  const { observer, create, remove } = await observed();
  const [early, late, disposable, consented] = await Promise.all(['a', 'b', 'web', 'c'].map((name) => create(name)));
  await observer.commit(
    'stack',
    [early, late, disposable, consented].map((object) => ({ object })),
  );
  await observer.attempt([], [consented]);
  for (const object of [early, disposable, consented]) await remove(object);
  await observer.commit('stack', []);
  await remove(late);
  await expect(observer.look()).rejects.toThrow(/loss: ConfigMap \S+\/a was deleted, though the committed [^.]+\.$/);
});

test("the garbage collector's deletion of a retained object counts", async () => {
  const { observer, create, remove } = await observed();
  const owner = await create('a');
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid: owner.metadata.uid }];
  const object = await create('b', { ownerReferences });
  await observer.attempt([{ object, retain: true }]);
  await remove(owner);
  await eventually(() => expect(observer.look()).rejects.toThrow('/b was deleted, though it is retained'));
});

test("what Adopt: Own takes is someone else's until the commit", async () => {
  const { observer, create, remove } = await observed();
  const template = (await Promise.all([create('a'), create('b')])).map((object) => ({ object, own: true }));
  for (const { object } of template) await observer.madeByOthers(object);
  await observer.attempt(template);
  await remove(template[0].object);
  await observer.commit('stack', template);
  await observer.commit('stack', []);
  await remove(template[1].object);
  await expect(observer.look()).rejects.toThrow(/loss: ConfigMap \S+\/a was deleted, though no stack created it\.$/);
});

test("an autoscaler's replicas count, even if they come back", async () => {
  const { observer, create } = await observed();
  const web = await create('web');
  const scale = (replicas) =>
    world.kube.patch('apps/v1', 'Deployment', web.metadata.namespace, 'web', { spec: { replicas } });
  await scale(3);
  await observer.scaled(web, 3);
  await scale(2);
  await scale(3);
  await expect(observer.look()).rejects.toThrow("/web was scaled to 2, from an autoscaler's 3");
});

test('the observer runs no code but its own', () => {
  const source = (file) => readFileSync(join(__dirname, '../../support/histories', file), 'utf8');
  const imported = (file) =>
    [...source(file).matchAll(/^import (?!type )[^']*'(?!node:)(.+)'/gm)].map(([, path]) => path);
  expect([imported('observer.ts'), imported('watch.ts')]).toEqual([['./watch'], []]);
});
