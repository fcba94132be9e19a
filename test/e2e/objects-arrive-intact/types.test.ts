import fc from 'fast-check';
import { parse } from 'yaml';
import { parseTemplate } from '../../../core/cloudformation/template/read';
import { chartOf, helmResource } from '../../support/charts';
import { entry, project, widgetCrd } from '../../support/cli';
import { eventually } from '../../support/eventually';
import { localStack } from '../../support/stack';
import { LONG } from '../../support/tier';
import { useWorld } from '../../support/world';
import { SECTIONS, writtenValue } from '../../support/written-values';

const world = useWorld();
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const DUMP =
  'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dump}\ndata: {json: {{ toJson .Values | b64enc | quote }}}\n';
const valuesIn = (configMap) => JSON.parse(Buffer.from(configMap.data.json, 'base64').toString());

/** A project with the chart `./dump`, which shows its values. */
async function setUp(defaults = '') {
  const [app, Namespace] = [await project(world), await world.namespace()];
  app.write('dump/Chart.yaml', '{apiVersion: v2, name: dump, version: 1.0.0}');
  app.write('dump/values.yaml', defaults);
  app.write('dump/templates/dump.yaml', DUMP);
  const common = `      ServiceToken: ${world.defaultFunction.arn}\n      Namespace: ${Namespace}`;
  return {
    app,
    Namespace,
    common,
    release: `  Release:\n    Type: Custom::HelmRelease\n    Properties:\n${common}\n      Name: dump\n      Chart: ./dump`,
    seen: async () => valuesIn(await world.kube.get('v1', 'ConfigMap', Namespace, 'dump')),
    async deployPackaged() {
      const { code, stdout, stderr } = await app.cli('package', app.file);
      expect([code, stderr]).toEqual([0, expect.stringContaining('bytes allowed')]);
      const stack = localStack(world, parseTemplate(stdout), { name: app.name });
      expect(await stack.deploy()).toMatchObject({ succeeded: true, failures: [] });
      expect(stack.deliveries.map(({ logs }) => logs).join()).not.toContain('guessed');
    },
  };
}

test.concurrent(`after package, a chart and a free-form field get what helm template reads, seed ${SEED}`, async () => {
  const { app, Namespace, common, release, seen, deployPackaged } = await setUp();
  const samples = fc.sample(writtenValue, { seed: SEED, numRuns: LONG ? 600 : 120 });
  const block = (side: 0 | 1, indent: number) =>
    samples
      .flatMap((one, at) => (one[side] === undefined ? [] : `${' '.repeat(indent)}v${at}: ${one[side]}\n`))
      .join('');
  const group = `${app.name}.example.com`;
  const crd = widgetCrd(group, { free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } });
  app.write(
    app.file,
    `${SECTIONS}Resources:
${release}
      Values:
        free:
${block(0, 10)}
  Objects:
    Type: Custom::Kubernetes
    Properties:
${common}
      Objects:
        - ${JSON.stringify(crd)}
        - name: widget
          content:
            apiVersion: ${group}/v1
            kind: Widget
            metadata: {name: widget}
            spec:
              free:
${block(0, 16)}
        - name: text
          content: ${JSON.stringify(`apiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: text}\nspec:\n free:\n${block(1, 2)}`)}
`,
  );
  await deployPackaged();

  const file = `${app.cwd}/${app.write('values.yaml', `free:\n${block(1, 2)}`)}`;
  const rendered = await world.helm(['template', 'dump', `${app.cwd}/dump`, '--values', file]);
  expect(await seen()).toEqual(valuesIn(parse(rendered.stdout)));
  const specOf = async (name) => (await world.kube.get(`${group}/v1`, 'Widget', Namespace, name)).spec;
  expect(await specOf('widget')).toEqual(await specOf('text'));
  expect(await app.json('plan')).toMatchObject({ code: 0 });
});

