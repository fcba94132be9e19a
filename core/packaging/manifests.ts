import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzip } from '../basics/gunzip';
import { about, Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import type { KubeObject } from '../objects/object';
import { parseManifest } from '../objects/parse';
import { decodeText } from '../yaml/decode-text';
import { kustomizationAt, kustomize } from './kustomize';

/** One manifest for a file, a folder or a kustomization. A file keeps its bytes, so that its `sha256` holds. */
export function manifestAt(location: string): Buffer {
  const kustomization = kustomizationAt(location);
  if (kustomization) return parsed(kustomization, Buffer.from(kustomize(kustomization))).bytes;
  return statSync(location).isDirectory() ? readFolder(location) : readFile(location).bytes;
}

function readFolder(folder: string): Buffer {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ya?ml|json)(\.gz)?$/i.test(name) && !/(^|[\\/])\./.test(name))
    .sort()
    .map((name) => join(folder, name));
  if (files.length === 0) throw new Failure(`${folder} holds no .yaml, .yml or .json file.`);
  // A base and its overlays hold the same objects, so reading every kustomization would repeat each object.
  const nested = files.map(kustomizationAt).find(Boolean);
  if (nested) throw new Failure(`${nested} is for Kustomize`, { remedy: 'Name the one folder that it should build.' });
  const objects = files.flatMap((file) => readFile(file).objects);
  const list = Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  checkSize(folder, list.length);
  return list;
}

interface Manifest {
  readonly bytes: Buffer;
  readonly objects: KubeObject[];
}

function readFile(file: string): Manifest {
  checkSize(file, statSync(file).size);
  const stored = readFileSync(file);
  return parsed(file, /\.gz$/i.test(file) ? gunzip(stored, file, LIMITS.manifestBytes) : stored);
}

/**
 * Parses a manifest while packaging, so that a mistake is reported with its file's name instead of failing the stack.
 */
function parsed(subject: string, bytes: Buffer): Manifest {
  try {
    return { bytes, objects: parseManifest(decodeText(bytes, subject)) };
  } catch (error) {
    throw about(subject, error);
  }
}

function checkSize(subject: string, bytes: number): void {
  if (bytes <= LIMITS.manifestBytes) return;
  throw new Failure(`${subject} holds ${bytes} bytes, over the limit of ${LIMITS.manifestBytes}.`);
}
