import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure } from '../../core/contract/failure';
import { LIMITS } from '../../core/contract/limits';
import type { KubeObject } from '../../core/objects/object';
import { parseManifest } from '../../core/objects/parse';
import { kustomizationAt, kustomize } from '../../core/packaging/kustomize';
import { decodeText } from '../../core/yaml/decode-text';
import { concerning } from '../errors';

/**
 * The objects in a file, or in every YAML and JSON file below a folder, in order of name. A folder with a kustomization
 * is built by Kustomize instead.
 */
export function readManifests(path: string, isBelow = false): KubeObject[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    throw new Failure(`${resolve(path)} does not exist`, { remedy: 'A relative path starts where cdk is run.' });
  }
  const kustomization = kustomizationAt(path);
  // Reading a base and its overlays side by side would give each object several times.
  if (kustomization && isBelow) {
    throw new Failure(`${kustomization} has a kustomization`, {
      remedy: 'Give the folder that Kustomize should build.',
    });
  }
  if (kustomization) return concerning(path, () => parseManifest(kustomize(kustomization)));
  if (stats.isDirectory()) {
    return readdirSync(path)
      .filter((name) => !name.startsWith('.'))
      .sort()
      .map((name) => join(path, name))
      .filter((child) => /\.(ya?ml|json)$/i.test(child) || statSync(child).isDirectory())
      .flatMap((child) => readManifests(child, true));
  }
  if (stats.size > LIMITS.manifestBytes) {
    throw new Failure(`${path} is over the limit of ${LIMITS.manifestBytes} bytes`, { remedy: 'Split it.' });
  }
  return concerning(path, () => parseManifest(decodeText(readFileSync(path), path)));
}
