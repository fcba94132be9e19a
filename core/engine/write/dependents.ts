import { ignoreReplaced } from '../../kube/errors';
import type { LiveObjects } from '../../kube/objects';
import { PromiseCache } from '../../net/promise-cache';
import {
  groupKind,
  isBuiltIn,
  type Kind,
  namespaceAddress,
  STATEFUL_SET,
  VOLUME_CLAIM,
  VOLUME_CLAIM_KIND,
} from '../../objects/identity';
import { FIELD_MANAGER } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { templateOf } from '../../objects/volume-sizes';
import { isMadeByKubernetes, outlastsOwner } from '../rules/cascade';
import type { Session } from '../session/session';
import { OwnerChains, referencesOf } from './owner-chains';

// Stored in users' clusters. It owns one owner reference and nothing else.
const ANCHOR_MANAGER = `${FIELD_MANAGER}-anchor`;

// Kubernetes cannot list an object's dependents, so they are looked for among the kinds that hold what cannot be made again.
const CORE_KINDS = ['PersistentVolumeClaim', 'Secret', 'ConfigMap', 'Service'].map((kind) => ({
  apiVersion: 'v1',
  kind,
}));
const STATEFUL_SET_KIND = { apiVersion: 'apps/v1', kind: 'StatefulSet' };

/** What the deletion of an object means for others. */
export interface Descendants {
  /** The garbage collector would take these along, and they must stay. */
  readonly spared: readonly KubeObject[];
  /** The garbage collector will take a volume claim along. */
  readonly hasVolume: boolean;
  /** The volume claims that its StatefulSets have made, and that Kubernetes leaves behind. */
  readonly leftVolumes: readonly KubeObject[];
}

export const NO_DESCENDANTS: Descendants = { spared: [], hasVolume: false, leftVolumes: [] };

/** Finds what depends on objects that are to be deleted. Each kind is listed once for each namespace. */
export class Dependents {
  readonly chains: OwnerChains;
  private readonly lists = new PromiseCache<KubeObject[]>();
  private readonly families = new PromiseCache<Map<string | undefined, KubeObject[]>>();

  /** `known` are searched too, whatever their kinds. */
  constructor(
    private readonly session: Session,
    private readonly known: LiveObjects,
  ) {
    this.chains = new OwnerChains(session);
    this.chains.learn(known.values());
  }

  async of(owner: KubeObject): Promise<Descendants> {
    const { uid, namespace } = owner.metadata;
    const isCustom = !isBuiltIn(owner.apiVersion);
    // Listing every Secret of the cluster for each ClusterRole would cost more than all else.
    const coreKinds = namespace || isCustom ? CORE_KINDS : [];
    const customKinds = isCustom ? [STATEFUL_SET_KIND, ...(await this.session.discovery.kindsBeside(owner))] : [];
    const families = await Promise.all([
      this.families.obtain('known', () => this.byAncestor([...this.known.values()])),
      ...[...coreKinds, ...customKinds].map((kind) =>
        this.families.obtain(`${groupKind(kind)} ${namespace}`, async () =>
          this.byAncestor(await this.list(kind, namespace)),
        ),
      ),
    ]);
    const descendants = [
      ...new Map(families.flatMap((family) => family.get(uid) ?? []).map((one) => [one.metadata.uid, one])).values(),
    ];
    const sets = [owner, ...descendants].filter((one) => groupKind(one) === STATEFUL_SET);
    const spared = descendants.filter(outlastsOwner);
    return {
      spared,
      hasVolume: descendants.some((one) => isLastingVolume(one) && !spared.includes(one)),
      leftVolumes: (await Promise.all(sets.map((set) => this.volumesMadeBy(set)))).flat(),
    };
  }

  /** Of these objects, those that matter to a deletion, by the UID of each of their ancestors. */
  private async byAncestor(objects: readonly KubeObject[]): Promise<Map<string | undefined, KubeObject[]>> {
    const matters = (object: KubeObject): boolean =>
      outlastsOwner(object) || isLastingVolume(object) || groupKind(object) === STATEFUL_SET;
    const families = new Map<string | undefined, KubeObject[]>();
    const dependents = objects.filter((object) => referencesOf(object).length > 0 && matters(object));
    await this.session.client.each(dependents, async (dependent) => {
      for (const { metadata } of await this.chains.ancestorsOf(dependent)) {
        if (!families.has(metadata.uid)) families.set(metadata.uid, []);
        families.get(metadata.uid)?.push(dependent);
      }
    });
    return families;
  }

  private async volumesMadeBy(set: KubeObject): Promise<KubeObject[]> {
    const { namespace, creationTimestamp: since = '' } = set.metadata;
    return (await this.list(VOLUME_CLAIM_KIND, namespace)).filter(
      (volume) =>
        referencesOf(volume).length === 0 &&
        !!templateOf(volume, set) &&
        isMadeByKubernetes(volume) &&
        (volume.metadata.creationTimestamp ?? '') >= since,
    );
  }

  private list(kind: Kind, namespace: string | undefined): Promise<KubeObject[]> {
    const detail = groupKind(kind) === STATEFUL_SET ? 'whole' : 'metadata';
    return this.lists.obtain(
      `${groupKind(kind)} ${namespace}`,
      async () => (await this.session.unlessDenied((objects) => objects.list(kind, { namespace, detail }))) ?? [],
    );
  }
}

/** A claim that belongs to a pod is ephemeral. */
function isLastingVolume(object: KubeObject): boolean {
  return groupKind(object) === VOLUME_CLAIM && !referencesOf(object).some(({ kind }) => kind === 'Pod');
}

/**
 * Gives an object a second owner that lives on: its namespace. The garbage collector deletes only what has lost all its
 * owners. Removing the first owner would not do, as its controller puts the reference back.
 */
export async function anchor(session: Session, { apiVersion, kind, metadata }: KubeObject): Promise<void> {
  const { name, namespace, uid } = metadata;
  const address = namespaceAddress(namespace ?? 'kube-system');
  const home = await session.objects.read(address, 'metadata');
  const ownerReferences = [{ ...address, uid: home?.metadata.uid as string }];
  await session.objects
    .apply(
      { apiVersion, kind, metadata: { name, namespace, uid, ownerReferences } },
      { manager: ANCHOR_MANAGER, detail: 'metadata' },
    )
    .catch(ignoreReplaced);
}
