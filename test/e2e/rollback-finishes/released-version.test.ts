// A stack that upgrades its provider hands today's code what the released code stored. If that update fails, the
// released code comes back, and gets the rest of the events.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chartFolder, HELM, inlineChart, releaseScene, statuses } from '../../support/charts';
import { project } from '../../support/cli';
import { describeWithReleased, releasedCli, releasedFunction } from '../../support/released';
import { widgetCrd } from '../../support/samples';
import { configMap, refused, scene, volumeClaim } from '../../support/scene';
import { LONG, longDescribe } from '../../support/tier';
import { useWorld } from '../../support/world';

const world = useWorld();
const UID = expect.any(String);

/** Undefined once it is gone or going. */
const uidOf = (object) => (object?.metadata.deletionTimestamp ? undefined : object?.metadata.uid);

/**
 * Each subject has a ConfigMap and a volume claim with the given name, so another name is a replacement.
 * `expected` is its state with those properties, and `left` what outlives it.
 */
const SUBJECTS = {
  async 'objects of every mode'({ Namespace, holding, contents, get }) {
    for (const name of ['adopted', 'patched', 'read']) {
      const { content } = configMap(name, { text: 'theirs' });
      await world.kube.create({ ...content, metadata: { name, namespace: Namespace } });
    }
    const theirs = await contents();
    const SecretId = world.cloud.secrets.put(Namespace, 'not-a-real-password');
    const saying = (text, uid = UID) => ({ uid, data: { text } });
    const lasting = (text) => ({
      adopted: saying(text, theirs.adopted.uid),
      read: theirs.read,
      retained: saying(text),
    });
    return {
      type: 'Custom::Kubernetes',
      properties: (name, text) => ({
        Adopt: true,
        Secrets: { Password: { SecretId } },
        Outputs: { Text: { Object: 'read', JsonPath: '{.data.text}' } },
        ...holding(
          configMap(name, { text }),
          volumeClaim(`${name}-data`),
          configMap('filled', { text: '{{output:Text}} {{secret:Password}}' }),
          configMap('adopted', { text }),
          configMap('retained', { text }, { retain: true }),
          configMap('patched', { text }, { mode: 'Patch' }),
          configMap('once', { text }, { mode: 'CreateOnly' }),
          { name: 'read', content: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'read' } }, mode: 'Read' },
        ),
      }),
      state: async () => ({ ...(await contents()), ...(await volumeClaims(get)) }),
      expected: (name, text) => ({
        ...lasting(text),
        [name]: saying(text),
        [`${name}-data`]: UID,
        filled: saying('theirs not-a-real-password'),
        patched: saying(text, theirs.patched.uid),
        once: saying('first'),
      }),
      left: (text) => ({ ...lasting(text), patched: theirs.patched }),
    };
  },

  async 'a release with crds/ and a volume claim'({ Namespace, contents, get }) {
    const crd = widgetCrd(`${Namespace}.example.com`);
    const folder = join(world.cloud.folder, Namespace);
    cpSync(chartFolder('notes'), folder, { recursive: true });
    mkdirSync(join(folder, 'crds'));
    writeFileSync(join(folder, 'crds/widget.yaml'), JSON.stringify(crd));
    const Chart = await inlineChart(world, folder);
    return {
      type: HELM,
      properties: (Name, text) => ({
        Name,
        Namespace,
        Chart,
        Values: { text, objects: [volumeClaim(`${Name}-data`).content] },
      }),
      async state() {
        const maps = Object.entries(await contents()).map(async ([name, { uid, data }]) => [
          name,
          { uid, text: data.text, status: (await statuses(world, Namespace, name)).at(-1) },
        ]);
        const records = await world.kube.list('v1', 'Secret', Namespace, 'owner=helm');
        return {
          ...Object.fromEntries(await Promise.all(maps)),
          ...(await volumeClaims(get)),
          releases: [...new Set(records.map(({ metadata }) => metadata.labels.name))],
          crd: uidOf(await get(crd.metadata.name, crd.kind, crd.apiVersion)),
        };
      },
      expected: (name, text) => ({
        [name]: { uid: UID, text, status: 'deployed' },
        [`${name}-data`]: UID,
        releases: [name],
        crd: UID,
      }),
      left: () => ({ releases: [], crd: UID }),
    };
  },
};
const [OBJECTS, RELEASE] = Object.keys(SUBJECTS);

async function volumeClaims(get) {
  const uids = ['old-data', 'new-data'].map(async (name) => [name, uidOf(await get(name, 'PersistentVolumeClaim'))]);
  return Object.fromEntries(await Promise.all(uids));
}

async function createdBy(version, what) {
  const provider = releasedFunction(world);
  provider.switchTo(version);
  const here = await scene(world, { function: provider });
  const subject = await SUBJECTS[what](here);
  const resource = await here.created('App', subject.properties('old', 'first'), { type: subject.type });
  const original = await subject.state();
  expect(original).toEqual(subject.expected('old', 'first'));
  async function expectDeleted(text) {
    expect(await resource.delete()).toSucceed();
    expect([await subject.state(), await here.claims()]).toEqual([subject.left(text), []]);
  }
  return { ...subject, provider, resource, original, expectDeleted };
}

