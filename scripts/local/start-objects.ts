import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../core/objects/object';
import { readiness } from '../../core/readiness';
import { output } from '../tools/run';
import { toolPath } from '../tools/tools';
import type { LocalCloud } from './cloud';

/** Kinds that Kubernetes churns out by itself. */
const NOISE = /^(events|leases|endpoints|endpointslices|ipaddresses|componentstatuses|controllerrevisions)(\.|$)/;
const SETTLE_MS = 5000;

/** Shows what has appeared in the cluster, as kubectl sees it, whoever made it. */
export class LiveObjects {
  private before = new Set<unknown>();

  constructor(private readonly cloud: LocalCloud) {}

  async markStart(): Promise<void> {
    this.before = new Set((await this.all()).map(({ metadata }) => metadata.uid));
  }

  /** kubectl's tables, once the workloads have had a moment to start. */
  async describe(): Promise<string> {
    const until = Date.now() + SETTLE_MS;
    let items = await this.added();
    while (Date.now() < until && items.some((object) => readiness(object).state === 'waiting')) {
      await sleep(250);
      items = await this.added();
    }
    if (items.length === 0) return 'None.\n';
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    return this.kubectl(['get', '--filename=-', '--all-namespaces', '--show-kind', '--ignore-not-found'], list);
  }

  private async added(): Promise<KubeObject[]> {
    return (await this.all()).filter((object) => !this.before.has(object.metadata.uid) && !isFurniture(object));
  }

  private async all(): Promise<KubeObject[]> {
    const served = await this.kubectl(['api-resources', '--verbs=list', '--output=name']);
    const kinds = served.split('\n').filter((kind) => kind && !NOISE.test(kind));
    const list = await this.kubectl(['get', kinds.join(','), '--all-namespaces', '--output=json']);
    return (JSON.parse(list) as { items: KubeObject[] }).items;
  }

  private kubectl(args: string[], stdin?: string): Promise<string> {
    const env = { HOME: this.cloud.folder, KUBECONFIG: this.cloud.controlPlane.kubeconfig };
    return output(toolPath('kubectl'), args, { stdin, env });
  }
}

/** What every namespace gets, and what the control plane keeps for itself. */
function isFurniture({ kind, metadata }: KubeObject): boolean {
  const address = `${kind}/${metadata.name}`;
  return address === 'ServiceAccount/default' || address === 'ConfigMap/kube-root-ca.crt' || kind === 'APIService';
}
