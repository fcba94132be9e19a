import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { Failure } from '../contract/failure';
import type { Connection } from '../kube/connection';
import type { Deadline } from '../net/deadline';
import { inClusterContext } from './in-cluster';
import { chooseContext, type Kubeconfig, parseKubeconfig } from './kubeconfig';
import { connectToContext } from './kubeconfig-connection';

export async function connectByFiles(context: string | undefined, deadline: Deadline): Promise<Connection> {
  const listed = process.env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  const files = listed.length > 0 ? listed : [path.join(homedir(), '.kube', 'config')];
  const subject = `The kubeconfig ${files.join(path.delimiter)}`;
  const configs = files.flatMap((file) => readKubeconfig(file) ?? []);
  if (configs.length > 0) return connectToContext(chooseContext(configs, context, subject), subject, deadline);

  // A user who named a file or a context must get an error, not the cluster that this process happens to run in.
  if (listed.length > 0 || context !== undefined) throw new Failure(`${subject} does not exist`);
  const pod = inClusterContext();
  if (pod) return connectToContext(pod, "The pod's service account", deadline);
  throw new Failure('No cluster is named, and there is no kubeconfig', {
    remedy: "Set the resource's Cluster property, or the environment variable CLUSTER_NAME or KUBECONFIG.",
  });
}

/** Undefined for a missing file, which kubectl skips too. */
function readKubeconfig(file: string): Kubeconfig | undefined {
  let yaml: string;
  try {
    yaml = readFileSync(file, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw new Failure(`The kubeconfig ${file} cannot be read (${code})`);
  }
  const config = parseKubeconfig(yaml, `The kubeconfig ${file}`);
  resolvePaths(config, path.dirname(file));
  return config;
}

/** Makes a kubeconfig's paths absolute. Each is relative to its own file, so this must run before files are merged. */
function resolvePaths(config: Kubeconfig, folder: string): void {
  const resolve = (file: string | null | undefined): string | undefined =>
    file ? path.resolve(folder, file) : undefined;
  for (const { cluster } of config.clusters)
    cluster['certificate-authority'] = resolve(cluster['certificate-authority']);
  for (const { user } of config.users) {
    for (const key of ['tokenFile', 'token-file', 'client-certificate', 'client-key'] as const)
      user[key] = resolve(user[key]);
    // A bare command is looked up on PATH.
    if (user.exec?.command.includes(path.sep)) user.exec.command = path.resolve(folder, user.exec.command);
  }
}
