import { groupBy } from '../basics/group-by';
import { about, Failure } from '../contract/failure';
import { withOneVersion } from '../fields/managed-fields';
import { withoutNulls } from '../fields/nulls';
import { type Address, addressOf, CRD, displayName, groupKind, identity, type Kind } from '../objects/identity';
import { FIELD_MANAGER } from '../objects/marks';
import type { KubeObject } from '../objects/object';
import type { KubeClient } from './client';
import { type DeletionPermit, isRecordName } from './deletion';
import { type ApiResource, type Discovery, versionPath } from './discovery';
import { hasCode, hasStaleManagers, ignoreNotFound, refusedNulls } from './errors';

/** `metadata` spares the server and us the body, which for a CRD can be a megabyte. */
export type Detail = 'metadata' | 'whole';

export interface ListOptions {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly detail?: Detail;
  /** A kind that is not served is an error, as an empty list would prove nothing. */
  readonly asProof?: boolean;
}

export class NotListed extends Failure {}

export interface ServerApplyOptions {
  readonly manager?: string;
  readonly dryRun?: boolean;
  readonly detail?: Detail;
}

/** Live objects by identity. */
export type LiveObjects = Map<string, KubeObject>;

interface Page {
  items: KubeObject[];
  metadata: { continue?: string };
}

// From this many objects of one kind in one namespace, a list is cheaper than a request for each.
const LIST_FROM = 8;

