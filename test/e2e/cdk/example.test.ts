import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import * as library from '../../../cdk/index';
import { credentialsEnv } from '../../../scripts/local/aws/iam';
import { roleOfPods } from '../../../scripts/local/resources/eks';
import { cfnLint } from '../../../scripts/tools/cfn-lint';
import { output } from '../../../scripts/tools/run';
import { PROJECT_ROOT, toolPath } from '../../../scripts/tools/tools';
import { cdkStack, SUCCEEDED } from '../../support/cdk';
import { useWorld } from '../../support/world';

const world = useWorld();
let example: ReturnType<typeof cdkStack>;
const read = (file: string) => JSON.parse(readFileSync(join(example.outdir, file), 'utf8'));

beforeAll(async () => {
  example = cdkStack(world, 'Shop');
  const { iam, aws, account, folder } = world.cloud;
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    CUE_BINARY: toolPath('cue'),
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: aws.url,
    AWS_REGION: account.region,
    npm_config_update_notifier: 'false',
    ...credentialsEnv(iam.startSession(world.roleArn, 'cdk')),
  };
  // The build step is replaced, because other tests are running the bundle.
  const flags = [
    '--quiet',
    '--strict',
    '--build',
    'node --version',
    '--context',
    'cue=true',
    '--output',
    example.outdir,
  ];
  await output('npx', ['cdk', 'synth', ...flags], { cwd: PROJECT_ROOT, env });
}, 600_000);

test('the example uses every construct', () => {
  const source = ['app', 'platform', 'shop'].map((name) => readFileSync(`${PROJECT_ROOT}/cdk/example/${name}.ts`));
  const abstract = ['K8sResource', 'K8sObject', 'K8sWorkload'];
  const constructs = Object.keys(library).filter((name) => /^K8s|Cluster$/.test(name) && !abstract.includes(name));
  expect(constructs.length).toBeGreaterThanOrEqual(15);
  for (const name of constructs) expect(source.join()).toMatch(new RegExp(`new ${name}\\(|${name}\\.of\\(`));
});

test('it passes the AWS Solutions pack, and each suppression is needed and has a reason', async () => {
  expect(read('validation-report.json').pluginReports).toEqual([]);

  const acknowledge = jest.spyOn(Validations.prototype, 'acknowledge').mockImplementation(() => {});
  const { app } = await import('../../../cdk/example/app');
  const suppressions = acknowledge.mock.calls.flat().filter(({ id }) => id.startsWith('AwsSolutions'));
  acknowledge.mockRestore();
  const findings = new AwsSolutionsChecks().validateScope(app).violations.map(({ ruleName }) => ruleName);
  const covers = ({ id }, finding) => finding === id || finding.startsWith(`${id}[`);
  expect(findings.filter((finding) => !suppressions.some((one) => covers(one, finding)))).toEqual([]);
  expect(suppressions.filter((one) => !findings.some((finding) => covers(one, finding)))).toEqual([]);
  expect(suppressions.map(({ reason }) => reason.length > 40)).toEqual([true, true, true, true, true]);
});

test('it passes cfn-lint', async () => {
  expect(await cfnLint([join(example.outdir, 'Shop.template.json')])).toEqual([]);
});

test('it deploys with only the permissions that it grants, and is destroyed', async () => {
  expect(await example.deploySynthesized()).toMatchObject(SUCCEEDED);
  const { Url } = example.stack.outputs;
  expect(Url).toBe('http://web.shop.elb.invalid');
  expect((await world.kube.get('apps/v1', 'Deployment', 'shop', 'web')).status.readyReplicas).toBe(2);
  expect((await world.kube.get('batch/v1', 'Job', 'shop', 'migrate')).status.succeeded).toBe(1);
  expect((await world.kube.get('batch/v1', 'CronJob', 'shop', 'sweep')).spec.schedule).toBe('0 3 * * *');
  const { serviceAccountName } = (await world.kube.get('apps/v1', 'Deployment', 'shop', 'web')).spec.template.spec;
  const { policies } = world.cloud.iam.roles.get(roleOfPods(world.cloud, 'shop', serviceAccountName));
  expect(JSON.stringify(policies)).toContain('ssm:GetParameter');
  const probe = await world.kube.get('batch/v1', 'CronJob', 'shop', 'probe');
  expect(probe.spec.jobTemplate.spec.template.spec.containers[0].command).toContain(Url);

  expect(await example.stack.delete()).toMatchObject(SUCCEEDED);
  expect(await world.kube.get('v1', 'Namespace', undefined, 'shop')).toBeUndefined();
  expect(await world.kube.get('storage.k8s.io/v1', 'StorageClass', undefined, 'ebs')).toBeUndefined();
});
