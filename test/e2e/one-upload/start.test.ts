import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { output, run } from '../../../scripts/tools/run';
import { PROJECT_ROOT, toolPath } from '../../../scripts/tools/tools';
import { eventually } from '../../support/eventually';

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

test('a stack that fails gives its reason and a non-zero exit code', async () => {
  const file = join(folder, 'broken.yaml');
  const properties = '{ClusterName: missing, PrincipalArn: x}';
  writeFileSync(file, `Resources: {Access: {Type: 'AWS::EKS::AccessEntry', Properties: ${properties}}}`);
  expect(await start(file)).toEqual({
    code: 1,
    stdout: expect.stringContaining('ROLLBACK_COMPLETE'),
    stderr: expect.stringContaining('Access failed: No cluster found for name: missing.'),
  });
}, 120_000);

test.each([
  [['ngnix'], /does not exist.*nginx\.yaml/],
  [['helm', '--chart', 'docs'], /docs has no Chart\.yaml/],
  [['--parameter', 'Cluster=a'], /Did you mean ClusterName\?\n$/],
])('%j is refused before anything starts', async (args, message) => {
  expect(await start(...args)).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});
