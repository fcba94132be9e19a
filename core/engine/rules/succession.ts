import { digest } from '../../basics/digest';
import { groupBy } from '../../basics/group-by';
import { holdsData } from '../../objects/data';
import type { KubeObject } from '../../objects/object';
import type { Desired } from '../apply/desired';
import {
  type Body,
  type Claim,
  type Content,
  type Head,
  isLive,
  isWhole,
  type Item,
  itemKey,
  needsOfAll,
  type StoredSources,
} from '../claims/claim';
import { formatPhysicalId, keyOf, type PhysicalId } from '../claims/physical-id';
import type { Owner, Request } from '../claims/request';
import { type Direction, directionOf, mayBeUndo } from './direction';
import { hasOneWayChanges, isSameOneWay } from './one-way';

// These rules are pure: which claim a request writes, and which claims CloudFormation will never ask us to drop.

const REVISIONS_REMEMBERED = 16;

/** The key under which a request sets aside the objects that it removes without a new physical id. */
export function prunedKeyOf({ stackId, logicalId }: Owner, requestId: string): string {
  return digest([keyOf({ stackId, logicalId, id: requestId }), 'pruned']);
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

export interface Course {
  readonly direction: Direction;
  readonly rollbackOff?: boolean;
}

export function isSameSet(current: Claim, items: readonly Item[]): boolean {
  const keys = new Set(items.map(itemKey));
  const listed = current.items.filter(({ role }) => role !== 'kept').map(itemKey);
  return listed.length === keys.size && listed.every((key) => keys.has(key));
}

/**
 * A changed set of objects gets a new physical id. CloudFormation then sends Delete for the old one only once the
 * whole stack has succeeded, and for the new one if it has not.
 */
export function succeed(
  request: Request,
  held: PhysicalId | undefined,
  { current, reverted }: Lineage,
  desired: Pick<Desired, 'type' | 'digest' | 'properties'>,
  wanted: Wanted,
  { direction, rollbackOff }: Course,
): Succession {
  const { Prune } = desired.properties;
  const staysInPlace = current && (isSameSet(current, wanted.items) || Prune === 'Immediate' || rollbackOff);
  const overwritten = reverted ?? (staysInPlace ? current : undefined);

  const keys = new Set(wanted.items.map(itemKey));
  const removed = (overwritten ?? current)?.items.filter((item) => !keys.has(itemKey(item))) ?? [];
  const waits = (item: Item): boolean => !!rollbackOff && Prune === 'OnCommit' && item.role !== 'kept' && isData(item);
  const kept = removed.filter(isWhole).flatMap((item) => {
    // Of a release only the data stays.
    const parts = item.members?.filter(isData) ?? [item];
    return Prune === 'Never'
      ? parts.map(asKept)
      : parts.filter(waits).map((one) => ({ ...asKept(one), retain: one.retain }));
  });
  const items = [...wanted.items, ...kept];
  if (direction.way === 'undo') allowRecreationBack(items, current?.items ?? []);
  noteUnchanged(wanted.items, current);

  const keptKeys = new Set(kept.map(itemKey));
  const leaving = removed.filter((item) => !keptKeys.has(itemKey(item)));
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
    construct: desired.properties.Construct,
    items,
    needs: needsOfAll(items),
    fallback: overwritten && fallbackOf(overwritten, items, leaving, keyOf(request)),
    rollback: direction.way === 'undo' || undefined,
    unsure: !direction.sure || undefined,
  };
  return { claim, pruned: overwritten && leaving.length > 0 ? setAside(overwritten, claim, leaving) : undefined };
}

/** A claim that holds nothing, for what leaves `claim` without a Delete. It dates from `base`. */
export function setAside(base: Claim, claim: Claim, leaving: readonly Item[]): Claim {
  const items = mayBeUndo(directionOf(claim)) ? leaving.map(notOwned) : [...leaving];
  const key = prunedKeyOf(claim, claim.requestId);
  return { ...base, key, state: 'releasing', items, needs: needsOfAll(items), fallback: undefined };
}

/** What `Adopt: Own` took is never deleted by a rollback. */
export function notOwned(item: Item): Item {
  return { ...item, takenBy: undefined, members: item.members?.map(notOwned) };
}

