import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Failure } from '../../core/contract/failure';
import { LIMITS } from '../../core/contract/limits';
import type { KubeObject } from '../../core/objects/object';
import { parseManifest } from '../../core/objects/parse';
import { concerning } from '../errors';

/** The objects in a file, or in every YAML and JSON file below a folder, in order of name. */
export function readManifests(path: string): KubeObject[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    throw new Failure(`${resolve(path)} does not exist`, { remedy: 'A relative path starts where cdk is run.' });
  }
  if (stats.isDirectory()) {
    return readdirSync(path)
      .filter((name) => !name.startsWith('.'))
      .sort()
      .map((name) => join(path, name))
      .filter((child) => /\.(ya?ml|json)$/i.test(child) || statSync(child).isDirectory())
      .flatMap(readManifests);
  }
  if (/^kustomization\.ya?ml$/i.test(basename(path))) {
    throw new Failure(`${path} is for Kustomize`, { remedy: 'Give the output of "kubectl kustomize" instead.' });
  }
  if (stats.size > LIMITS.manifestBytes) {
    throw new Failure(`${path} is over the limit of ${LIMITS.manifestBytes} bytes`, { remedy: 'Split it.' });
  }
  return concerning(path, () => parseManifest(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))));
}
