import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { output, run } from '../../../scripts/tools/run';
import { PROJECT_ROOT, toolPath } from '../../../scripts/tools/tools';
import { eventually } from '../../support/eventually';
import { longTest } from '../../support/tier';

const START = ['--import', 'tsx', 'scripts/local/start.ts'];
const start = (...args) => run(process.execPath, [...START, ...args], { cwd: PROJECT_ROOT });

const folder = mkdtempSync(join(tmpdir(), 'start-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('--keep shows events and objects, stays up until Ctrl-C, and then deletes the stack', async () => {
  const child = spawn(process.execPath, [...START, '--keep'], { cwd: PROJECT_ROOT });
  const closed = once(child, 'close');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (printed += chunk));
  let kubeconfig;
  try {
    await eventually(() => expect(printed).toContain('KUBECONFIG='), 90_000);
    kubeconfig = /KUBECONFIG=(.+)/.exec(printed)[1];
    const env = { HOME: folder, KUBECONFIG: kubeconfig };
    expect(await output(toolPath('kubectl'), ['get', 'deployments', '-oname'], { env })).toBe(
      'deployment.apps/nginx\n',
    );
  } finally {
    child.kill('SIGINT');
  }
  expect(await closed).toEqual([0, null]);
  expect(printed).toMatch(/CREATE_COMPLETE +Nginx[^]+deployment\.apps\/nginx[^]+LogGroup = [^]+DELETE_COMPLETE +nginx/);
  expect(existsSync(kubeconfig)).toBe(false);
}, 120_000);

longTest(
  'a stack that fails gives its reason and a non-zero exit code',
  async () => {
    const file = join(folder, 'broken.yaml');
    const properties = '{ClusterName: missing, PrincipalArn: x}';
    writeFileSync(file, `Resources: {Access: {Type: 'AWS::EKS::AccessEntry', Properties: ${properties}}}`);
    expect(await start(file)).toEqual({
      code: 1,
      stdout: expect.stringContaining('ROLLBACK_COMPLETE'),
      stderr: expect.stringContaining('Access failed: No cluster found for name: missing.'),
    });
  },
  120_000,
);

/** Its release has a webhook that would refuse everything, the release's own record included. */
function version(word) {
  const [file, chart] = [join(folder, `${word}.yaml`), join(folder, word)];
  const webhook = {
    name: 'all.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: 'default', name: 'nobody' } },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'] }],
  };
  const objects = [
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'all' },
      webhooks: [webhook],
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `of-${word}` } },
  ];
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  objects.forEach((one, index) => writeFileSync(join(chart, `templates/${index}.yaml`), JSON.stringify(one, null, 1)));
  const release = { ServiceToken: { 'Fn::GetAtt': ['Provider', 'Arn'] }, Name: 'app', Chart: `./${word}` };
  const Resources = {
    Provider: { Type: 'CfnKubernetes::Provider', Properties: { ClusterName: 'local' } },
    App: { Type: 'Custom::HelmRelease', Properties: release },
  };
  writeFileSync(file, stringify({ Parameters: { [word]: { Type: 'String', Default: '' } }, Resources }));
  return file;
}

longTest(
  'each further template is an update, and --fail-update rolls the last one back',
  async () => {
    const { code, stdout, stderr } = await start(
      ...['one', 'two', 'three'].map(version),
      '--fail-update',
      '--parameter',
      'two=x',
    );
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      /CREATE_COMPLETE +one[^]+two\.yaml[^]+UPDATE_COMPLETE +one[^]+three\.yaml[^]+UPDATE_COMPLETE +App[^]+UPDATE_ROLLBACK_COMPLETE +one[^]+DELETE_COMPLETE +one/,
    );
    expect(stdout.match(/configmap\/of-\w+/g)).toEqual(['configmap/of-two']);
  },
  120_000,
);

test.each([
  [['--fail-update'], /needs an update\. Give two templates/],
  [['ngnix'], /does not exist.*nginx\.yaml/],
  [['helm', '--chart', 'docs'], /docs has no Chart\.yaml/],
  [['--parameter', 'Cluster=a'], /Did you mean ClusterName\?\n$/],
])('%j is refused before anything starts', async (args, message) => {
  expect(await start(...args)).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});
