import type { Construct } from 'constructs';
import { KUBERNETES_RESOURCE_TYPE, kubernetesProperties } from '../core/contract/kubernetes';
import type { Mapping } from '../core/contract/schema';
import type { KubeObject } from '../core/objects/object';
import { publish } from './core/assets';
import { hasDeployTimeNumber, toJsonText, type Encoder } from './core/encoder';
import { stableGzip } from '../core/packaging/stable-gzip';
import { sha256, shortHash } from './core/hash';
import { withoutUndefined } from './core/plain';
import { concerning, invalid } from './errors';
import type { ApplyOptions, ObjectsOptions } from './options';
import { K8sResource, type Rendered } from './resource';

/** More than this moves to an asset, which keeps dozens of resources within one template's limit. */
const INLINE_BYTES = 16 * 1024;

const TYPE = { name: KUBERNETES_RESOURCE_TYPE, schema: kubernetesProperties, propertyNames: ['Objects', 'Prune'] };

/** @internal */
export interface Entry extends ApplyOptions {
  readonly name: string;
  readonly dependsOn?: readonly string[];
  /** Empty when the handler fetches them from `source`. */
  readonly objects: readonly KubeObject[];
  readonly source?: string;
  readonly sha256?: string;
}

/** A `Custom::Kubernetes` resource. */
export abstract class K8sObjects extends K8sResource {
  private readonly entries: Entry[] = [];
  private readonly prune: ObjectsOptions['prune'];

  /** @internal */
  protected constructor(scope: Construct, id: string, options: ObjectsOptions) {
    super(scope, id, TYPE, options);
    this.prune = options.prune;
  }

  /** @internal */
  protected _addEntry(entry: Entry): void {
    this.entries.push(entry);
    if (entry.source) this._grants.allowDownload(entry.source);
    for (const { apiVersion, kind, metadata } of entry.objects) {
      if (metadata.namespace) this._dependencies.need(['Namespace', metadata.namespace]);
      if (apiVersion === 'v1' && kind === 'Namespace' && entry.mode !== 'Patch') {
        this._dependencies.define(['Namespace', metadata.name]);
      }
    }
  }

  /** @internal */
  protected _onlyEntry(): string | undefined {
    const [first, ...others] = this.entries;
    return first && others.length === 0 && first.objects.length <= 1 ? first.name : undefined;
  }

  /** @internal */
  protected _render(encoder: Encoder): Rendered {
    const entries = this.entries.map((entry) => ({
      ...entry,
      objects: entry.objects.map((one) => concerning(`${one.kind} ${one.metadata.name}`, () => encoder.encode(one))),
    }));
    return {
      properties: { Objects: entries.map((entry) => this.renderEntry(entry)), Prune: this.prune },
      objects: entries.filter(isWhole).flatMap(({ objects }) => objects),
    };
  }

  private renderEntry({ objects, ...entry }: Entry): Mapping {
    if (entry.source) return withoutUndefined(entry);
    const content = toJsonText(objects.length === 1 ? objects[0] : { apiVersion: 'v1', kind: 'List', items: objects });
    if (content.length <= INLINE_BYTES || hasDeployTimeNumber(content)) return withoutUndefined({ ...entry, content });
    const compressed = stableGzip(Buffer.from(content));
    const source = publish(this, `Asset${shortHash(entry.name)}`, compressed, 'json.gz');
    this._grants.allowDownload(source);
    return withoutUndefined({ ...entry, source, sha256: sha256(compressed) });
  }
}

/** @internal */
export function applyOptions({ mode, waitFor, retain, recreate, ignore }: ApplyOptions): ApplyOptions {
  return withoutUndefined({ mode, waitFor, retain, recreate, ignore });
}

/**
 * A patch or a read names only part of an object, so defaults, checks and constraints for a whole one do not fit it.
 * @internal
 */
export function isWhole({ mode }: ApplyOptions): boolean {
  return mode !== 'Patch' && mode !== 'Read';
}

/** @internal */
export function refuseCustomConfig(scope: Construct, props: { customConfig?: unknown }, remedy: string): void {
  if (props.customConfig !== undefined) throw invalid(scope, 'only the typed resources take customConfig', remedy);
}
