import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { helmResource, inlineChart } from '../../support/charts';
import { LONG } from '../../support/tier';
import { runsOf, tracesIn } from '../../support/traces';
import { useWorld } from '../../support/world';

const STATE_NAMESPACE = `claims-of-charts-${process.pid}`;
const world = useWorld({ function: { env: { STATE_NAMESPACE } } });
const TOKEN = 'Zq7xK2vPw9LmT4sRb8NcY3hJ';

const labelled = (metadata = '') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n  labels: {a: {{ printf "%s!" $v | toJson }}}\n  ${metadata}`;

/** Where `$v` goes, and what the refusal says. */
const PLACES = {
  label: [labelled(), 'metadata.labels'],
  key: [
    '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: { {{ printf "%s!" $v | toJson }}: a}}',
    'ConfigMap',
  ],
  type: ['{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: {{ toJson $v }}}}', 'Unsupported value'],
  fail: ['{{ fail (printf "refused: %s" $v) }}', 'refused: '],
  alias: ['p: *{{ $v }}', 'YAML parse error'],
};

const FUNCTIONS = [
  'trunc 20',
  'trunc -12',
  'upper',
  'lower',
  'quote',
  'squote',
  'toJson',
  'toYaml',
  'urlquery',
  'html',
  'nindent 4',
  'replace "/" "-"',
  'splitList "\\n" | last',
  'printf "pg://us:%s@db"',
];
const ENCODINGS = ['toString', 'b64enc', 'printf "u%s" | b64enc', 'printf "us%s" | b64enc | b64enc'];

async function setUp(secret: string, template: string, schema = {}) {
  const folder = mkdtempSync(join(world.cloud.folder, 'chart-'));
  mkdirSync(join(folder, 'templates'));
  writeFileSync(join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: demo\nversion: 1.0.0\n');
  writeFileSync(join(folder, 'values.schema.json'), JSON.stringify(schema));
  writeFileSync(join(folder, 'templates/c.yaml'), template);
  const Namespace = await world.namespace();
  world.cloud.secrets.put(Namespace, secret);
  const properties = {
    Name: 'demo',
    Namespace,
    Chart: await inlineChart(world, folder),
    Secrets: { P: { SecretId: Namespace } },
    Values: { password: '{{secret:P}}' },
  };
  return { release: helmResource(world), properties, SecretId: Namespace };
}

async function expectHidden(outcome, cause: string, ...secrets: string[]) {
  const traces = await tracesIn(world, STATE_NAMESPACE, [outcome]);
  expect(secrets.flatMap((secret) => runsOf(secret, traces))).toEqual([]);
  expect(outcome.reason).toContain('Helm release');
  expect(outcome.reason).toContain(cause);
}

async function expectRefusedAndHidden(secret: string, pipeline: string, place: string) {
  const [template, cause] = PLACES[place];
  const { release, properties } = await setUp(secret, `{{- $v := .Values.password | ${pipeline} }}\n${template}`);
  await expectHidden(await release.create(properties), cause, secret);
}

const awkward = fc
  .array(
    fc.tuple(
      fc.noBias(fc.stringMatching(/^[A-Za-z0-9]{7,12}$/)),
      fc.constantFrom('', '"', "'", '\\', '\n', ' ', '/', '@', '%41', '<&>', 'é', '😀', '{{', '*', '\\n', '\t'),
    ),
    { minLength: 2, maxLength: 4 },
  )
  .map((parts) => parts.flat().join(''));

const samples = fc.sample(
  fc.tuple(
    fc.noBias(awkward),
    fc
      .tuple(fc.array(fc.constantFrom(...FUNCTIONS), { maxLength: 3 }), fc.constantFrom(...ENCODINGS))
      .map((steps) => steps.flat().join(' | ')),
    fc.constantFrom('label', 'key', 'type', 'fail'),
  ),
  { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: LONG ? 120 : 6 },
);

test.concurrent.each(samples)('%j through %s into a %s leaves no trace', expectRefusedAndHidden);

test.concurrent.each([
  [`{"user":"app","pw":"${TOKEN}"}`, 'fromJson | pluck "pw" | first', 'label'],
  [TOKEN, 'toString', 'alias'],
])('%j through %s into a %s leaves no trace', expectRefusedAndHidden);

test.concurrent('a secret that the values schema refuses leaves no trace', async () => {
  const { release, properties } = await setUp(`it's-${TOKEN}`, '', {
    properties: { password: { pattern: '^[a-z]+$' } },
  });
  await expectHidden(await release.create(properties), "at '/password': '[redacted]' does not match", TOKEN);
});

test.concurrent('an uninstall that skips a hook hides a secret that has been removed since', async () => {
  const hook = labelled('annotations: {helm.sh/hook: pre-delete}');
  const { release, properties, SecretId } = await setUp(TOKEN, `{{- $v := .Values.password }}\n${hook}`);
  expect(await release.create(properties)).toSucceed();
  // Hooks are skipped for a release that never got past its first revision.
  expect(await release.update({ ...properties, Values: { ...properties.Values, more: 'x' } })).toSucceed();
  world.cloud.secrets.delete(SecretId);
  await expectHidden(await release.delete(), 'metadata.labels: Invalid value: "[redacted]!"', TOKEN);
});

test.concurrent("an update and its rollback hide a secret's earlier value, which the chart looks up", async () => {
  const rotated = 'Ue5gWd6iXf1oAk0lMn2p';
  const template = [
    '{{- with lookup "v1" "ConfigMap" .Release.Namespace "c" }}{{ fail (printf "still has %s" .data.a) }}{{ end }}',
    '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: {{ quote .Values.password }}}}',
  ].join('\n');
  const { release, properties, SecretId } = await setUp(TOKEN, template);
  expect(await release.create(properties)).toSucceed();
  world.cloud.secrets.put(SecretId, rotated);
  const { Secrets: _, ...withoutSecrets } = properties;
  await expectHidden(
    await release.update({ ...withoutSecrets, Values: { password: 'plain' } }),
    'still has [redacted]',
    TOKEN,
  );
  const traces = await tracesIn(world, STATE_NAMESPACE, [await release.rollback()]);
  expect([TOKEN, rotated].flatMap((secret) => runsOf(secret, traces))).toEqual([]);
});
