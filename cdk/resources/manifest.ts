import type { Construct } from 'constructs';
import { Failure } from '../../core/contract/failure';
import { unknownName } from '../../core/contract/nearest';
import type { Mapping } from '../../core/contract/schema';
import type { KubeObject } from '../../core/objects/object';
import { parseManifest } from '../../core/objects/parse';
import { plain } from '../core/plain';
import { names, type ShapeOf } from '../core/shapes';
import { type CueSource, exportObjects } from '../cue/source';
import { concerning } from '../errors';
import { applyOptions, K8sObjects, refuseCustomConfig } from '../objects';
import { APPLY_OPTIONS, OBJECTS_OPTIONS } from '../option-shapes';
import type { ApplyOptions, ObjectsOptions } from '../options';
import { cdk8sDocumentsOf, isCdk8s } from './cdk8s';
import { readManifests } from './manifest-files';

/** Where objects come from. Give exactly one of `manifest`, `manifestPath`, `cue` and `source`. */
export interface ManifestSource {
  /** An object, YAML or JSON text, a cdk8s app, chart or construct, or a list of those. */
  readonly manifest?: object | string | readonly (object | string)[];
  /** A file, a folder with a kustomization, or one whose `.yaml`, `.yml` and `.json` files are read, at any depth. */
  readonly manifestPath?: string;
  /** A CUE package, evaluated at synth. */
  readonly cue?: CueSource;
  /** An `s3://`, `https://` or `data:` URL that the provider fetches, plain or gzip. */
  readonly source?: string;
  /**
   * The checksum of `source`.
   * @default - not checked
   */
  readonly sha256?: string;
}

/** A group of objects with its own options, which default to the manifest's. */
export interface ManifestEntry extends ManifestSource, ApplyOptions {
  readonly name: string;
  /**
   * Entries of the same manifest that must be ready first.
   * @default - none
   */
  readonly dependsOn?: readonly string[];
}

export interface K8sManifestProps extends ObjectsOptions, ManifestSource {
  /** In place of one source: several, each with its own options. */
  readonly entries?: readonly ManifestEntry[];
  /** A manifest is sent as it is written. */
  readonly customConfig?: never;
}

const SOURCE_PROPS: ShapeOf<ManifestSource> = {
  ...names('manifest', 'manifestPath', 'source', 'sha256'),
  cue: names('path', 'inputs', 'expression') satisfies ShapeOf<CueSource>,
};
const ENTRY_PROPS: ShapeOf<ManifestEntry> = { ...APPLY_OPTIONS, ...SOURCE_PROPS, ...names('name', 'dependsOn') };
const PROPS: ShapeOf<K8sManifestProps> = {
  ...OBJECTS_OPTIONS,
  ...SOURCE_PROPS,
  entries: ENTRY_PROPS,
  customConfig: true,
};

const SOURCES = ['manifest', 'manifestPath', 'cue', 'source'] as const;

/** Any objects, as one CloudFormation resource. */
export class K8sManifest extends K8sObjects {
  constructor(scope: Construct, id: string, props: K8sManifestProps) {
    super(scope, id, 'Manifest', props, PROPS);
    refuseCustomConfig(this, props, 'Change the manifest itself.');
    concerning(this.node.path, () => {
      requireOne(props, [...SOURCES, 'entries']);
      const entries = props.entries ?? [{ ...props, dependsOn: undefined }];
      checkNames(entries);
      for (const entry of entries) {
        const { name, dependsOn, source, sha256 } = entry;
        const read = (): KubeObject[] =>
          props.entries ? concerning(`Entry ${name}`, () => objectsOf(entry)) : objectsOf(entry);
        // A chart can gain objects until synth.
        const reread = [entry.manifest].flat().some(isCdk8s) ? read : undefined;
        const options = { ...applyOptions(props), ...applyOptions(entry) };
        this._addEntry({ name, ...options, dependsOn, source, sha256, objects: read(), reread });
      }
    });
  }
}

function objectsOf(from: ManifestSource): KubeObject[] {
  requireOne(from, SOURCES);
  if (from.source !== undefined) return [];
  const objects =
    from.manifestPath !== undefined
      ? readManifests(from.manifestPath)
      : [from.cue ? exportObjects(from.cue) : from.manifest]
          .flat()
          .flatMap((one) => (isCdk8s(one) ? cdk8sDocumentsOf(one) : [one]))
          .flatMap((one) => parseManifest(plain(one as Mapping)));
  if (objects.length > 0) return objects;
  // An empty resource would delete everything that the last deployment made.
  throw new Failure(`${from.manifestPath ?? 'The manifest'} has no objects`, {
    remedy: 'To remove them all, remove the construct.',
  });
}

function requireOne<T extends object>(props: T, keys: readonly (keyof T & string)[]): void {
  const given = keys.filter((key) => props[key] !== undefined);
  if (given.length === 1) return;
  throw new Failure(given.length > 1 ? `${given.join(' and ')} cannot be used together` : 'There is no content', {
    remedy: `Give exactly one of ${keys.join(', ')}.`,
  });
}

function checkNames(entries: readonly ManifestEntry[]): void {
  const seen = new Set<string>();
  for (const { name } of entries) {
    if (seen.has(name)) throw new Failure(`Two entries are named '${name}'`, { remedy: 'Rename one.' });
    seen.add(name);
  }
  for (const { name, dependsOn } of entries) {
    const unknown = dependsOn?.find((other) => !seen.has(other));
    if (unknown !== undefined) throw unknownName(`Entry ${name} depends on`, unknown, 'an entry', [...seen]);
  }
}
