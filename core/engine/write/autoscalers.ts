import { ownersOfReplicas } from '../../fields/replicas';
import { PromiseCache } from '../../net/promise-cache';
import { type Address, addressOf, groupKind } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { type Claim, isLive } from '../claims/claim';
import { holdingsIn } from '../claims/holdings';
import { withMembers } from '../claims/item';
import { sameOwner } from '../claims/request';
import { outlastsOwner } from '../rules/cascade';
import { holdingsOfObject } from '../session/lookup';
import type { Session } from '../session/session';

const AUTOSCALER = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
/** The field managers of autoscalers that set the count themselves, such as cluster-proportional-autoscaler. */
const AUTOSCALING_MANAGER = /scaler|keda/i;

// A request lists each namespace's autoscalers once, however many workloads it writes.
const listed = new WeakMap<Claim, PromiseCache<KubeObject[] | undefined>>();

/** Whether an autoscaler governs this object's replicas, and is going to stay. */
export async function isAutoscaled(session: Session, claim: Claim, live: KubeObject): Promise<boolean> {
  if (ownersOfReplicas(live).some(({ manager }) => AUTOSCALING_MANAGER.test(manager))) return true;
  const { name, namespace } = live.metadata;
  if (!namespace) return false;
  const cache = listed.get(claim) ?? new PromiseCache();
  listed.set(claim, cache);
  const all = await cache.obtain(namespace, () =>
    session.unlessDenied((objects) => objects.list(AUTOSCALER, { namespace })),
  );
  // Where autoscalers may not be listed, their controller's last write is the only sign of one.
  if (!all) return ownersOfReplicas(live).some(({ manager }) => manager === 'kube-controller-manager');
  for (const autoscaler of all) {
    const target = field<Address>(autoscaler, 'spec', 'scaleTargetRef');
    if (target?.kind === live.kind && target.name === name && !(await isLeaving(session, claim, autoscaler)))
      return true;
  }
  return false;
}

/** Whether the claim is about to write an autoscaler, which the cluster may not have yet. */
export function bringsAutoscaler({ items }: Claim): boolean {
  return withMembers(items).some(({ address }) => groupKind(address) === groupKind(AUTOSCALER));
}

/** A resource that drops its autoscaler takes the count back, although the autoscaler is there until the cleanup. */
async function isLeaving(session: Session, claim: Claim, autoscaler: KubeObject): Promise<boolean> {
  const address = addressOf(autoscaler);
  const wants = (one: Claim): boolean => holdingsIn([one])({ address }).some(({ item }) => !item.wanted.role);
  if (autoscaler.metadata.deletionTimestamp) return true;
  if (!outlastsOwner(autoscaler) || (isLive(claim) && wants(claim))) return false;
  const holdings = [
    ...holdingsIn([claim])({ address }),
    ...(await holdingsOfObject(session, claim.stackId, autoscaler)),
  ];
  // The resource's other claims are on their way out, unless it is this one that is being dropped.
  const staying = holdings.filter(
    (one) => isLive(one.claim) && !one.item.wanted.role && (!isLive(claim) || !sameOwner(one.claim, claim)),
  );
  return holdings.length > 0 && staying.length === 0 && !holdings.some(({ item }) => item.wanted.retain);
}
