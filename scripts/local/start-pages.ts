import { setTimeout as sleep } from 'node:timers/promises';
import { field, type KubeObject } from '../../core/objects/object';
import type { KubeAdmin } from './control-plane/admin';
import { LOOPBACK } from './network/loopback';
import type { Namespaces } from './control-plane/namespaces';

/** A stack without Wait is complete before its pods have started. */
const PATIENCE_MS = 20_000;
const SHOWN_CHARACTERS = 1000;

/** Asks the first port of each Service that selects pods for its page, at the Service's own address. */
export async function pagesOf(kube: KubeAdmin, node: Namespaces): Promise<string> {
  const services = (await kube.list('v1', 'Service')).filter(
    (service) => field(service, 'spec', 'selector') && /^\d/.test(field(service, 'spec', 'clusterIP') ?? ''),
  );
  return (await Promise.all(services.map((service) => pageOf(node, service)))).join('\n\n');
}

async function pageOf(node: Namespaces, { metadata, spec }: KubeObject): Promise<string> {
  const { clusterIP, ports } = spec as { clusterIP: string; ports: [{ port: number }] };
  const url = `http://${LOOPBACK}:${await node.publish(clusterIP, ports[0].port)}/`;
  const name = `Service ${metadata.namespace}/${metadata.name}`;
  for (const until = Date.now() + PATIENCE_MS; Date.now() < until; await sleep(250)) {
    const page = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(2000) })
      .then(async (response) => `${response.status}:\n${(await response.text()).slice(0, SHOWN_CHARACTERS)}`)
      .catch(() => undefined);
    if (page) return `${name}, at ${url}, answered ${page.replace(/(?!\n)\p{Cc}/gu, '').trimEnd()}`;
  }
  return `${name} gave no HTTP answer on port ${ports[0].port}.`;
}
