import { withFieldsOf } from '../../fields/managed-fields';
import { hasCode, hasStaleManagers } from '../../kube/errors';
import { field, type KubeObject } from '../../objects/object';
import type { Claim } from '../claims/claim';
import type { Item } from '../claims/item';
import { whyNotCreatedAgain } from '../rules/one-way';
import type { Drift } from '../session/driver';
import type { Session } from '../session/session';
import { replicasAtRisk, withReplicasKept } from '../write/replicas';
import { preview } from './preview';

export function missing(item: Item): Drift[] {
  // Such a Job is meant to go, and must not run again.
  if (field(item.wanted.content, 'spec', 'ttlSecondsAfterFinished') !== undefined) return [];
  // A rollback has left the Job out, as it had run.
  if (item.ownership.origin && !item.ownership.uid && whyNotCreatedAgain(item.wanted.content as KubeObject)) return [];
  return [{ item, state: 'missing', object: item.wanted.content as KubeObject }];
}

/** How the live object differs from the wanted one, but for the fields of the managers that it gives way to. */
export async function difference(
  session: Session,
  claim: Claim,
  { item, object: listed, live, manager }: Required<Pick<Drift, 'item' | 'object' | 'live'>> & { manager: string },
  givesWayTo: (manager: string) => boolean,
): Promise<Drift[]> {
  // A repair takes no replicas away that an update would leave.
  const risk = item.wanted.mode === 'Patch' ? undefined : await replicasAtRisk(session, claim, listed, live);
  const object = risk ? withReplicasKept(listed, risk) : listed;
  const wanted = (now: KubeObject): KubeObject =>
    withFieldsOf(object, now, (other) => other !== manager && givesWayTo(other));
  try {
    const { changed, ...states } = await preview(session, item, wanted, live, manager);
    return changed ? [{ item, state: 'differs', object: wanted(states.live), ...states }] : [];
  } catch (error) {
    if (!hasCode(error, 422) && !hasStaleManagers(error)) throw error;
    return [{ item, state: 'differs', live, object: wanted(live) }];
  }
}