const CHANGES = {
  'an update in place': { name: 'old' },
  'a replacement, by a Delete': { name: 'new' },
  'a replacement, by an Update and a Delete': { name: 'new', reverseUpdate: true },
};
const [IN_PLACE, BY_DELETE, BY_UPDATE] = Object.keys(CHANGES);

const SAMPLE = [
  [OBJECTS, 'first', 'today', BY_DELETE],
  [OBJECTS, 'released', 'released', BY_DELETE],
  [OBJECTS, 'released', 'released', BY_UPDATE],
  [RELEASE, 'first', 'today', IN_PLACE],
  [RELEASE, 'released', 'released', IN_PLACE],
];
const ALL = [OBJECTS, RELEASE].flatMap((what) =>
  Object.keys(CHANGES).flatMap((change) => [
    [what, 'first', 'today', change],
    [what, 'released', 'today', change],
    [what, 'released', 'released', change],
    [what, 'today', 'released', change],
  ]),
);

describeWithReleased('the function', () => {
  test.concurrent.each(LONG ? ALL : SAMPLE)(
    '%s: %s creates, today updates, and %s rolls back %s, then updates and deletes',
    async (what, creator, finisher, change) => {
      const { provider, resource, properties, state, expected, original, expectDeleted } = await createdBy(
        creator,
        what,
      );
      const { name, reverseUpdate } = CHANGES[change];
      const { physicalId } = resource;

      provider.switchTo('today');
      expect(await resource.update(properties(name, 'second'), { cleanup: false })).toSucceed();
      expect(resource.physicalId === physicalId).toBe(change === IN_PLACE);
      expect(await state()).toMatchObject({ [name]: expected(name, 'second')[name], 'old-data': original['old-data'] });

      if (finisher === 'released') provider.switchTo(finisher);
      expect(await resource.rollback({ reverseUpdate })).toSucceed();
      expect(await state()).toEqual(original);

      expect(await resource.update(properties(name, 'third'))).toSucceed();
      expect(await state()).toEqual(expected(name, 'third'));
      await expectDeleted('third');
    },
  );

  test.concurrent('a chart with an empty annotations key, which the first release installed, goes on', async () => {
    const provider = releasedFunction(world, {}, 'first');
    const { resource, of, live } = await releaseScene(world, {}, { function: provider });
    const map = (k) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'c', annotations: null },
      data: { k },
    });
    expect(await resource.create(await of(map('v')))).toSucceed();
    provider.switchTo('today');
    expect(await resource.update(await of(map('w')), { cleanup: false })).toSucceed();
    expect(await resource.rollback()).toSucceed();
    expect((await live(map(''))).data).toEqual({ k: 'v' });
    expect(await resource.delete()).toSucceed();
    expect(await live(map(''))).toBeUndefined();
  });

  longDescribe.each([OBJECTS, RELEASE])('with no update between, %s', (what) => {
    test.concurrent.each([
      ['first', 'today'],
      ['released', 'today'],
      ['today', 'released'],
    ] as const)('%s creates and %s deletes', async (creator, deleter) => {
      const { provider, expectDeleted } = await createdBy(creator, what);
      provider.switchTo(deleter);
      await expectDeleted('first');
    });
  });
});

describeWithReleased('the command', () => {
  const DIRECTIONS = [
    ['released', 'today'],
    ['first', 'today'],
    ['today', 'released'],
  ];
  test.concurrent.each(LONG ? DIRECTIONS : DIRECTIONS.slice(0, 1))(
    'a stack that %s applied is rolled back, updated and destroyed by %s',
    async (first, second) => {
      const [app, stateNamespace] = [await project(world), world.uniqueName('claims')];
      const cli = (version, ...args) => {
        const all = [...args, app.file, '--state-namespace', stateNamespace];
        return version === 'today' ? app.cli(...all, '--yes') : releasedCli(version, app, ...all);
      };
      const subjects = [];
      for (const what of LONG ? [OBJECTS, RELEASE] : [OBJECTS]) subjects.push(await SUBJECTS[what](await scene(world)));
      const states = () => Promise.all(subjects.map(({ state }) => state()));
      const secret = ['--secret', `Password=${app.write('password', 'not-a-real-password')}`];
      function write(name, text, fails = false) {
        const resources = Object.fromEntries(
          subjects.map(({ type, properties }, n) => [`App${n}`, { Type: type, Properties: properties(name, text) }]),
        );
        const Refused = { DependsOn: Object.keys(resources), Properties: { Objects: [refused()] } };
        app.template({ ...resources, ...(fails && { Refused }) });
      }

      write('old', 'first');
      expect(await cli(first, 'apply', ...secret)).toMatchObject({ code: 0 });
      const original = await states();
      expect(original).toEqual(subjects.map(({ expected }) => expected('old', 'first')));

      write('new', 'second', true);
      const failed = await cli(second, 'apply', ...secret);
      expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('UPDATE_ROLLBACK_COMPLETE') });
      expect(await states()).toEqual(original);

      write('new', 'third');
      expect(await cli(second, 'apply', ...secret)).toMatchObject({ code: 0 });
      expect(await states()).toEqual(subjects.map(({ expected }) => expected('new', 'third')));

      expect(await cli(second, 'destroy', '--yes')).toMatchObject({ code: 0 });
      expect(await states()).toEqual(subjects.map(({ left }) => left('third')));
      expect(await world.kube.list('v1', 'Secret', stateNamespace)).toEqual([]);
    },
  );
});
