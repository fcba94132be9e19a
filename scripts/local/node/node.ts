import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { conditionOf, holds } from '../../../core/readiness/verdict';
import { output } from '../../tools/run';
import { toolPath } from '../../tools/tools';
import type { KubeAdmin } from '../control-plane/admin';
import type { RunningControlPlane } from '../control-plane/control-plane';
import { NODE_NAME } from '../kubelet/pods';
import { buildImages } from './images';
import { type Namespaces, NODE_ADDRESS } from '../control-plane/namespaces';
import { program } from '../control-plane/programs';
import { nodeSettings } from './settings';

/** Starts containerd, the kubelet, kube-proxy and the scheduler beside a control plane that runs in the namespaces. */
export async function startRealNode(plane: RunningControlPlane, inside: Namespaces, kube: KubeAdmin): Promise<void> {
  const { supervisor, kubeconfig } = plane;
  const folder = join(plane.folder, 'node');
  await mkdir(folder);
  for (const [name, text] of Object.entries(nodeSettings(folder, kubeconfig)))
    await writeFile(join(folder, name), text);
  const ctr = (...args: string[]): Promise<string> => {
    const [command = '', ...rest] = inside.command(program('ctr'), '--namespace=k8s.io', ...args);
    return output(command, rest);
  };

  const identity = [`--kubeconfig=${kubeconfig}`, `--hostname-override=${NODE_NAME}`];
  supervisor.start(program('containerd'), [`--config=${folder}/containerd.toml`]);
  supervisor.start(toolPath('kube-scheduler'), [
    `--kubeconfig=${kubeconfig}`,
    '--secure-port=0',
    '--leader-elect=false',
  ]);
  const archives = await buildImages(join(folder, 'images'));
  await supervisor.until('containerd', () => ctr('version'));
  for (const archive of archives) await ctr('images', 'import', '--snapshotter=native', archive);

  supervisor.start(toolPath('kubelet'), [
    ...identity,
    `--config=${folder}/kubelet.config`,
    `--node-ip=${NODE_ADDRESS}`,
  ]);
  await supervisor.until('kubelet', async () => {
    const node = await kube.get('v1', 'Node', undefined, NODE_NAME);
    const ready = node && conditionOf(node, 'Ready');
    if (!holds(ready)) throw new Error(ready?.message ?? 'The node has not registered.');
  });
  supervisor.start(toolPath('kube-proxy'), [...identity, `--config=${folder}/kube-proxy.config`]);
}
