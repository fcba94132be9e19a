// What is not disposable outlasts every operation that may yet be rolled back.
import { chartOf, HELM, releaseScene } from '../../support/charts';
import { configMap, service, volumeClaim, widgetCrd, withMetadata, workload } from '../../support/entries';
import { holders } from '../../support/holders';
import { sample, widget } from '../../support/samples';
import { useWorld } from '../../support/world';

const world = useWorld();
const data = volumeClaim('data');
const secret = sample('v1', 'Secret', 'login', { stringData: { password: 'a' } });

async function customKind(Namespace) {
  const group = `${Namespace}.example.com`;
  await world.kube.create(widgetCrd(group));
  await world.kubectl(['wait', '--for=condition=Established', `crd/widgets.${group}`]);
  return widget(group, 'bucket');
}

test.concurrent('an upgrade drops a workload at once, and all that is precious only on commit', async () => {
  const { holder, uid, Namespace } = await holders(world);
  const precious = [data, secret, service('web'), await customKind(Namespace)];
  const [old, other] = [workload('Deployment', 'old'), workload('Deployment', 'other')];
  const release = holder('chart');
  expect(await release.install([...precious, old, other])).toSucceed();
  const [id, originals] = [release.physicalId, await Promise.all(precious.map(uid))];
  expect(await release.change([...precious, old])).toSucceed();
  expect([release.physicalId, await uid(other)]).toEqual([id, undefined]);

  expect(await release.change([])).toSucceed();
  expect(release.physicalId).not.toBe(id);
  expect([await Promise.all(precious.map(uid)), await uid(old)]).toEqual([originals, undefined]);
  expect(await release.rollback()).toSucceed();
  expect([await Promise.all(precious.map(uid)), await uid(old)]).toEqual([originals, expect.any(String)]);

  expect(await release.change([])).toSucceed();
  expect(await release.cleanup()).toSucceed();
  expect((await Promise.all(precious.map(uid))).filter(Boolean)).toEqual([]);
});

test.concurrent('a generated password moves to a release that is installed after its giver was upgraded', async () => {
  const { resource: shop, of, live, Namespace } = await releaseScene(world);
  const generated = `apiVersion: v1
kind: Secret
metadata: { name: login }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") }}`;
  expect(await shop.create(await of(generated, configMap('a')))).toSucceed();
  const before = await live(secret);
  expect(await shop.update(await of(configMap('a')), { cleanup: false })).toSucceed();
  const db = world.resource(undefined, { type: HELM });
  expect(await db.create({ Name: 'db', Namespace, Chart: await chartOf(world, generated) })).toSucceed();
  expect(await shop.cleanup()).toSucceed();
  expect(await live(secret)).toMatchObject({ metadata: { uid: before.metadata.uid }, data: before.data });
});

test.concurrent.each(['OnCommit', 'Immediate'])(
  'the operation that adopts a release deletes nothing precious of it, under Prune: %s',
  async (Prune) => {
    const { resource, of, live, Namespace } = await releaseScene(world, { Adopt: 'Own', Prune });
    const byHand = world.resource(undefined, { type: HELM, stack: world.uniqueName() });
    expect(await byHand.create(await of(data, secret, configMap('a')))).toSucceed();
    const uids = async () => Promise.all([data, secret].map(async (one) => (await live(one))?.metadata));
    const originals = (await uids()).map(({ uid }) => uid);
    await world.kubectl(['delete', 'secret', '-n', 'cfn-kubernetes', `claim-${byHand.physicalId!.split('-')[2]}`]);

    expect((await resource.create(await of(configMap('a')))).reason).toContain(`${Namespace}/data`);
    expect(await resource.undoCreate()).toSucceed();
    expect((await uids()).map((one) => !one?.deletionTimestamp && one?.uid)).toEqual(originals);
  },
);

test.concurrent.each([
  ['is rolled back', (release) => release.rollback()],
  ['commits', (release) => release.cleanup()],
])('no delete hook runs on the data that a renamed release hands over, when the rename %s', async (_, finish) => {
  const { resource, of, live } = await releaseScene(world);
  const tidy = withMetadata(configMap('tidied'), { annotations: { 'helm.sh/hook': 'pre-delete' } });
  const properties = await of(data, tidy);
  expect(await resource.create(properties)).toSucceed();
  expect(await resource.update({ ...properties, Name: 'other' }, { cleanup: false })).toSucceed();
  expect((await finish(resource)).reason).toContain('did not run');
  expect(await live(tidy)).toBeUndefined();
  expect(await resource.delete()).toSucceed();
  expect([await live(tidy), await live(data)]).toEqual([expect.anything(), undefined]);
});