function isData({ role, content, holdsData: recorded }: Item): boolean {
  return role !== 'crd' && (recorded ?? (!!content && holdsData(content)));
}

export function asKept({ address, entry, provides, origin, uid, takenBy, memberOf, holdsData }: Item): Item {
  return {
    address,
    entry,
    provides,
    origin,
    uid,
    takenBy,
    memberOf,
    holdsData,
    mode: 'Apply',
    role: 'kept',
    retain: true,
  };
}

/** What an earlier rollback could not take back must not fail the updates that leave it alone. */
function noteUnchanged(items: readonly Item[], current: Claim | undefined): void {
  const good = current?.items.filter(({ unchanged }) => unchanged || current.state === 'applied') ?? [];
  const before = new Map(good.map((item) => [itemKey(item), item.content]));
  for (const item of items.filter(({ address }) => hasOneWayChanges(address))) {
    item.unchanged = isSameOneWay(item.content as KubeObject, before.get(itemKey(item))) || undefined;
  }
}

/** What an update recreated, its rollback must be able to recreate too. */
function allowRecreationBack(items: readonly Item[], failed: readonly Item[]): void {
  const recreatable = new Set(failed.filter(({ recreate }) => recreate).map(itemKey));
  for (const item of items) if (recreatable.has(itemKey(item))) item.recreate = true;
}

function downloadsIn(items: readonly Item[]): [string, Content[]][] {
  const downloaded = groupBy(
    items.filter(({ source }) => source),
    ({ source }) => source as string,
  );
  return [...downloaded].map(([source, group]) => [
    source,
    group.map(({ content, parameters }) => ({ content: content as KubeObject, parameters })),
  ]);
}

function downloadsInFallback({ fallback }: Claim): [string, Content[]][] {
  return Object.entries(fallback?.sources ?? {}).map(([source, objects]) => [
    source,
    objects.map((content, at) => ({ content, parameters: fallback?.parameters?.[source]?.[at] })),
  ]);
}

export function storedSources(claims: readonly Claim[]): StoredSources {
  return new Map(claims.flatMap((claim) => [...downloadsInFallback(claim), ...downloadsIn(claim.items)]));
}

/** For a rollback: the record of the objects that the update pruned, as claims that hold nothing. */
export function prunedBefore(earlier: readonly Claim[]): Claim[] {
  return earlier.map((claim) => ({ ...claim, state: 'releasing', items: claim.fallback?.pruned ?? [] }));
}

function fallbackOf(
  overwritten: Claim,
  items: readonly Item[],
  leaving: readonly Item[],
  nextKey: string,
): Body['fallback'] {
  const lastGood = overwritten.state === 'applied' || !overwritten.fallback ? overwritten : overwritten.fallback;
  const { fallback } = overwritten;
  const earlier = [...new Set(fallback ? [fallback.digest, ...(fallback.earlier ?? [])] : [])]
    .filter((one) => one !== lastGood.digest)
    .slice(0, REVISIONS_REMEMBERED);
  const stillHeld = new Set(items.map(({ source }) => source));
  const downloads = 'items' in lastGood ? downloadsIn(lastGood.items) : [...storedSources([overwritten])];
  const sources = downloads.filter(([key]) => !stillHeld.has(key));
  const typed = sources.filter(([, objects]) => objects.some(({ parameters }) => parameters));
  const pruned = [...('items' in lastGood ? [] : (lastGood.pruned ?? [])), ...leaving.filter(isWhole).map(asKept)];
  return {
    digest: lastGood.digest,
    earlier: earlier.length > 0 ? earlier : undefined,
    sources: Object.fromEntries(sources.map(([key, objects]) => [key, objects.map(({ content }) => content)])),
    parameters:
      typed.length > 0
        ? Object.fromEntries(typed.map(([key, objects]) => [key, objects.map(({ parameters = [] }) => parameters)]))
        : undefined,
    pruned: pruned.length > 0 ? pruned : undefined,
    overwritten: items.some(({ members }) => members) ? { claim: settled(overwritten), nextKey } : undefined,
  };
}

/** The claim without what only its own request needed. */
export function settled(claim: Claim): Claim {
  return { ...claim, fallback: claim.fallback && { ...claim.fallback, overwritten: undefined } };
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
