import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installPackages } from './conda';
import { toolPath, TOOLS_PREFIX } from './tools';

/** The versions besides the one in `TOOLS` that the control plane can run, and the release of each. */
export const OLDER_KUBERNETES: Readonly<Record<string, string>> = { '1.31': '1.31.4', '1.33': '1.33.4' };

/** The program for the version that KUBERNETES_VERSION names. Each older one is installed on first use. */
export function controlPlanePath(name: 'kube-apiserver' | 'kube-controller-manager'): string {
  const version = process.env.KUBERNETES_VERSION;
  if (!version) return toolPath(name);
  const release = OLDER_KUBERNETES[version];
  if (!release) {
    throw new Error(
      `KUBERNETES_VERSION must be ${Object.keys(OLDER_KUBERNETES).join(' or ')}, or unset for the newest.`,
    );
  }
  const prefix = join(TOOLS_PREFIX, 'kubernetes', release);
  const path = join(prefix, 'bin', name);
  if (!existsSync(path)) installPackages(prefix, [`kubernetes-server=${release}`]);
  return path;
}
