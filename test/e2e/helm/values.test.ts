import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolPath } from '../../../scripts/tools/tools';
import { chartFolder, helmResource, inlineChart, notesOf, statuses } from '../../support/charts';
import { useWorld } from '../../support/world';

const world = useWorld();
let base;
beforeAll(async () => (base = { Namespace: await world.namespace(), Chart: await inlineChart(world) }));

const valuesOf = async (name) => (await notesOf(world, base.Namespace, name)).values;

test("values keep their meaning, later layers win, and a removed one returns to the chart's default", async () => {
  const release = helmResource(world);
  const Values = [
    { enabled: false, count: 3, account: '123456789012', zip: '01234', nested: { added: 'first', list: [1, 2] } },
    '\ufeff# as saved on Windows\r\nnested:\r\n  removable: null\r\n  list: [3]\r\nport: "80"\r\nratio: 0.5\r\n',
    '# nothing\n',
    { text: '{{parameter:Text}}', template: '{{ .Release.Name }}' },
  ];
  const outcome = await release.create({ ...base, Name: 'typed', Values, Parameters: { Text: 'true' } });
  expect(outcome).toSucceed();
  expect(await valuesOf('typed')).toEqual({
    enabled: false,
    count: 3,
    account: '123456789012',
    zip: '01234',
    nested: { kept: 'a', added: 'first', list: [3] },
    port: '80',
    ratio: 0.5,
    text: 'true',
    template: '{{ .Release.Name }}',
  });
  expect(outcome.logs).toMatch(/guessed types.*"guessed":\["count"\]/);

  expect(await release.update({ ...base, Name: 'typed' })).toSucceed();
  expect(await valuesOf('typed')).toEqual({ text: 'default', enabled: true, nested: { kept: 'a', removable: 'b' } });
});

test('a secret arrives exactly, and appears in no reason, log or claim even when the server echoes it', async () => {
  const secret = 'Canary "1"\n{{ fail }}: x';
  world.cloud.secrets.put('awkward', secret);
  const release = helmResource(world);
  const properties = { ...base, Name: 'secret', Secrets: { S: { SecretId: 'awkward' } } };
  const created = await release.create({ ...properties, Values: { text: '{{secret:S}}' } });
  expect(await valuesOf('secret')).toMatchObject({ text: secret });

  const invalid = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'bad', labels: { a: '{{secret:S}}' } } };
  const failed = await release.update({ ...properties, Values: { objects: [invalid] } });
  expect(failed).toFailWith('Helm release', '[redacted]');
  expect(created.logs + failed.logs + failed.reason).not.toContain('Canary');

  world.cloud.secrets.delete('awkward');
  expect(await release.delete()).toSucceed();
});

test('a plain value that the server quotes stays out of the reason and the log', async () => {
  const login = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { pin: 73914268 } };
  const failed = await helmResource(world).create({
    ...base,
    Name: 'quoted',
    Values: JSON.stringify({ objects: [login] }),
  });
  expect(failed).toFailWith('.stringData.pin: expected string');
  expect(failed.reason + failed.logs).not.toMatch(/7\.?3914268/);
});

test("another object's live field can be a value", async () => {
  const { metadata } = await world.kube.get('v1', 'Namespace', undefined, base.Namespace);
  const Object = { ApiVersion: 'v1', Kind: 'Namespace', Name: base.Namespace };
  const Outputs = { Uid: { Object, JsonPath: '{.metadata.uid}' } };
  const outcome = await helmResource(world).create({
    ...base,
    Name: 'fed',
    Outputs,
    Values: { text: '{{output:Uid}}' },
  });
  expect(outcome).toSucceed();
  expect(await valuesOf('fed')).toMatchObject({ text: metadata.uid });
});

test("types come from the chart's schema and defaults, a packed subchart's too, and any text arrives exactly", async () => {
  const folder = mkdtempSync(join(world.cloud.folder, 'chart-'));
  cpSync(chartFolder('notes'), folder, { recursive: true });
  const write = (path, content) => writeFileSync(join(folder, path), content);
  write('values.yaml', 'tag: latest\nmetrics: true\nreplicas: 1\nbytes: 9223372036854775807\nobjects: []\n');
  write('values.schema.json', JSON.stringify({ properties: { pin: { type: 'string' }, port: { type: 'integer' } } }));
  write(
    'Chart.yaml',
    '{apiVersion: v2, name: typed, version: 1.0.0, dependencies: [{name: inner, alias: sub, version: 1.0.0}]}',
  );
  write(
    'templates/notes.yaml',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: by-chart}\ndata: {values: {{ toJson .Values | b64enc | quote }}}\n',
  );
  const inner = mkdtempSync(join(world.cloud.folder, 'chart-'));
  writeFileSync(join(inner, 'Chart.yaml'), '{apiVersion: v2, name: inner, version: 1.0.0}');
  writeFileSync(join(inner, 'values.yaml'), 'tag: latest');
  cpSync(await world.cloud.charts.pack(inner), join(folder, 'charts/inner-1.0.0.tgz'));
  const arrived = async () =>
    JSON.parse(
      Buffer.from((await world.kube.get('v1', 'ConfigMap', base.Namespace, 'by-chart')).data.values, 'base64'),
    );

  const text = 'a\u0085b\u007f\u0093\u001b\u2028\ufeff\uffff\u{1F600}\0';
  const Parameters = { Off: false, Few: 3, Many: 20250131 };
  const filled =
    "{metrics: '{{parameter:Off}}', replicas: '{{parameter:Few}}', port: '{{parameter:Few}}', bytes: '{{parameter:Many}}'}";
  const release = helmResource(world);
  const properties = { ...base, Name: 'by-chart', Chart: await inlineChart(world, folder), Parameters };
  const Values = [{ tag: '20250131', pin: '1234', sub: { tag: '7' }, text, [text]: 'key' }, filled];
  expect(await release.create({ ...properties, Values })).toSucceed();
  expect(await arrived()).toMatchObject({ ...Values[0], metrics: false, replicas: 3, port: 3, bytes: '20250131' });

  // Text is the way to overrule the chart, although the guess was the same number.
  expect(await release.update({ ...properties, Values: [...Values, 'tag: 20250131'] })).toSucceed();
  expect(await arrived()).toMatchObject({ tag: 20250131 });
});

test.each([4095, 4096, 4097, 8192])('values of %i bytes arrive', async (bytes) => {
  const text = 'x'.repeat(bytes - JSON.stringify({ text: '' }).length);
  expect(await helmResource(world).create({ ...base, Name: `bytes-${bytes}`, Values: { text } })).toSucceed();
  expect((await valuesOf(`bytes-${bytes}`)).text).toBe(text);
});

test('a Helm that loses the values writes nothing', async () => {
  const deaf = join(mkdtempSync(join(world.cloud.folder, 'helm-')), 'helm');
  writeFileSync(deaf, `#!/bin/sh\nexec '${toolPath('helm')}' "$@" </dev/null\n`, { mode: 0o755 });
  const release = helmResource(world, { function: world.function({ env: { HELM_BINARY: deaf } }) });
  const outcome = await release.create({ ...base, Name: 'deaf', Values: { text: 'mine' } });
  expect(outcome).toFailWith('Helm did not take the values');
  expect([await notesOf(world, base.Namespace, 'deaf'), await statuses(world, base.Namespace, 'deaf')]).toEqual([
    undefined,
    [],
  ]);
});
