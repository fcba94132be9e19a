import { digest } from '../../objects/digest';
import { groupBy } from '../../objects/group-by';
import type { KubeObject } from '../../objects/object';
import type { Desired, StoredSources } from '../apply/desired';
import type { Request } from '../request';
import { type Body, type Claim, type Head, isLive, isWhole, type Item, itemKey, needsOfAll } from '../claims/claim';
import { formatPhysicalId, type PhysicalId } from '../claims/physical-id';

// These rules are pure: which claim a request writes, and which claims CloudFormation will never ask us to drop.

/** The key of a claim that this request would start. */
export function keyOf(request: Request): string {
  return digest([request.stackId, request.logicalId, request.id]);
}

/** The key under which a request sets aside the objects that it removes without a new physical id. */
export function prunedKeyOf(request: Request): string {
  return digest([keyOf(request), 'pruned']);
}

/** The resource's live claims that bear on a request. */
export interface Lineage {
  /** The one that the stack holds. */
  readonly current?: Claim;
  /** The one that `current` replaced, if the request has exactly its properties: a rollback. */
  readonly reverted?: Claim;
}

export interface Succession {
  readonly claim: Claim;
  readonly pruned?: Claim;
}

type Wanted = Pick<Body, 'items' | 'outputs' | 'secrets'>;

/**
 * A changed set of objects gets a new physical id. CloudFormation then sends Delete for the old one only once the
 * whole stack has succeeded, and for the new one if it has not.
 */
export function succeed(
  request: Request,
  held: PhysicalId | undefined,
  lineage: Lineage,
  desired: Desired,
  wanted: Wanted,
): Succession {
  const { current, reverted } = lineage;
  const keys = new Set(wanted.items.map(itemKey));
  const listed = current?.items.filter(({ role }) => role !== 'kept').map(itemKey) ?? [];
  const sameSet = listed.length === keys.size && listed.every((key) => keys.has(key));
  const overwritten = reverted ?? (sameSet || desired.prune === 'Immediate' ? current : undefined);

  const removed = (overwritten ?? current)?.items.filter((item) => !keys.has(itemKey(item))) ?? [];
  const isKept = (item: Item): boolean => desired.prune === 'Never' && isWhole(item);
  const items = [...wanted.items, ...removed.filter(isKept).map(asKept)];
  const rollback =
    overwritten !== undefined && [overwritten.digest, overwritten.fallback?.digest].includes(desired.digest);
  if (rollback) allowRecreationBack(items, current?.items ?? []);

  const leaving = removed.filter((item) => !isKept(item));
  const key = overwritten?.key ?? keyOf(request);
  const claim: Claim = {
    ...wanted,
    key,
    physicalId: overwritten?.physicalId ?? formatPhysicalId({ key, replaced: held?.key }),
    stackId: request.stackId,
    logicalId: request.logicalId,
    type: desired.type,
    state: 'applying',
    requestId: request.id,
    order: request.order,
    startedAt: request.startedAt,
    digest: desired.digest,
    fromCreate: held === undefined || undefined,
    replaces: overwritten ? undefined : held?.key,
    reconcile: desired.properties.Reconcile ? String(desired.properties.ServiceToken) : undefined,
    items,
    needs: needsOfAll(items),
    fallback: overwritten && fallbackOf(overwritten, items, leaving),
    rollback: rollback || undefined,
  };
  if (!overwritten || leaving.length === 0) return { claim };
  const aside = { key: prunedKeyOf(request), state: 'releasing', items: leaving, needs: needsOfAll(leaving) } as const;
  return { claim, pruned: { ...overwritten, ...aside, fallback: undefined } };
}

function asKept({ address, entry, provides, origin, uid }: Item): Item {
  return { address, entry, provides, origin, uid, mode: 'Apply', role: 'kept', retain: true };
}

/** What an update recreated, its rollback must be able to recreate too. */
function allowRecreationBack(items: readonly Item[], failed: readonly Item[]): void {
  const recreatable = new Set(failed.filter(({ recreate }) => recreate).map(itemKey));
  for (const item of items) if (recreatable.has(itemKey(item))) item.recreate = true;
}

function downloadsIn(items: readonly Item[]): [string, KubeObject[]][] {
  const downloaded = groupBy(
    items.filter(({ source }) => source),
    ({ source }) => source as string,
  );
  return [...downloaded].map(([source, group]) => [source, group.map(({ content }) => content as KubeObject)]);
}

export function storedSources(claims: readonly Claim[]): StoredSources {
  return new Map(
    claims.flatMap(({ items, fallback }) => [...Object.entries(fallback?.sources ?? {}), ...downloadsIn(items)]),
  );
}

/** For a rollback: the record of the objects that the update pruned, as claims that hold nothing. */
export function prunedBefore(earlier: readonly Claim[]): Claim[] {
  return earlier.map((claim) => ({ ...claim, state: 'releasing', items: claim.fallback?.pruned ?? [] }));
}

function fallbackOf(overwritten: Claim, items: readonly Item[], leaving: readonly Item[]): Body['fallback'] {
  const lastGood = overwritten.state === 'applied' || !overwritten.fallback ? overwritten : overwritten.fallback;
  const stillHeld = new Set(items.map(({ source }) => source));
  const sources = 'items' in lastGood ? downloadsIn(lastGood.items) : [...storedSources([overwritten])];
  const pruned = [...('items' in lastGood ? [] : (lastGood.pruned ?? [])), ...leaving.filter(isWhole).map(asKept)];
  return {
    digest: lastGood.digest,
    sources: Object.fromEntries(sources.filter(([key]) => !stillHeld.has(key))),
    pruned: pruned.length > 0 ? pruned : undefined,
  };
}

/**
 * The resource's claims that the stack does not know of, once it has shown which one it holds: those of a request
 * that never answered. A claim that the stack retained is older than the held one, and so is not among them.
 */
export function unanswered(own: readonly Head[], held: PhysicalId | undefined): Head[] {
  if (!held) return own.filter(({ fromCreate, state }) => fromCreate && state === 'applying');
  const heldOrder = own.find(({ key }) => key === held.key)?.order ?? '';
  return own.filter((head) => isLive(head) && head.replaces === held.key && head.order > heldOrder);
}
