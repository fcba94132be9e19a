import type { ResourceState } from '../../core/cloudformation/stack/state';
import type { Claim } from '../../core/engine/claims/claim';
import type { Item } from '../../core/engine/claims/item';
import { findDrift } from '../../core/engine/drift/drift';
import { configurationIn } from '../../core/engine/rules/restarts';
import type { Drift } from '../../core/engine/session/driver';
import type { Session } from '../../core/engine/session/session';
import { readValues } from '../../core/engine/write/render';
import { storedIn } from '../../core/helm/record/release';
import { isOurs } from '../../core/helm/record/storage';
import { isHelmRelease } from '../../core/objects/helm-release';
import { field, type KubeObject } from '../../core/objects/object';
import { findPlaceholders } from '../../core/secrets/placeholders';
import type { Secrets } from '../secrets';
import { type Deployed, heldBy } from './find';

export interface ResourceDrift {
  readonly claim: Claim;
  readonly drifts: readonly Drift[];
  /** The items that cannot be compared, with the secrets that they lack. */
  readonly unchecked: ReadonlyMap<Item, string[]>;
}

/** Undefined if the resource's last operation did not succeed, which leaves nothing to compare with. */
export async function driftOf(
  session: Session,
  deployed: Deployed,
  resource: ResourceState,
  secrets: Secrets,
): Promise<ResourceDrift | undefined> {
  const head = heldBy(deployed, resource);
  const claim = head?.state === 'applied' ? await session.claims.load(head.key) : undefined;
  if (!claim) return undefined;
  const available = Object.entries(claim.secrets).filter(([name]) => secrets.has(name));
  const configurationOf = configurationIn(claim.items);
  const unchecked = new Map<Item, string[]>();
  for (const item of claim.items.filter(({ wanted }) => wanted.mode === 'Apply' || wanted.mode === 'Patch')) {
    const lacking = [...findPlaceholders([item, ...configurationOf(item)]).secrets].filter(
      (name) => !secrets.has(name),
    );
    if (lacking.length > 0)
      unchecked.set(
        item,
        lacking.map((name) => `secret:${name}`),
      );
  }
  const values = await readValues(session, { ...claim, secrets: Object.fromEntries(available) });
  const items = claim.items.filter((item) => !unchecked.has(item));
  const drifts = await findDrift(session, { ...claim, items }, values, deployed.listing);
  // Even without an item's secrets, two drifts show: a missing object, and a release that someone changed by hand.
  for (const item of unchecked.keys()) {
    const [live, object] = [await session.read(item.address, 'metadata'), item.wanted.content as KubeObject];
    if (live ? !wasChangedByHand(live) : field(object, 'spec', 'ttlSecondsAfterFinished') !== undefined) continue;
    drifts.push({ item, state: live ? 'differs' : 'missing', live, object });
    unchecked.delete(item);
  }
  return { claim, drifts, unchecked };
}

/** Whether `apply` can leave a resource alone if its properties are the same. */
export async function isIntact(...call: Parameters<typeof driftOf>): Promise<boolean> {
  // An error counts as drift. Applying the resource then meets the same error, and reports it with its remedy.
  const found = await driftOf(...call).catch(() => undefined);
  return found !== undefined && found.drifts.length === 0 && found.unchecked.size === 0;
}

/** Whether `live` is a Helm release whose latest revision someone else made. */
export function wasChangedByHand(live: KubeObject): boolean {
  return isHelmRelease(live) && !isOurs(storedIn(live).latest);
}
