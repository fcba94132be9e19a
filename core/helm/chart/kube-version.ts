import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unpack } from '../../basics/unpack';
import { Failure } from '../../contract/failure';
import { decodeText } from '../../yaml/decode-text';
import { parseYamlDocuments } from '../../yaml/documents';
import { jsonForYaml } from '../../yaml/json-for-yaml';
import type { Helm } from '../program/helm';
import { tarIn } from './archive';

const REFUSED_FOR_SUFFIX =
  /chart requires kubeVersion: (.*) which is incompatible with Kubernetes (v?[\d.]+)(-[\w.-]+)/;

/**
 * To Helm, `v1.34.1-eks-0a1b2c3` is a pre-release, which `>=1.25.0` excludes. Charts tell EKS by that suffix, so it
 * stays. If the version meets the constraint without it, `work` is repeated with a copy of the chart that allows it.
 */
export async function despiteVersionSuffix<T>(
  helm: Helm,
  archive: string,
  work: (chart: string) => Promise<T>,
): Promise<T> {
  try {
    return await work(archive);
  } catch (error) {
    const [, constraint, version, suffix] = (error instanceof Failure && REFUSED_FOR_SUFFIX.exec(error.problem)) || [];
    if (!constraint || !version) throw error;
    await requireMet(helm, constraint, version);
    return work(await withConstraint(helm, archive, `${constraint} || ${version}${suffix}`));
  }
}

/** Helm judges it, on an empty chart. */
async function requireMet(helm: Helm, kubeVersion: string, version: string): Promise<void> {
  const probe = join(helm.folder, 'probe');
  mkdirSync(probe, { recursive: true });
  helm.writeFile('probe/Chart.yaml', { apiVersion: 'v2', name: 'probe', version: '1.0.0', kubeVersion });
  await helm.run(['template', `--kube-version=${version}`], [probe]);
}

async function withConstraint(helm: Helm, archive: string, constraint: string): Promise<string> {
  const folder = mkdtempSync(join(helm.folder, 'chart-'));
  const bytes = tarIn(archive);
  // Helm heeds this file in a folder, but not in an archive.
  await unpack(bytes, folder, (path) => !/^[^/]+\/\.helmignore$/.test(path));
  const chart = join(folder, ...readdirSync(folder));
  const file = join(chart, 'Chart.yaml');
  const [metadata] = parseYamlDocuments(decodeText(readFileSync(file), 'Chart.yaml'));
  writeFileSync(file, jsonForYaml({ ...(metadata as object), kubeVersion: constraint }));
  return chart;
}
