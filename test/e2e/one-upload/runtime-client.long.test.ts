import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runtimeClient } from '../../../scripts/tools/runtime-client';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { configMap, entry } from '../../support/entries';
import { eventually } from '../../support/eventually';
import { builtTemplate } from '../../support/stack';
import { BUNDLE, useWorld } from '../../support/world';

const world = useWorld();
let RUNTIME_CLIENT: string;
beforeAll(async () => void (RUNTIME_CLIENT = await runtimeClient()), 20 * 60_000);

function underRuntimeClient(code: string, options = {}) {
  const TASK_ROOT = mkdtempSync(join(world.cloud.folder, 'task-'));
  writeFileSync(join(TASK_ROOT, 'index.js'), code);
  const api = join(PROJECT_ROOT, 'scripts/local/lambda/runtime-api.cjs');
  return world.function({ code: api, env: { RUNTIME_CLIENT, TASK_ROOT }, ...options });
}

const runs = ({ invocations }) => invocations.map(({ cold, ending }) => `${cold ? 'cold' : 'warm'} ${ending}`);

describe.each([
  ['the bundle', () => readFileSync(BUNDLE, 'utf8')],
  ['the inlined form', () => builtTemplate('nginx.yaml').template.Resources.Provider.Properties.Code.ZipFile],
])("%s under Lambda's runtime client", (_, code) => {
  test('creates cold, and updates, fails and deletes warm', async () => {
    const fn = underRuntimeClient(code());
    const resource = world.resource(undefined, { function: fn });
    const Namespace = await world.namespace();
    const live = () => world.kube.get('v1', 'ConfigMap', Namespace, 'settings');
    const created = await resource.create({ Namespace, Objects: [entry(configMap('settings', { a: 'first' }))] });
    expect(created).toSucceed();
    expect(created.logs).toMatch(/^\{"action":"received"/m);

    // Text and a secret load parts of the bundle that the first event did not.
    const Secrets = { A: { SecretId: world.cloud.secrets.put(world.uniqueName(), 'the second') } };
    const content = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: "{{secret:A}}"}';
    const updated = await resource.update({ Namespace, Secrets, Objects: [{ name: 'settings', content }] });
    expect(updated).toSucceed();
    expect((await live()).data).toEqual({ a: 'the second' });

    const failed = await resource.update({ Namespace, Objekts: [] });
    expect(failed).toFailWith('Objekts', fn.logGroupName);
    const deleted = await resource.delete();
    expect(deleted).toSucceed();
    expect(await live()).toBeUndefined();
    expect([created, updated, failed, deleted].flatMap(runs)).toEqual([
      'cold returned',
      ...Array(3).fill('warm returned'),
    ]);
  });

  test("hands a wait on before the runtime's deadline", async () => {
    const fn = underRuntimeClient(code(), { timeoutSeconds: 10 });
    const Namespace = await world.namespace();
    const Objects = [entry(configMap('late'), { mode: 'Read' })];
    const creating = world.resource(undefined, { function: fn }).create({ Namespace, Objects });
    await eventually(() => expect(world.cloud.iam.calls.map(({ resource }) => resource)).toContain(fn.arn));
    await world.kube.create({ ...configMap('late'), metadata: { name: 'late', namespace: Namespace } });
    const outcome = await creating;
    expect(outcome).toSucceed();
    expect(outcome.invocations.map(({ ending }) => ending)).toEqual(['returned', 'returned']);
  });
});

test('the runtime client is what loads the handler: it refuses one with a callback', async () => {
  const fn = underRuntimeClient('exports.handler = (event, context, callback) => callback();');
  expect(await fn.start({}).report).toMatchObject({
    ending: 'threw',
    result: expect.stringMatching(/init\/error.*Callback/),
  });
});
