import { withInjectedValues } from '../../fields/injected';
import { PATCH_MANAGER_PREFIX, withFieldsOf } from '../../fields/managed-fields';
import { replicasOf } from '../../fields/replicas';
import { hasCode, hasStaleManagers, isOvertaken } from '../../kube/errors';
import { field, type KubeObject } from '../../objects/object';
import type { Claim } from '../claims/claim';
import type { Item } from '../claims/item';
import { whyNotCreatedAgain } from '../rules/one-way';
import type { Drift } from '../session/driver';
import type { Session } from '../session/session';
import { isAutoscaled } from '../write/autoscalers';
import { replicasAtRisk, withReplicasKept } from '../write/replicas';
import { preview } from './preview';

export function missing(item: Item): Drift[] {
  // A Job with a TTL is meant to go, and must not run again.
  if (field(item.wanted.content, 'spec', 'ttlSecondsAfterFinished') !== undefined) return [];
  // A rollback has left the Job out, as it had run.
  if (item.ownership.origin && !item.ownership.uid && whyNotCreatedAgain(item.wanted.content as KubeObject)) return [];
  return [{ item, state: 'missing', object: item.wanted.content as KubeObject }];
}

/**
 * The one rule for drift: a field that we set has another value, whoever wrote it. Excused are what autoscalers and
 * injectors set, what a stack's patch sets, and the fields of the manager `givesWayTo`.
 */
export async function difference(
  session: Session,
  claim: Claim,
  { item, object: listed, live, manager }: Required<Pick<Drift, 'item' | 'object' | 'live'>> & { manager: string },
  givesWayTo?: string,
): Promise<Drift[]> {
  const object = item.wanted.mode === 'Patch' ? listed : await withGovernedReplicas(session, claim, listed, live);
  const isExcused = (other: string): boolean =>
    other !== manager && (other === givesWayTo || other.startsWith(PATCH_MANAGER_PREFIX));
  const wanted = (now: KubeObject): KubeObject => withInjectedValues(withFieldsOf(object, now, isExcused), now);
  try {
    const { changed, ...states } = await preview(session, item, wanted, live, manager);
    return changed ? [{ item, state: 'differs', object: wanted(states.live), ...states }] : [];
  } catch (error) {
    if (isOvertaken(error)) return missing(item);
    if (!hasCode(error, 422) && !hasStaleManagers(error)) throw error;
    return [{ item, state: 'differs', live, object: wanted(live) }];
  }
}

/** A repair takes no replicas away that an update would leave, and adds none that an autoscaler has taken. */
async function withGovernedReplicas(
  session: Session,
  claim: Claim,
  object: KubeObject,
  live: KubeObject,
): Promise<KubeObject> {
  const isFewer = (replicasOf(live) ?? Infinity) < (replicasOf(object) ?? 0);
  const isKept = isFewer
    ? await isAutoscaled(session, claim, live)
    : await replicasAtRisk(session, claim, object, live);
  return isKept ? withReplicasKept(object, live) : object;
}