test.concurrent('apply and plan keep types too, in layers, and see a change of nothing but a type', async () => {
  const { app, release, seen } = await setUp('{removed: a, replicas: 1, tenant: null}');
  const write = (retries) =>
    app.write(
      app.file,
      `Parameters:
  Digits: {Type: String, Default: '12345678'}
  Count: {Type: String, Default: '2'}
Resources:
${release}
      Values:
        - {ratio: '1', retries: 0}
        - 'ratio: 2'
        - ratio: 0.5
          removed:
          retries: ${retries}
          tenant: !Ref Digits
          replicas: !Ref Count
`,
    );
  write("'5'");
  expect(await app.json('apply')).toMatchObject({ code: 0 });
  expect(await seen()).toEqual({ ratio: 0.5, retries: '5', tenant: '12345678', replicas: 2 });
  write('5');
  const { changes } = await app.json('plan');
  expect(changes.flatMap(({ fields }) => fields)).toContainEqual({
    path: 'spec.values.retries',
    before: '5',
    after: 5,
  });
});

test.concurrent('without packaging, digits print as typed, and a wrong guess is named with its remedy', async () => {
  const Namespace = await world.namespace();
  const Chart = await chartOf(
    world,
    `apiVersion: v1
kind: ConfigMap
metadata: {name: guessed, annotations: {{ toJson .Values.annotations }}}
data: {k: {{ .Values.tenant | quote }}}`,
  );
  const [release, base] = [helmResource(world), { Name: 'guessed', Namespace, Chart }];
  expect(await release.create({ ...base, Values: { tenant: '12345678', annotations: {} } })).toSucceed();
  expect((await world.kube.get('v1', 'ConfigMap', Namespace, 'guessed')).data).toEqual({ k: '12345678' });

  const failed = await release.update({ ...base, Values: { count: 1, annotations: { 'a.io/scrape': 'true' } } });
  expect(failed).toFailWith("took annotations['a.io/scrape'] for a boolean. ", 'cfn-kubernetes package');
  expect(failed.reason).not.toMatch(/chart's docs|version of the chart/);
});

test.concurrent('a guess in a free-form field is named when a policy refuses its type', async () => {
  const [Namespace, name] = [await world.namespace(), world.uniqueName('text-only')];
  const group = `${name}.example.com`;
  const crd = widgetCrd(group, { free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } });
  const rule = { apiGroups: [group], apiVersions: ['*'], resources: ['*'], operations: ['CREATE'] };
  const validations = [{ expression: 'type(object.spec.free.id) == string', message: 'id must be a string' }];
  const specs = {
    ValidatingAdmissionPolicy: { matchConstraints: { resourceRules: [rule] }, validations },
    ValidatingAdmissionPolicyBinding: { policyName: name, validationActions: ['Deny'] },
  };
  for (const [kind, spec] of Object.entries(specs)) {
    await world.kube.create({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name }, spec });
  }
  expect(await world.resource().create({ Objects: [crd] })).toSucceed();
  // A new policy takes a moment to hold.
  await eventually(async () => {
    const widget = entry(`${group}/v1`, 'Widget', world.uniqueName('widget'), { spec: { free: { id: '7' } } });
    const outcome = await world.resource().create({ Namespace, Objects: [widget] });
    expect(outcome).toFailWith('took spec.free.id for a number or boolean', 'write content as YAML text');
  });
});

test.concurrent('text gets the type of the field that the chart copies it into, unless it is printed too', async () => {
  const Namespace = await world.namespace();
  const Chart = await chartOf(
    world,
    `apiVersion: v1
kind: PodTemplate
metadata: {name: copied, labels: {a: {{ .Values.label | quote }}, b: {{ .Values.context.fsGroup | quote }}}}
template:
  spec: {containers: [{name: app, image: app}], securityContext: {{ toJson .Values.context }}}`,
  );
  const context = { runAsUser: '1000660000', runAsNonRoot: 'true', fsGroup: '2000' };
  const Values = { label: context.runAsUser, context };
  const [release, base] = [helmResource(world), { Name: 'copied', Namespace, Chart }];
  // As a template that was not packaged has them, and as String parameters give them.
  for (const [verb, Types] of [['create'], ['update', 'text']] as const) {
    expect(await release[verb]({ ...base, Values, ...(Types && { Types }) })).toSucceed();
    expect(await world.kube.get('v1', 'PodTemplate', Namespace, 'copied')).toMatchObject({
      metadata: { labels: { a: '1000660000', b: '2000' } },
      template: { spec: { securityContext: { runAsUser: 1000660000, runAsNonRoot: true, fsGroup: 2000 } } },
    });
  }
  const printed = { label: 'a', context: { fsGroup: '12345678' } };
  expect(await release.update({ ...base, Values: printed })).toFailWith('took context.fsGroup for a string');
});