export function accept(detail: Detail | undefined, suffix: '' | 'List' = ''): string | undefined {
  if (detail !== 'metadata') return undefined;
  return `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;
}

function pathOf(resource: ApiResource, namespace?: string, name?: string): string {
  const scope = resource.namespaced && namespace ? ['namespaces', namespace] : [];
  const segments = [...scope, resource.plural, ...(name === undefined ? [] : [name])];
  return `${versionPath(resource.apiVersion)}/${segments.map(encodeURIComponent).join('/')}`;
}

// Names of RBAC objects may hold a selector's own characters.
const named = ({ name }: Address): string => `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;

// List items and metadata-only answers do not say what they are.
const typed = (object: KubeObject, { apiVersion, kind }: Kind): KubeObject => ({ ...object, apiVersion, kind });

/** The verbs, for objects of any kind. Reading a kind that the cluster lacks finds nothing. */
export class Objects {
  constructor(
    private readonly client: KubeClient,
    private readonly discovery: Discovery,
  ) {}

  async read(address: Address, detail?: Detail): Promise<KubeObject | undefined> {
    const resource = await this.discovery.find(address);
    if (!resource) return undefined;
    const path = pathOf(resource, address.namespace, address.name);
    const object = await this.client.json<KubeObject>({ path, accept: accept(detail) }).catch(ignoreNotFound);
    return object && typed(object, resource);
  }

  async readMany(addresses: readonly Address[], detail?: Detail, listFrom = LIST_FROM): Promise<LiveObjects> {
    const live: LiveObjects = new Map();
    const unread = new Set(addresses);
    const groups = [...groupBy(addresses, (address) => identity({ ...address, name: '' })).values()];
    await this.client.each(
      // To list CRDs, the server decodes everyone's, which takes it a third of a second for a hundred.
      groups.filter((group) => group.length >= listFrom && groupKind(group[0] as Address) !== CRD),
      async (group) => {
        const first = group[0] as Address;
        // One bounded page, so that a crowded namespace does not set the cost.
        const page = await this.page(first, { namespace: first.namespace, detail }, 4 * group.length + 100);
        const byName = new Map(page.items.map((object) => [object.metadata.name, object]));
        for (const address of group) {
          const object = byName.get(address.name);
          if (object) live.set(identity(address), object);
          if (object || !page.metadata.continue) unread.delete(address);
        }
      },
    );
    await this.client.each(unread, async (address) => {
      const object = await this.read(address, detail).catch((error) => {
        throw about(displayName(address), error);
      });
      if (object) live.set(identity(address), object);
    });
    return live;
  }

  async list(kind: Kind, options: ListOptions): Promise<KubeObject[]> {
    const pages = [await this.page(kind, options, 500)];
    for (let token; (token = pages.at(-1)?.metadata.continue);) pages.push(await this.page(kind, options, 500, token));
    return pages.flatMap((page) => page.items);
  }

  /** The object's states after a resource version, as far as the server still remembers them. */
  async history(address: Address, resourceVersion: string): Promise<KubeObject[]> {
    const events = await this.client.text({
      path: pathOf(await this.discovery.require(address), address.namespace),
      query: { watch: 'true', timeoutSeconds: '1', resourceVersion, fieldSelector: named(address) },
    });
    return events
      .split('\n')
      .filter(Boolean)
      .map((line) => (JSON.parse(line) as { object: KubeObject }).object)
      .filter((object) => object.kind === address.kind);
  }

  /** Calls `onChange` once the watch has begun, and whenever the object changes. Returns when the server ends it. */
  async watch(address: Address, onChange: () => void, signal: AbortSignal): Promise<void> {
    const resource = await this.discovery.find(address);
    if (!resource) return;
    await this.client.watch({
      path: pathOf(resource, address.namespace),
      query: { fieldSelector: named(address) },
      accept: accept('metadata'),
      onData: onChange,
      signal,
    });
  }

  async apply(object: KubeObject, options: ServerApplyOptions = {}): Promise<KubeObject> {
    const { manager = FIELD_MANAGER, dryRun, detail } = options;
    const resource = await this.discovery.require(object);
    if (!resource.verbs.includes('patch')) {
      throw new Failure(`kind ${object.kind} cannot be applied, as its API allows only: ${resource.verbs.join(', ')}`, {
        remedy: 'Remove it from the template.',
      });
    }
    try {
      const applied = await this.client.json<KubeObject>({
        method: 'PATCH',
        path: pathOf(resource, object.metadata.namespace, object.metadata.name),
        query: { fieldManager: manager, force: 'true', fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined },
        contentType: 'application/apply-patch+yaml',
        accept: accept(detail),
        body: object,
      });
      return typed(applied, object);
    } catch (error) {
      if (hasStaleManagers(error) && !dryRun && (await this.renewManagers(addressOf(object)))) {
        return this.apply(object, options);
      }
      const corrected = withoutNulls(object, refusedNulls(error));
      if (!corrected) throw error;
      return this.apply(corrected, options);
    }
  }

  /** Rids an object's `managedFields` of versions that may be gone. Says whether it had any. */
  async renewManagers(address: Address): Promise<boolean> {
    const live = await this.read(address, 'metadata');
    const managedFields = live && withOneVersion(live);
    if (managedFields) await this.merge(live, { metadata: { managedFields } });
    return !!managedFields;
  }

  /** Checks the object as if it did not exist yet. */
  async validateAsNew(object: KubeObject, isHarmless?: (message: string) => boolean): Promise<void> {
    const path = pathOf(await this.discovery.require(object), object.metadata.namespace);
    const query = { dryRun: 'All', fieldValidation: 'Strict' };
    // The name is checked last, after validation and admission.
    const isExpected = (refusal: unknown): boolean =>
      hasCode(refusal, 409) || (hasCode(refusal, 403) && !!isHarmless?.(refusal.status.message));
    await this.client.text({ method: 'POST', path, query, body: object, isExpected });
  }

  /** A JSON merge patch that reaches this very object, not a later one of the same name. */
  async merge(live: KubeObject, patch: { metadata?: object; spec?: object }): Promise<KubeObject> {
    const body = { ...patch, metadata: { ...patch.metadata, uid: live.metadata.uid } };
    return this.patch(addressOf(live), body, 'application/merge-patch+json', FIELD_MANAGER);
  }

  /** A patch of any type, as someone else has written it. */
  async patch(address: Address, body: unknown, contentType: string, fieldManager: string): Promise<KubeObject> {
    const path = pathOf(await this.discovery.require(address), address.namespace, address.name);
    return this.client.json({ method: 'PATCH', path, query: { fieldManager }, contentType, body });
  }

  async replace(live: KubeObject): Promise<KubeObject> {
    const path = pathOf(await this.discovery.require(live), live.metadata.namespace, live.metadata.name);
    return this.client.json({ method: 'PUT', path, query: { fieldManager: FIELD_MANAGER }, body: live });
  }

  /** Deletes this very object, and says whether it is gone already. */
  async remove(permit: DeletionPermit): Promise<boolean> {
    const { live, ifUnchanged } = permit;
    const path = pathOf(await this.discovery.require(live), live.metadata.namespace, live.metadata.name);
    try {
      const answer = await this.client.deleteObject(path, permit);
      // Some kinds answer with the object even when it is gone. One that lingers says since when.
      return answer.kind === 'Status' || !answer.metadata.deletionTimestamp;
    } catch (error) {
      if (hasCode(error, 404)) return true;
      if (hasCode(error, 409) && !ifUnchanged) return false;
      throw error;
    }
  }

  /** Deletes a record as it was listed. A Secret that only has a record's labels is left alone. */
  async removeRecord({ metadata: { name, namespace = '', uid } }: KubeObject): Promise<void> {
    if (!isRecordName(name)) return;
    await this.client.deleteRecord(namespace, name, { uid }).catch((error: unknown) => {
      if (!hasCode(error, 404, 409)) throw error;
    });
  }

  private async page(kind: Kind, options: ListOptions, limit: number, token?: string): Promise<Page> {
    const { namespace, detail, labelSelector, fieldSelector } = options;
    const resource = await this.discovery.find(kind);
    const page =
      resource &&
      (await this.client
        .json<Page>({
          path: pathOf(resource, namespace),
          query: { labelSelector, fieldSelector, limit: String(limit), continue: token },
          accept: accept(detail, 'List'),
        })
        .catch(ignoreNotFound));
    if (!page && options.asProof) throw new NotListed(`${kind.kind} in ${kind.apiVersion} is not served`);
    return { metadata: page?.metadata ?? {}, items: (page?.items ?? []).map((item) => typed(item, resource ?? kind)) };
  }
}
