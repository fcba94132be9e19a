import { Failure } from '../contract/failure';
import { nearest } from '../contract/nearest';
import { PromiseCache } from '../net/promise-cache';
import { retry } from '../net/retry';
import { groupOf, isBuiltIn, type Kind } from '../objects/identity';
import type { KubeClient } from './client';
import { BRIEFLY, ignoreNotFound } from './errors';

export interface ApiResource extends Kind {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
  readonly verbs: readonly string[];
}

export interface ResourceList {
  groupVersion: string;
  resources: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[];
}

interface Group {
  versions: { groupVersion: string }[];
  preferredVersion: { groupVersion: string };
}

export function versionPath(apiVersion: string): string {
  const escaped = apiVersion.split('/').map(encodeURIComponent).join('/');
  return groupOf(apiVersion) ? `/apis/${escaped}` : `/api/${escaped}`;
}

/** Finds kinds one group version at a time, so that an API that is down affects only its own objects. */
export class Discovery {
  private readonly answers = new PromiseCache<unknown>();

  constructor(private readonly client: KubeClient) {}

  /** The kind under the version asked for, else under any that is served. Undefined if the cluster lacks it. */
  async find(kind: Kind): Promise<ApiResource | undefined> {
    const exact = await this.findExact(kind);
    if (exact) return exact;
    const name = groupOf(kind.apiVersion);
    const group = name ? await this.cached<Group>(`/apis/${encodeURIComponent(name)}`) : undefined;
    for (const { groupVersion } of group?.versions ?? []) {
      const other = await this.findExact({ apiVersion: groupVersion, kind: kind.kind });
      if (other) return other;
    }
    return undefined;
  }

  /** The kind under exactly this version. A custom one gets a while to appear, as its CRD may be on its way. */
  async require(kind: Kind): Promise<ApiResource> {
    return retry(this.client.deadline, async () => {
      const exact = await this.findExact(kind);
      if (exact) return exact;
      this.client.stopIfBatchFailed();
      const remedy = await this.remedyForMissing(kind);
      this.forget(kind);
      throw new Failure(`the cluster does not serve kind ${kind.kind} in ${kind.apiVersion}`, {
        remedy,
        retryForMs: isBuiltIn(kind.apiVersion) ? 0 : 2 * BRIEFLY,
      });
    });
  }

  forget({ apiVersion }: Pick<Kind, 'apiVersion'>): void {
    this.answers.delete(versionPath(apiVersion));
    this.answers.delete(`/apis/${encodeURIComponent(groupOf(apiVersion))}`);
  }

  forgetAll(): void {
    this.answers.clear();
  }

  /** The kinds of Kubernetes itself do not come and go. */
  forgetCustom(): void {
    for (const path of this.answers.keys())
      if (!isBuiltIn(`${path.split('/')[2]}/`) && path !== '/api/v1') this.answers.delete(path);
  }

  /** For a path that another client has used. Its kind may be newer than what is cached, so a miss is checked. */
  async findByPlural(apiVersion: string, plural: string): Promise<ApiResource | undefined> {
    const look = async (): Promise<ApiResource | undefined> =>
      (await this.resources(apiVersion)).find((resource) => resource.plural === plural);
    const known = await look();
    if (known) return known;
    this.forget({ apiVersion });
    return look();
  }

  /** Every kind that can be listed in a namespace and is stored in the cluster itself. Undefined if one may be missing. */
  async namespacedKinds(): Promise<ApiResource[] | undefined> {
    const [groups, services] = await Promise.all([
      this.client.json<{ groups: Group[] }>({ path: '/apis' }),
      this.client.json<{ items: { spec: { group?: string; service?: unknown } }[] }>({
        path: '/apis/apiregistration.k8s.io/v1/apiservices',
      }),
    ]);
    // An aggregated API may be down for good, and must not hold up a deletion.
    const aggregated = new Set(services.items.filter(({ spec }) => spec.service).map(({ spec }) => spec.group));
    const versions = groups.groups
      .flatMap((group) => [group.preferredVersion, ...group.versions].map(({ groupVersion }) => groupVersion))
      .filter((version) => !aggregated.has(groupOf(version)));
    const lists = await Promise.all(
      ['v1', ...versions].map((version) => this.cached(versionPath(version), describe(version))),
    );
    if (lists.includes(undefined)) return undefined;
    const resources = lists.flatMap((list) => list ?? []);
    const preferred = new Map(resources.reverse().map((r) => [`${r.plural}.${groupOf(r.apiVersion)}`, r]));
    return [...preferred.values()].filter(({ namespaced, verbs }) => namespaced && verbs.includes('list'));
  }

  /** The kinds that can be listed in the group and version of this one, itself included. */
  async kindsBeside({ apiVersion }: Kind): Promise<ApiResource[]> {
    const resources = await this.cached(versionPath(apiVersion), describe(apiVersion));
    return (resources ?? []).filter(({ verbs }) => verbs.includes('list'));
  }

  private async remedyForMissing(kind: Kind): Promise<string> {
    const other = await this.find(kind);
    if (other) return `Use apiVersion ${other.apiVersion}.`;
    const stable = isBuiltIn(kind.apiVersion) ? (await import('./built-in-schemas')).stableVersionsOf(kind.kind) : [];
    if (stable.includes(kind.apiVersion)) return 'It needs a later version of Kubernetes, or that API turned on.';
    if (stable.length > 0) return `Use apiVersion ${stable.join(' or ')}.`;
    const siblings = (await this.resources(kind.apiVersion)).map((resource) => resource.kind);
    if (isBuiltIn(kind.apiVersion) && siblings.length > 0) return `Did you mean ${nearest(kind.kind, siblings)}?`;
    return 'Check the spelling, or install its CustomResourceDefinition first.';
  }

  private async findExact({ apiVersion, kind }: Kind): Promise<ApiResource | undefined> {
    return (await this.resources(apiVersion)).find((resource) => resource.kind === kind);
  }

  private async resources(apiVersion: string): Promise<ApiResource[]> {
    return (await this.cached(versionPath(apiVersion), describe(apiVersion))) ?? [];
  }

  private cached<T>(path: string, read = (body: never): T => body): Promise<T | undefined> {
    const ask = (): Promise<unknown> => this.client.json<never>({ path }).then(read, ignoreNotFound);
    return this.answers.obtain(path, ask) as Promise<T | undefined>;
  }
}

function describe(apiVersion: string): (list: ResourceList) => ApiResource[] {
  return ({ resources }) =>
    resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced, verbs = [] }) => {
        const hasStatus = resources.some((other) => other.name === `${name}/status`);
        return { apiVersion, kind, plural: name, namespaced, hasStatus, verbs };
      });
}
