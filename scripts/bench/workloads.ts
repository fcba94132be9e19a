import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from '../../core/objects/object';
import { parseManifest } from '../../core/objects/parse';
import { SAMPLES } from '../tools/tools';

export interface Workload {
  readonly name: string;
  readonly objects: readonly KubeObject[];
  /** A chart to install instead, and the variables with which Helm trusts its repository. */
  readonly chart?: { readonly repository: string; readonly name: string; readonly env: Record<string, string> };
  /** A URL to read the objects from instead. */
  readonly source?: string;
}

export const CHART_VERSION = '1.0.0';

export const NGINX_MANIFEST = `apiVersion: apps/v1
kind: Deployment
metadata: {name: nginx}
spec:
  replicas: 2
  selector: {matchLabels: {app: nginx}}
  template:
    metadata: {labels: {app: nginx}}
    spec: {containers: [{name: nginx, image: 'nginx:1.27', ports: [{containerPort: 80}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: nginx}
spec: {selector: {app: nginx}, ports: [{port: 80, targetPort: 80}]}
`;

export const nginx: Workload = { name: 'nginx (2 objects)', objects: parseManifest(NGINX_MANIFEST) };

/** Small enough for 5,000 to fit into one event. */
export function configMaps(count: number): Workload {
  const objects = Array.from({ length: count }, (_, n) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `c${n}` },
    data: { n: String(n) },
  }));
  return { name: `${count} ConfigMaps`, objects };
}

/** Another project's manifests as one text. Undefined, with a note, if they are not among the samples. */
export function corpusText(set: string): string | undefined {
  const folder = join(SAMPLES, 'corpus', set);
  if (!existsSync(folder)) return void console.error(`Skipped ${set}: ${folder} is absent.`);
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.yaml'))
    .sort()
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n---\n');
}

export function applications(): Workload[] {
  const text = corpusText('microservices-demo');
  const objects = text && parseManifest(text);
  const demo = objects ? [{ name: `microservices-demo (${objects.length} objects)`, objects }] : [];
  return [nginx, ...demo];
}

/** Each revision changes a label of every object. */
export function revised({ objects }: Workload, namespace: string, revision: number): KubeObject[] {
  return objects.map(({ metadata, ...rest }) => {
    const labels = { ...metadata.labels, revision: `r${revision}`, deployment: namespace };
    return { ...rest, metadata: { ...metadata, namespace, labels } } as KubeObject;
  });
}
