import { type KubeAdmin, KubeError } from '../../../scripts/local/control-plane/admin';
import { eventually } from '../eventually';

export const STATE_NAMESPACE = 'cfn-kubernetes';

/** Kinds that only record what the cluster's own controllers are doing. */
const BOOKKEEPING = ['Event', 'IPAddress', 'ComponentStatus'];

export const addressOf = ({ kind, metadata: { namespace, name } }) =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

/** A group may be on its way out, or be an aggregated API, which has no pod to answer for it. */
function unlessUnserved(error: unknown): undefined {
  if (error instanceof KubeError && [404, 503].includes(error.status)) return undefined;
  throw error;
}

async function objectsOfGroup(kube: KubeAdmin, versions: string[]) {
  const lists = new Map<string, { apiVersion: string; path: string }>();
  for (const apiVersion of versions) {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const served = await kube.request<{ resources }>('GET', root).catch(unlessUnserved);
    for (const { kind, name, verbs } of served?.resources ?? []) {
      if (!verbs.includes('list') || lists.has(kind) || BOOKKEEPING.includes(kind)) continue;
      lists.set(kind, { apiVersion, path: `${root}/${name}` });
    }
  }
  const objects = [];
  for (const [kind, { apiVersion, path }] of lists) {
    const list = await kube.request<{ items }>('GET', `${path}?resourceVersion=0`).catch(unlessUnserved);
    objects.push(...(list?.items ?? []).map((item) => ({ ...item, apiVersion, kind })));
  }
  return objects;
}

/** Every object of every kind, so that one which nobody asked for is seen too. */
async function allObjects(kube: KubeAdmin) {
  const { groups } = await kube.request<{ groups }>('GET', '/apis');
  const versions = [['v1'], ...groups.map((group) => group.versions.map(({ groupVersion }) => groupVersion))];
  return (await Promise.all(versions.map((ofGroup) => objectsOfGroup(kube, ofGroup)))).flat();
}

/** What a cluster has gained since a moment. */
export class Inventory {
  private constructor(
    private readonly kube: KubeAdmin,
    private readonly earlier: Set<string>,
  ) {}

  static async startingNow(kube: KubeAdmin) {
    const objects = await eventually(() => allObjects(kube));
    return new Inventory(kube, new Set(objects.map(({ metadata }) => metadata.uid)));
  }

  async added() {
    const isInEveryNamespace = ({ kind, metadata: { name } }) =>
      ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'].includes(`${kind} ${name}`);
    const objects = await allObjects(this.kube);
    return objects.filter((object) => !this.earlier.has(object.metadata.uid) && !isInEveryNamespace(object));
  }

  /** Deletes what was added, so that the next chart can have the cluster. That is much cheaper than a new one. */
  async clear() {
    await eventually(async () => {
      const left = (await this.added()).filter((object) => addressOf(object) !== `Namespace ${STATE_NAMESPACE}`);
      for (const { apiVersion, kind, metadata } of left) {
        const address = [apiVersion, kind, metadata.namespace, metadata.name] as const;
        await this.kube.delete(...address);
        // No operator runs here that would remove its finalizer.
        if (metadata.finalizers?.some((name) => !/kubernetes\.io|k8s\.io/.test(name))) {
          await this.kube.patch(...address, { metadata: { finalizers: null } });
        }
      }
      expect(left.map(addressOf)).toEqual([]);
    }, 120_000);
  }
}
