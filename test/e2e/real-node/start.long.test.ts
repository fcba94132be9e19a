import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { run } from '../../../scripts/tools/run';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { eventually } from '../../support/eventually';
import { realNodeDescribe } from '../../support/real-node';

const START = ['--import', 'tsx', 'scripts/local/start.ts', '--real-node'];

/** What the kubelet, kube-proxy and the network plugins set on a machine that is theirs. */
const SETTINGS = [
  'vm/overcommit_memory',
  'vm/panic_on_oom',
  'kernel/panic',
  'kernel/panic_on_oops',
  'kernel/hostname',
  'net/ipv4/ip_forward',
];
const hostState = () => ({
  settings: SETTINGS.map((name) => readFileSync(`/proc/sys/${name}`, 'utf8')),
  links: readdirSync('/sys/class/net'),
  mounts: readFileSync('/proc/self/mounts', 'utf8'),
  folders: [
    '/var/lib/kubelet',
    '/var/lib/cni',
    '/var/log/pods',
    '/run/containerd',
    '/opt/containerd',
    '/etc/cni',
  ].filter(existsSync),
});

function processes() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return [
        { command: readFileSync(`/proc/${pid}/cmdline`, 'utf8'), namespace: readlinkSync(`/proc/${pid}/ns/user`) },
      ];
    } catch {
      // It is no process, has ended, or is another user's.
      return [];
    }
  });
}

realNodeDescribe('npm start -- --real-node', () => {
  test('ends with the page that nginx serves', async () => {
    const { code, stdout, stderr } = await run(process.execPath, START, { cwd: PROJECT_ROOT });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      /DELETE_COMPLETE +nginx.*\n\nService default\/nginx.* answered 200:\n<h1>Welcome to nginx!<\/h1>\n$/,
    );
  }, 180_000);

  test('changes nothing on the host, and leaves nothing even when it is killed', async () => {
    const before = hostState();
    const child = spawn(process.execPath, [...START, '--keep'], { cwd: PROJECT_ROOT });
    const closed = once(child, 'close');
    let printed = '';
    child.stdout.on('data', (chunk) => (printed += chunk));
    let folder, inside;
    try {
      await eventually(() => expect(printed).toContain('KUBECONFIG='), 150_000);
      expect(await (await fetch(/http:\/\/127[^,]+/.exec(printed)[0])).text()).toContain('nginx');
      expect(hostState()).toEqual(before);
      folder = dirname(/KUBECONFIG=(.+)/.exec(printed)[1]);
      const { namespace } = processes().find(
        ({ command }) => command.includes('first-process') && command.includes(folder),
      );
      inside = () =>
        processes()
          .filter((one) => one.namespace === namespace)
          .map(({ command }) => command);
      expect(inside().join()).toContain('nginx: worker');
    } finally {
      child.kill('SIGKILL');
    }
    await closed;
    await eventually(() => expect([inside(), existsSync(folder)]).toEqual([[], false]));
  }, 180_000);
});
