import { about, Failure } from '../../contract/failure';
import { normalize } from '../../fields/normalize';
import { hasCode, isImmutable } from '../../kube/errors';
import { NotYet, retry } from '../../net/retry';
import {
  type Address,
  addressOf,
  displayName,
  groupKind,
  STATEFUL_SET,
  VOLUME_CLAIM_KIND,
} from '../../objects/identity';
import { UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { whyStillThere } from '../../objects/terminating';
import { compareSizes, sizeChanges, sizeOf, sizeWantedFor, withSizesOf } from '../../objects/volume-sizes';
import { mayBeUndo } from '../claims/claim';
import type { Permit, Write } from '../session/driver';
import type { Session } from '../session/session';
import { deleteObject, judgeAlone } from './gate';

// Stored in users' clusters. It owns a claim's size and nothing else, and does not make the claim the stack's.
const SIZE_MANAGER = 'cfn-kubernetes-volumes';

type Resize = Pick<Write, 'claim' | 'item' | 'object' | 'direction'>;

/**
 * Kubernetes lets no size in a StatefulSet's volumeClaimTemplates change. If nothing else keeps `object` from being
 * applied, this grows the claims and replaces the StatefulSet under its running pods. Says whether it did.
 */
export async function resizeVolumes(
  session: Session,
  request: Resize,
  manager: string,
  keptReplicas?: number,
): Promise<boolean> {
  const { claim, item, direction } = request;
  const live = groupKind(item.address) === STATEFUL_SET ? await session.objects.read(item.address) : undefined;
  const changes = live ? sizeChanges(live, request.object) : [];
  if (!live || changes.length === 0) return false;
  const object = normalize(request.object);
  if (!(await isAcceptedButForSizes(session, object, live, manager))) return false;

  const { permit, verdict } = (await judgeAlone(session, claim, item, 'resize')) ?? {};
  if (!permit) {
    throw new Failure(`a new size in volumeClaimTemplates needs it replaced, but ${verdict?.why ?? 'it has gone'}`, {
      remedy: 'Undo the change, and edit the size of its PersistentVolumeClaims instead.',
    });
  }
  const settlesForLess = mayBeUndo(direction) || !!item.wanted.recreate;
  const smaller = changes.find(({ from, to }) => compareSizes(to, from) < 0);
  if (smaller && !settlesForLess) {
    throw new Failure(`its volumes cannot shrink from ${smaller.from} to ${smaller.to}`, {
      remedy: 'Keep the size in volumeClaimTemplates.',
    });
  }
  await growClaims(session, object, settlesForLess);
  await session.ledger.recordReplacement(claim, item, keptReplicas);
  await replaceUnderPods(session, request, permit, manager);
  return true;
}

function isAcceptedButForSizes(
  session: Session,
  object: KubeObject,
  live: KubeObject,
  manager: string,
): Promise<boolean> {
  return session.objects.apply(withSizesOf(object, live), { manager, dryRun: true, detail: 'metadata' }).then(
    () => true,
    (error: unknown) => (isImmutable(error) ? false : Promise.reject(error)),
  );
}

/** Gives a StatefulSet's claims the size of its templates. One that cannot have it is named in the reply, or stops all. */
export async function growClaims(session: Session, set: KubeObject, settlesForLess: boolean): Promise<void> {
  if (groupKind(set) !== STATEFUL_SET || !set.spec) return;
  const claims = await session.objects.list(VOLUME_CLAIM_KIND, { namespace: set.metadata.namespace });
  const growing: KubeObject[] = [];
  const refused: { address: Address; why: string }[] = [];
  for (const claim of claims.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const [address, size, storage] = [addressOf(claim), sizeOf(claim), sizeWantedFor(claim, set)];
    const growth = compareSizes(storage, size);
    if (growth < 0) session.leave(address, `it keeps its size of ${size}, as a volume cannot shrink`);
    if (!(growth > 0)) continue;
    const { name, namespace, uid } = claim.metadata;
    const grown = {
      ...VOLUME_CLAIM_KIND,
      metadata: { name, namespace, uid },
      spec: { resources: { requests: { storage } } },
    };
    const cause = await refusalOf(session, grown);
    if (cause) refused.push({ address, why: `cannot grow from ${size} to ${storage}, as ${cause}` });
    else growing.push(grown);
  }
  if (refused[0] && !settlesForLess) {
    throw new Failure(`${refused.map(({ address }) => displayName(address)).join(', ')} ${refused[0].why}`, {
      remedy: 'Remove that cause, or keep the size in volumeClaimTemplates.',
    });
  }
  for (const { address, why } of refused) session.leave(address, `it ${why}`);
  await session.client.each(growing, async (grown) => {
    await session.objects.apply(grown, { manager: SIZE_MANAGER, detail: 'metadata' }).catch((error: unknown) => {
      throw about(displayName(addressOf(grown)), error);
    });
    session.record('configured', addressOf(grown), `it grows to ${sizeOf(grown)}`);
  });
}

async function refusalOf(session: Session, grown: KubeObject): Promise<string | undefined> {
  try {
    return void (await session.objects.apply(grown, { manager: SIZE_MANAGER, dryRun: true, detail: 'metadata' }));
  } catch (error) {
    if (!hasCode(error, 403, 422)) throw error;
    const { message } = error.status;
    if (/must support resize/.test(message)) return 'its StorageClass does not have allowVolumeExpansion';
    return /for bound claims/.test(message)
      ? 'it is not bound to a volume'
      : `the cluster refuses that (${error.problem})`;
  }
}

/** The successor is a copy of the live object. What others have set, such as replicas, thus restarts or removes no pod. */
async function replaceUnderPods(
  session: Session,
  { claim, item, object }: Resize,
  permit: Permit,
  manager: string,
): Promise<void> {
  const { live } = permit;
  const copy = withSizesOf(normalize(live), object);
  delete copy.metadata.annotations?.[UID_ANNOTATION];
  // A quota counts the old one too.
  await session.objects.validateAsNew(copy, (message) => /exceeded quota/.test(message));
  await deleteObject(session, permit);
  await session.ledger.recordNewObject(claim, item);
  await retry(session.deadline, async () => {
    const old = await session.objects.read(item.address, 'metadata');
    return old && new NotYet(whyStillThere(old));
  });
  const successor = await session.objects.apply(copy, { manager, detail: 'metadata' });
  await session.objects.merge(successor, { metadata: { managedFields: live.metadata.managedFields } });
  await session.ledger.recordNewObject(claim, item, successor.metadata.uid);
}
