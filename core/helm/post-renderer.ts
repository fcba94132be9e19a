import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { about } from '../contract/failure';
import type { ImageMirror } from '../contract/image-mirror';
import { isMapping } from '../contract/schema';
import { withMirror } from '../objects/images';
import { jsonForYaml } from '../objects/json-for-yaml';
import type { KubeObject } from '../objects/object';
import { parseYamlDocuments } from '../objects/yaml';
import type { Helm } from './helm';

const PLUGIN = 'image-mirror';

/** Helm takes a post-renderer only as a program. This one passes the manifest to us, and our answer back. */
const RELAY = `const socket = require('net').connect(Number(process.argv[1]), '127.0.0.1');
process.stdin.pipe(socket).pipe(process.stdout);`;

/**
 * Gives `work` the flags that have Helm rewrite the images of all that it renders, hooks included. So the release's
 * record has the mirror's names too, and drift, a rollback and the hooks of an uninstall need to know of no mirror.
 */
export async function withPostRenderer<T>(
  helm: Helm,
  mirror: ImageMirror | undefined,
  work: (flags: readonly string[]) => Promise<T>,
): Promise<T> {
  if (!mirror) return work([]);
  let failure: unknown;
  const answer = async (socket: Socket): Promise<void> => {
    const manifest = await text(socket.iterator({ destroyOnReturn: false }));
    socket.end(mirrorManifest(manifest, mirror));
  };
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    answer(socket).catch((error: unknown) => {
      failure = about('ImageMirror', error);
      socket.resetAndDestroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const args = ['-e', RELAY, String((server.address() as AddressInfo).port)];
    await mkdir(join(helm.folder, 'plugins', PLUGIN), { recursive: true });
    await helm.writeFile(join('plugins', PLUGIN, 'plugin.yaml'), {
      apiVersion: 'v1',
      type: 'postrenderer/v1',
      name: PLUGIN,
      version: '1.0.0',
      runtime: 'subprocess',
      runtimeConfig: { platformCommand: [{ command: process.execPath, args }] },
    });
    return await work([`--post-renderer=${PLUGIN}`]);
  } catch (error) {
    throw failure ?? error;
  } finally {
    server.close();
  }
}

/** A document without an image to rewrite keeps its text. */
export function mirrorManifest(manifest: string, mirror: ImageMirror): string {
  const mirrorAll = (value: unknown): unknown => {
    if (!isMapping(value) || typeof value.apiVersion !== 'string') return value;
    const isList = String(value.kind).endsWith('List') && Array.isArray(value.items);
    return isList
      ? { ...value, items: (value.items as unknown[]).map(mirrorAll) }
      : withMirror(value as KubeObject, mirror);
  };
  const documents = manifest.split(/^---\n/m).map((document) => {
    const [object] = /\bimage["']?\s*:/.test(document) ? parseYamlDocuments(document) : [];
    const rewritten = mirrorAll(object);
    if (rewritten === object) return document;
    // Text that starts with a brace would be read as JSON later, after Helm has reformatted it as YAML.
    const lines = Object.entries(rewritten as object).map(
      ([key, value]) => `${jsonForYaml(key)}: ${jsonForYaml(value)}\n`,
    );
    return lines.join('');
  });
  // Helm refuses an empty answer, even for a chart that renders nothing.
  return documents.join('---\n') || '---\n';
}
