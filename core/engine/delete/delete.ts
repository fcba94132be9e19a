import { Failure } from '../../contract/failure';
import type { Head } from '../claims/claim';
import { isFromElsewhere, parsePhysicalId } from '../claims/physical-id';
import type { Request } from '../claims/request';
import { Lock } from '../locks/lock';
import { decideDropping } from '../rules/dropping';
import { unanswered } from '../rules/succession';
import type { Session } from '../session/session';
import { dropClaims, dropLeftovers } from './drop';
import { noteVolumeClaims } from './kept-volumes';

export interface DeleteRequest {
  readonly request: Request;
  readonly physicalId: string;
  /** Of the properties that came with the request, if they are valid. */
  readonly digest?: string;
  /** The properties name no cluster. */
  readonly isInDefaultCluster?: boolean;
}

/** Deletes a resource: drops its claim, and with it each object that it created and no other claim wants. */
export async function deleteResource(unlocked: Session, asked: DeleteRequest): Promise<void> {
  return Lock.take(unlocked, asked.request, 'delete', async (session, lock) => {
    const { request } = lock;
    const own = await session.claims.listOwn(request);
    const id = parsePhysicalId(asked.physicalId);
    if (id && !id.unclaimed && !own.some(({ key }) => key === id.key)) {
      refuseOtherCluster(asked);
      const where = `namespace ${session.options.stateNamespace}`;
      if (!lock.isRepeat)
        session.notify(`No claim was found in ${where}, so nothing was deleted, and objects may remain.`);
    }
    await session.ledger.removeStrayChunks(request, own);
    const { due, leftovers } = decideDropping({ request, id, digest: asked.digest, own, history: lock.history });
    await dropClaims(session, due, { waits: true });
    await dropLeftovers(session, leftovers);
    await noteVolumeClaims(session);
  });
}

/** Finding nothing proves nothing in another cluster than the one that the resource was deployed to. */
export function refuseOtherCluster({ physicalId, request: { home }, isInDefaultCluster }: DeleteRequest): void {
  const key = parsePhysicalId(physicalId)?.key;
  if (!key || !isInDefaultCluster || !isFromElsewhere(key, home)) return;
  throw new Failure(
    `The function's CLUSTER_NAME is now ${home ?? 'unset'}. It has changed since this resource was deployed, so its objects are in another cluster`,
    {
      remedy: 'Set CLUSTER_NAME back and delete again, or retain this resource to leave its objects there.',
    },
  );
}

/** Turns an Update in place into a replacement, which a Delete can roll back. */
export async function takeOutOfPlace(unlocked: Session, request: Request, { key }: Head): Promise<void> {
  await Lock.take(unlocked, request, 'delete', async (session) => {
    const claim = await session.claims.load(key);
    if (claim?.fallback?.overwritten) return session.ledger.moveToNewKey(claim);
    throw new Failure(
      'An earlier delivery of the failed update had finished, so its objects are as that update wanted',
      {
        remedy: 'Update this resource again, with any change, to give them the content of your template.',
      },
    );
  });
}

/** Drops the claims of an Update that moved to this cluster and never answered. */
export async function deleteUnanswered(unlocked: Session, request: Request, physicalId: string): Promise<void> {
  await Lock.take(unlocked, request, 'update', async (session) => {
    const own = await session.claims.listOwn(request);
    await dropClaims(session, unanswered(own, parsePhysicalId(physicalId)));
  });
}
