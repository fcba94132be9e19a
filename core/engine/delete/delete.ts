import { Failure } from '../../contract/failure';
import { groupBy } from '../../objects/group-by';
import { addressOf, groupKind } from '../../objects/identity';
import { type Head, isLive, newestFirst } from '../claims/claim';
import { Lock } from '../claims/lock';
import { isFromElsewhere, parsePhysicalId } from '../claims/physical-id';
import type { Request } from '../request';
import { unanswered } from '../rules/succession';
import type { Session } from '../session';
import { dropClaims, dropLeftovers } from './drop';

export interface DeleteRequest {
  readonly request: Request;
  readonly physicalId: string;
  /** Of the properties that came with the request, if they are valid. */
  readonly digest?: string;
  /** The properties name no cluster. */
  readonly isInDefaultCluster?: boolean;
}

const OVERTAKEN_WITHIN_MS = 15 * 60_000;

/** Deletes a resource: drops its claim, and with it each object that it created and no other claim wants. */
export async function deleteResource(unlocked: Session, asked: DeleteRequest): Promise<void> {
  return Lock.take(unlocked, asked.request, 'delete', async (session, lock) => {
    const { request } = lock;
    const own = await session.claims.listOwn(request);
    // A claim that a later request wrote is not the one that this Delete meant.
    const earlier = own.filter(({ order }) => order <= request.order);
    const id = parsePhysicalId(asked.physicalId);
    const named = id ? earlier.filter(({ key }) => key === id.key) : overtakenCreate(earlier, lock, asked.digest);
    const abandoned = unanswered(earlier, id).filter(({ state }) => state === 'applying' && (!id || named.length > 0));
    const dropped = new Set([...named, ...abandoned]);
    const unfinished = earlier.filter((head) => head.state === 'releasing' && !dropped.has(head));

    if (id && !id.unclaimed && !own.some(({ key }) => key === id.key)) {
      refuseOtherCluster(asked);
      const where = `namespace ${session.options.stateNamespace}`;
      if (!lock.isRepeat)
        session.notify(`No claim was found in ${where}, so nothing was deleted, and objects may remain.`);
    }
    await session.claims.removeStrayChunks(request, own);
    if (own.some((head) => isLive(head) && !dropped.has(head))) {
      await dropClaims(session, [...dropped].sort(newestFirst), { waits: true });
      await dropLeftovers(session, unfinished);
    } else {
      // No later request will come to finish them.
      await dropClaims(session, [...dropped, ...unfinished].sort(newestFirst), { waits: true });
    }
    await noteVolumeClaims(session);
  });
}

/** Finding nothing proves nothing in another cluster than the one that the resource was deployed to. */
export function refuseOtherCluster({ physicalId, request: { home }, isInDefaultCluster }: DeleteRequest): void {
  const key = parsePhysicalId(physicalId)?.key;
  if (!key || !isInDefaultCluster || !isFromElsewhere(key, home)) return;
  throw new Failure(
    `The function's CLUSTER_NAME is now ${home ?? 'unset'}, but this resource's objects are in the cluster that it named before`,
    {
      remedy: 'Set CLUSTER_NAME back and delete again, or retain this resource to leave its objects there.',
    },
  );
}

/** Kubernetes leaves the volume claims of a StatefulSet, and they go on costing money. */
async function noteVolumeClaims(session: Session): Promise<void> {
  const sets = session.changes.filter(
    ({ action, address }) => action === 'deleted' && groupKind(address) === 'apps/StatefulSet',
  );
  for (const [namespace, group] of groupBy(sets, ({ address }) => address.namespace)) {
    const kind = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
    for (const volume of await session.objects.list(kind, { namespace, detail: 'metadata' })) {
      const { name, ownerReferences, deletionTimestamp } = volume.metadata;
      const set = group.find(
        ({ address }) => /-\d+$/.test(name) && name.replace(/-\d+$/, '').endsWith(`-${address.name}`),
      );
      if (set && !ownerReferences?.length && !deletionTimestamp) {
        session.leave(addressOf(volume), `Kubernetes keeps the volume claims of StatefulSet ${set.address.name}`);
      }
    }
  }
}

/** Drops the claims of an Update that moved to this cluster and never answered. */
export async function deleteUnanswered(unlocked: Session, request: Request, physicalId: string): Promise<void> {
  await Lock.take(unlocked, request, 'update', async (session) => {
    const own = await session.claims.listOwn(request);
    await dropClaims(session, unanswered(own, parsePhysicalId(physicalId)));
  });
}

/**
 * CloudFormation invents an id when it stops waiting for a Create, which may finish all the same. That claim must be
 * told from one that the stack retained earlier under the same logical id.
 */
function overtakenCreate(own: readonly Head[], { request, history }: Lock, digest: string | undefined): Head[] {
  const isLatest = ({ order }: Head): boolean => !history.some((other) => other > order && other < request.order);
  const isRecent = ({ startedAt }: Head): boolean => request.startedAt - startedAt < OVERTAKEN_WITHIN_MS;
  return own.filter(
    (head) =>
      head.fromCreate && (head.state === 'lingering' || (head.digest === digest && isLatest(head) && isRecent(head))),
  );
}
