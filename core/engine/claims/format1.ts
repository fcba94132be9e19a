import type { Path } from '../../basics/tree';
import { KUBERNETES_RESOURCE_TYPE } from '../../contract/kubernetes';
import type { Mapping } from '../../contract/schema';
import type { Address } from '../../objects/identity';
import { KEEP_POLICY, MOVING_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { type Claim, type Content, type Fallback, type Head, isUndo } from './claim';
import type { Item, Ownership, Progress, Wanted } from './item';
import type { Listed } from './listing';

// The stored form of a claim, and all that the engine knows of how earlier releases wrote it. docs/stored-format.md
// says what a change requires.

export const CLAIM_FORMAT = 1;

/** An item's three records are stored as one. */
export interface StoredItem extends Wanted, Ownership, Progress {
  readonly address: Address;
  readonly members?: readonly StoredItem[];
  /** Version 0.2.0 stored an object that came from a release as adopted, although the stack created it. */
  readonly wasMember?: boolean;
}

export interface StoredBody extends Pick<Claim, 'needs' | 'outputs' | 'secrets' | 'construct'> {
  readonly items: readonly StoredItem[];
  readonly fallback?: Pick<Fallback, 'digest' | 'earlier' | 'outputs'> & {
    readonly sources: Readonly<Record<string, KubeObject[]>>;
    /** The `parameters` of the objects of those sources that have any. */
    readonly parameters?: Readonly<Record<string, Path[][]>>;
    readonly pruned?: readonly StoredItem[];
    readonly overwritten?: { readonly claim: Head & StoredBody; readonly nextKey: string };
  };
  readonly rollback?: boolean;
  readonly unsure?: boolean;
  readonly asksNothingNew?: boolean;
}

export function toStored(claim: Claim): { head: Head; body: StoredBody } {
  const { items, needs, outputs, secrets, construct, fallback, direction, ...head } = claim;
  const body: StoredBody = {
    items: items.map(toStoredItem),
    needs,
    outputs,
    secrets,
    construct,
    fallback: fallback && toStoredFallback(fallback),
    rollback: isUndo(direction) || undefined,
    unsure: !direction.sure || undefined,
    asksNothingNew: direction.asksNothingNew,
  };
  return { head, body };
}

export function fromStored({ items, fallback, rollback, unsure, asksNothingNew, ...rest }: Head & StoredBody): Claim {
  return {
    ...rest,
    items: items.map((item) => fromStoredItem(withTimes(item, rest))),
    fallback: fallback && fromStoredFallback(fallback),
    direction: { way: rollback ? 'undo' : 'forward', sure: !unsure, asksNothingNew },
  };
}

/** Version 0.1.0 stored a release without its members, so the claim's fingerprints do not cover them. */
export function hasUnlistedMembers({ listsMembers, type }: Pick<Listed, 'listsMembers' | 'type'>): boolean {
  return !listsMembers && type !== KUBERNETES_RESOURCE_TYPE;
}

/** The claim with the members that version 0.1.0 did not store. `infer` gives none for an item that is no release. */
export async function withInferredMembers(
  claim: Claim,
  infer: (item: Item) => Promise<Item[] | undefined>,
): Promise<Claim> {
  const items: Item[] = [];
  for (const item of claim.items) items.push({ ...item, members: item.members ?? (await infer(item)) });
  return { ...claim, items };
}

/** Version 0.2.0 gave an object a keep policy of its own while it moved into a chart. These marks remove it. */
export function marksEndingMove(live: KubeObject): Record<string, null> | undefined {
  return live.metadata.annotations?.[MOVING_ANNOTATION]
    ? { [KEEP_POLICY]: null, [MOVING_ANNOTATION]: null }
    : undefined;
}

function toStoredItem({ address, wanted, ownership, progress, members }: Item): StoredItem {
  return { address, ...wanted, ...ownership, ...progress, members: members?.map(toStoredItem) };
}

/** Which of the three records a stored field is part of. All others are wanted. The type demands that none is forgotten. */
const RECORD_OF: Readonly<Record<keyof Ownership, 'ownership'> & Record<keyof Progress, 'progress'>> = {
  origin: 'ownership',
  uid: 'ownership',
  takenBy: 'ownership',
  takenAt: 'ownership',
  replacing: 'ownership',
  original: 'ownership',
  vouched: 'ownership',
  asFound: 'ownership',
  before: 'ownership',
  writtenAt: 'progress',
  resourceVersion: 'progress',
  ready: 'progress',
  statusAtWrite: 'progress',
  versionBefore: 'progress',
  untouched: 'progress',
  versionsLeft: 'progress',
};

export function fromStoredItem({ address, members, wasMember, ...fields }: StoredItem): Item {
  const records: Record<'wanted' | 'ownership' | 'progress', Mapping> = { wanted: {}, ownership: {}, progress: {} };
  for (const [name, value] of Object.entries(fields))
    records[RECORD_OF[name as keyof typeof RECORD_OF] ?? 'wanted'][name] = value;
  if (wasMember && fields.origin) records.ownership.origin = 'created';
  return { address, ...records, members: members?.map(fromStoredItem) } as unknown as Item;
}

/**
 * Version 0.2.0 stored no times. What waits was kept by the claim's last request, and for what an earlier request took,
 * any commit of the stack is evidence enough.
 */
function withTimes(item: StoredItem, head: Head): StoredItem {
  const { role, retain, takenBy } = item;
  const takenAt = takenBy === head.requestId ? head.startedAt : 0;
  return {
    ...(role === 'kept' && !retain && { waitsSince: head.startedAt }),
    ...(takenBy && { takenAt }),
    ...item,
    members: item.members?.map((member) => withTimes(member, head)),
  };
}

function toStoredFallback({ sources, pruned, overwritten, ...digests }: Fallback): StoredBody['fallback'] {
  const byKey = <T>(downloads: [string, readonly Content[]][], part: (one: Content) => T): Record<string, T[]> =>
    Object.fromEntries(downloads.map(([key, objects]) => [key, objects.map(part)]));
  const typed = [...sources].filter(([, objects]) => objects.some(({ parameters }) => parameters));
  const whole = ({ head, body }: ReturnType<typeof toStored>): Head & StoredBody => ({ ...head, ...body });
  return {
    ...digests,
    sources: byKey([...sources], ({ content }) => content),
    parameters: typed.length > 0 ? byKey(typed, ({ parameters = [] }) => parameters) : undefined,
    pruned: pruned?.map(toStoredItem),
    overwritten: overwritten && { ...overwritten, claim: whole(toStored(overwritten.claim)) },
  };
}

function fromStoredFallback(stored: NonNullable<StoredBody['fallback']>): Fallback {
  const { sources, parameters, pruned, overwritten, ...digests } = stored;
  const downloads = Object.entries(sources).map(([key, objects]): [string, Content[]] => [
    key,
    objects.map((content, at) => ({ content, parameters: parameters?.[key]?.[at] })),
  ]);
  return {
    ...digests,
    sources: new Map(downloads),
    pruned: pruned?.map(fromStoredItem),
    overwritten: overwritten && { ...overwritten, claim: fromStored(overwritten.claim) },
  };
}
