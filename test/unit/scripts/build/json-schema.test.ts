import Ajv from 'ajv';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { readTemplate } from '../../../../core/cloudformation/template/read';
import { templateSchema, writeJsonSchemas } from '../../../../scripts/build/json-schema';
import { templateNames } from '../../../../scripts/build/templates';
import { cfnLint } from '../../../../scripts/tools/cfn-lint';
import { PROJECT_ROOT } from '../../../../scripts/tools/tools';

const [exact, editor] = (['exact', 'editor'] as const).map((reader) =>
  new Ajv({ strict: false }).compile(templateSchema(reader)),
);
const withResource = (Type, properties) => ({ Resources: { It: { Type, Properties: parse(properties) } } });

test.each(templateNames(join(PROJECT_ROOT, 'templates')))('%s passes both schemas', (name) => {
  const built = readTemplate(join(PROJECT_ROOT, 'dist/templates', name)).template;
  expect(exact(built) || exact.errors).toBe(true);
  // As an editor reads it: with its local paths, and without its tags.
  const written = parse(readFileSync(join(PROJECT_ROOT, 'templates', name), 'utf8'), { logLevel: 'silent' });
  expect(editor(written) || editor.errors).toBe(true);
});

test.each([
  ['Custom::Kubernetes', '{Objects: [], Wait: "True", Adopt: Own, Prune: {Ref: Mode}}', true, true],
  ['Custom::Kubernetes', '{Objects: [{"Fn::If": [A, {}, {}]}, {name: 1, source: ./k8s}]}', true, true],
  ['Custom::Kubernetes', '{Objects: [], Namspace: a}', false, false],
  ['Custom::Kubernetes', '{Objects: [{content: a}]}', false, false],
  ['Custom::Kubernetes', '{Objects: [], Secrets: {A: {SecretID: a}}}', false, false],
  ['Custom::Kubernetes', '{Objects: [], Prune: Always}', false, true],
  ['Custom::Kubernetes', '{Objects: [], Wait: maybe}', false, true],
  ['Custom::Kubernetes', '{Objects: [], Namespace: Shop}', false, true],
  ['Custom::Kubernetes', '{Objects: [], Cluster: {KubeconfigSecret: a, Region: b}}', false, true],
  ['Custom::HelmRelease', '{Name: a, Chart: b, Values: [{a: 1}, "b: 2"]}', true, true],
  ['Custom::HelmRelease', '{Name: a}', false, false],
  ['Custom::KubernetesCluster', '{Cloud: gcp}', false, false],
  ['CfnKubernetes::Provider', '{Cluster: a}', false, false],
  ['Custom::Other', '{Anything: 1}', true, true],
])('%s with %s passes exactly: %s, in an editor: %s', (type, properties, ...verdicts) => {
  const template = withResource(type, properties);
  expect([exact(template), editor(template)]).toEqual(verdicts);
});

test('cfn-lint finds a mistake with the rule, and none in the intrinsic functions', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'schema-'));
  const file = join(folder, 'app.yaml');
  writeJsonSchemas(folder);
  writeFileSync(
    file,
    `Parameters: {Mode: {Type: String}}
Resources:
  App:
    Type: Custom::Kubernetes
    Properties:
      ServiceToken: !ImportValue token
      Prune: !Ref Mode
      Objects:
        - {name: a, content: b, retian: true}
`,
  );
  const found = await cfnLint([file], ['--append-rules', folder]).finally(() => rmSync(folder, { recursive: true }));
  expect(found).toEqual([expect.stringMatching(/app\.yaml:9 E9801 .*'retian'/)]);
}, 120_000);
