import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ARCHIVE_NAME, chartArchive } from './chart-archive';
import { stableGzip } from './stable-gzip';
import { about, Failure, messageOf } from '../contract/failure';
import { HELM_RESOURCE_TYPE } from '../contract/helm';
import { KUBERNETES_RESOURCE_TYPE } from '../contract/kubernetes';
import { LIMITS } from '../contract/limits';
import type { KubeObject } from '../objects/object';
import { parseManifest } from '../objects/parse';
import { gunzip } from '../objects/gunzip';
import { type Found, items, member, writtenProperty } from '../cloudformation/template/branches';
import { invalidAt, type Path, type TemplateSource } from '../cloudformation/template/template';

export interface LocalSource {
  /** Where the `source` or `Chart` is written. */
  readonly path: Path;
  readonly url: string;
}

/** Each `source` and `Chart` that is a file or folder, relative to the template, with its content as a `data:` URL. */
export function localSources(source: TemplateSource): LocalSource[] {
  const inline = ({ path, value }: Found, compress: (location: string) => Buffer): LocalSource => {
    try {
      const bytes = compress(resolve(dirname(source.file), String(value)));
      return { path, url: `data:application/gzip;base64,${bytes.toString('base64')}` };
    } catch (error) {
      throw invalidAt(source, path, `cannot be packaged: ${messageOf(error)}`);
    }
  };
  const manifests = writtenProperty(source, (type) => type === KUBERNETES_RESOURCE_TYPE, 'Objects')
    .flatMap(items)
    .flatMap((entry) => member(entry, 'source'))
    .filter(({ value }) => isPath(value));
  // A bare name is a chart in a repository, even if a folder has that name.
  const charts = writtenProperty(source, (type) => type === HELM_RESOURCE_TYPE, 'Chart').filter(
    ({ value }) => isPath(value) && (/^[./]/.test(value) || ARCHIVE_NAME.test(value)),
  );
  return [
    ...manifests.map((found) => inline(found, compressedManifest)),
    ...charts.map((found) => inline(found, (location) => chartArchive(location, 'Chart'))),
  ];
}

function isPath(value: unknown): value is string {
  return typeof value === 'string' && !/^([a-z][a-z0-9+.-]+:|\{\{resolve:)/i.test(value);
}

/** A file keeps its bytes, so that its `sha256` holds. A folder becomes one list of its files' objects. */
function compressedManifest(location: string): Buffer {
  return stableGzip(statSync(location).isDirectory() ? readFolder(location) : readManifest(location).bytes);
}

function readFolder(folder: string): Buffer {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ya?ml|json)(\.gz)?$/i.test(name) && !/(^|[\\/])\./.test(name))
    .sort();
  if (names.length === 0) throw new Failure(`${folder} holds no .yaml, .yml or .json file.`);
  const objects = names.flatMap((name) => readManifest(join(folder, name)).objects);
  const list = Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  checkSize(folder, list.length);
  return list;
}

/** Parses the file, so that a mistake shows here with the file's name instead of in a failed stack. */
function readManifest(file: string): { bytes: Buffer; objects: KubeObject[] } {
  checkSize(file, statSync(file).size);
  try {
    const bytes = /\.gz$/i.test(file) ? gunzip(readFileSync(file), file, LIMITS.manifestBytes) : readFileSync(file);
    return { bytes, objects: parseManifest(new TextDecoder('utf-8', { fatal: true }).decode(bytes)) };
  } catch (error) {
    throw about(file, error);
  }
}

function checkSize(subject: string, bytes: number): void {
  if (bytes <= LIMITS.manifestBytes) return;
  throw new Failure(`${subject} holds ${bytes} bytes, over the limit of ${LIMITS.manifestBytes}.`);
}
