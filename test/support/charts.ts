import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ResourceOptions } from './resource';
import type { World } from './world';

export const HELM = 'Custom::HelmRelease';

/** `notes` shows its values in a ConfigMap. `shop` has hooks, CRDs, a subchart, lookup and a schema. */
export const chartFolder = (name: 'notes' | 'shop') => join(__dirname, '../charts', name);

/** A `Chart` that any function can read, as it is a data: URL. */
export async function inlineChart(world: World, folder = chartFolder('notes'), version?: string) {
  return `data:;base64,${readFileSync(await world.cloud.charts.pack(folder, version)).toString('base64')}`;
}

export function helmResource(world: World, options: ResourceOptions & { logicalId?: string } = {}) {
  return world.resource(options.logicalId, { ...options, type: HELM });
}

/** Each revision's status, oldest first, as Helm itself reports it. */
export async function statuses(world: World, namespace: string, name: string): Promise<string[]> {
  const { stdout } = await world.helm(['history', name, '--namespace', namespace, '--output', 'json']);
  return JSON.parse(stdout || '[]').map(({ status }) => status);
}

/** What the `notes` chart was last rendered with. */
export async function notesOf(world: World, namespace: string, name: string) {
  const map = await world.kube.get('v1', 'ConfigMap', namespace, name);
  return map && { uid: map.metadata.uid, ...map.data, values: JSON.parse(map.data.values) };
}

/** A `Chart` whose templates are these objects, or these texts. */
export function chartOf(world: World, ...templates) {
  const folder = mkdtempSync(join(world.cloud.folder, 'chart-'));
  mkdirSync(join(folder, 'templates'));
  writeFileSync(join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: made\nversion: 1.0.0\n');
  const documents = templates.map((one) => (typeof one === 'string' ? one : JSON.stringify(one, null, 1)));
  writeFileSync(join(folder, 'templates/all.yaml'), documents.join('\n---\n'));
  return inlineChart(world, folder);
}

/** A release named `app` in a namespace of its own. `of` gives the properties for a chart of these templates. */
export async function releaseScene(world: World, more = {}, options: ResourceOptions = {}) {
  const Namespace = await world.namespace();
  return {
    Namespace,
    resource: helmResource(world, options),
    of: async (...templates) => ({ Name: 'app', Namespace, Chart: await chartOf(world, ...templates), ...more }),
    live: ({ apiVersion, kind, metadata }) => world.kube.get(apiVersion, kind, Namespace, metadata.name),
  };
}
