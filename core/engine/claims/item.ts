import type { Path } from '../../basics/tree';
import type { ImageMirror } from '../../contract/image-mirror';
import type { Mode, WaitCondition } from '../../contract/kubernetes';
import type { Types } from '../../contract/types';
import type { FieldPath } from '../../fields/managed-fields';
import { holdsData } from '../../objects/data';
import { isDisposableKind } from '../../objects/disposable';
import {
  type Address,
  addressOf,
  groupKind,
  identity,
  isBuiltIn,
  namespaceAddress,
  providedBy,
} from '../../objects/identity';
import { hasKeepPolicy } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';

/** One object of a claim, in three records. Only `ledger.ts` changes an item. Other code makes a new one. */
export interface Item {
  readonly address: Address;
  readonly wanted: Wanted;
  readonly ownership: Ownership;
  readonly progress: Progress;
  /** Of a release: its objects. */
  readonly members?: readonly Item[];
}

/** What a resource asks for. */
export interface Wanted {
  readonly entry: string;
  readonly mode: Mode;
  /**
   * Why the claim has an item that is no ordinary part of the template:
   * - `implied`: the namespace of CreateNamespace.
   * - `crd`: from a chart's `crds/`.
   * - `kept`: it has left the template and stays, until the stack has committed if it has `waitsSince`, else for good.
   * - `leaving`: a member that its release no longer renders.
   */
  readonly role?: 'implied' | 'crd' | 'kept' | 'leaving';
  /** When a kept item left the template, where no cleanup would follow. */
  readonly waitsSince?: number;
  /** The kind is not served yet, and so may turn out to be cluster-scoped. */
  readonly scopeUnknown?: boolean;
  /** Of a member, which has no content: its release, and whether it holds data. */
  readonly memberOf?: Address;
  readonly holdsData?: boolean;
  /** The object as the template has it, with its placeholders. */
  readonly content?: KubeObject;
  /** The content came as a mapping, so its numbers and booleans are text. */
  readonly untyped?: boolean;
  /** Of such content: how the template wrote its scalars. */
  readonly types?: Types;
  /** With Reconcile: the NoEcho values in the content, for a scheduled run to hide. */
  readonly noEcho?: readonly string[];
  /** Where text content has the value of a parameter that may be a number or a boolean. */
  readonly parameters?: Path[];
  /** For an object with pods: the resource's ImageMirror. */
  readonly mirror?: ImageMirror;
  /** With RestartOnChange: the resource's ConfigMaps and Secrets that the object's pods read. */
  readonly restartOn?: readonly Address[];
  /** The download that the content came from. */
  readonly source?: string;
  /** For a Namespace or CRD: the name by which other objects need it. */
  readonly provides?: string;
  readonly dependsOn?: readonly string[];
  readonly depth?: number;
  readonly waitFor?: WaitCondition;
  readonly retain?: boolean;
  readonly recreate?: boolean;
  readonly ignore?: readonly string[];
  /** Of a release: the `ignore` of its members of a kind, or of one of them. */
  readonly ignoreInMembers?: readonly {
    readonly kind: string;
    readonly name?: string;
    readonly paths: readonly string[];
  }[];
  /** The object's irreversible fields, such as a volume's size, match the last template that succeeded. */
  readonly unchanged?: boolean;
  readonly terms?: Terms;
}

/** For content that kubectl or Helm has applied before, and may apply again: where its meaning is theirs and not ours. */
export interface Terms {
  /** Text that looks like a placeholder is none. */
  readonly literal?: boolean;
  /** The object keeps kubectl's last-applied annotation, and only the fields that kubectl has applied become ours. */
  readonly lastApplied?: boolean;
  readonly dropsUnknownFields?: boolean;
  /** `Adopt: Own` does not take the object. */
  readonly borrowed?: boolean;
  /** Of a release: the kinds of member that its wait is for. */
  readonly awaits?: readonly string[];
  /** Of a release: the limit on each hook, and on the wait. */
  readonly timeoutSeconds?: number;
}

/** Whose the object is. Empty if it is not the stack's, or not known yet. */
export interface Ownership {
  /** Only `created` objects are ever deleted. Without a `uid` it is an intention, which the object's mark confirms. */
  readonly origin?: 'created' | 'adopted' | 'system';
  readonly uid?: string;
  /** The request that adopted the object with `Adopt: Own`. Once that has committed, the object counts as created. */
  readonly takenBy?: string;
  readonly takenAt?: number;
  /** The object is being deleted, to be created anew. Its successor has its origin, and no fewer than these replicas. */
  readonly replacing?: { readonly replicas?: number };
  /** What an adopted object was, for as long as the adoption may be undone. It is empty until that has been read. */
  readonly original?: Original;
  /** Of a release: the seals of the objects that may be written from Helm's record, by the content that they are of. */
  readonly vouched?: Readonly<Record<string, readonly string[]>>;
  /** Of a release that an update found at a revision for which no claim vouches: its live objects beyond an editor's reach. */
  readonly asFound?: { readonly revision: number; readonly objects: readonly KubeObject[] };
  /** For a patch: the values of the object's owner that it replaced. */
  readonly before?: readonly ReplacedValue[];
}

/** An object as it was before its adoption, or the revision that a release had. */
export interface Original extends Omit<ReplacedValue, 'path'> {
  readonly revision?: number;
}

/** A value of a Secret is kept `aside`, in that Secret's namespace. */
export interface ReplacedValue {
  readonly path: FieldPath;
  readonly value?: unknown;
  readonly aside?: boolean;
  /** A chart had set it, so it is not put back once the chart has no such field. */
  readonly byChart?: boolean;
}

/** How far the claim's request has got, for the invocation that carries it on. */
export interface Progress {
  readonly writtenAt?: number;
  /** The last version seen, from which the outcome of a Job that has gone can be read. */
  readonly resourceVersion?: string;
  /** Nothing more is awaited. Of a member it says that the request left the object alone. */
  readonly ready?: boolean;
  /** A hash of the status that a custom resource had when its spec was written. */
  readonly statusAtWrite?: string;
  /** The object's version before any request since the resource's last success wrote it. Empty if that is not known. */
  readonly versionBefore?: string;
  /** The requests since that success have left the object as it was, whatever others have done to it since. */
  readonly untouched?: boolean;
  /** Of a release, by identity: `versionBefore` of the members that it has left for the cleanup, and so no longer lists. */
  readonly versionsLeft?: Readonly<Record<string, string | undefined>>;
}

export function newItem(address: Address, wanted: Wanted, ownership: Ownership = {}): Item {
  return { address, wanted, ownership, progress: {} };
}

export function memberFor(parent: Item, object: KubeObject, role?: 'crd'): Item {
  const { kind, metadata } = object;
  const rules = parent.wanted.ignoreInMembers?.filter(
    (one) => one.kind === kind && (one.name ?? metadata.name) === metadata.name,
  );
  return newItem(addressOf(object), {
    ignore: rules?.length ? rules.flatMap(({ paths }) => paths) : undefined,
    entry: parent.wanted.entry,
    mode: 'Apply',
    role,
    memberOf: parent.address,
    provides: providedBy(object),
    holdsData: holdsData(object) || undefined,
    retain: hasKeepPolicy(object) || undefined,
  });
}

export function withWanted(item: Item, changes: Partial<Wanted>): Item {
  return { ...item, wanted: { ...item.wanted, ...changes } };
}

/** An undo may recreate what its update could, and leaves alone the fields that either of them ignores. */
export function termsOfUndo(earlier: Wanted, update?: Wanted): Pick<Wanted, 'recreate' | 'ignore' | 'ignoreInMembers'> {
  const both = <T>(one?: readonly T[], other?: readonly T[]): readonly T[] | undefined =>
    one && other ? [...one, ...other] : (one ?? other);
  return {
    recreate: earlier.recreate ?? update?.recreate,
    ignore: both(earlier.ignore, update?.ignore),
    ignoreInMembers: both(earlier.ignoreInMembers, update?.ignoreInMembers),
  };
}

/** The record of an object that has left the template and is retained. */
export function asKept({ address, wanted, ownership: { origin, uid, takenBy, takenAt } }: Item): Item {
  const { entry, provides, memberOf, holdsData } = wanted;
  const kept: Wanted = { entry, provides, memberOf, holdsData, mode: 'Apply', role: 'kept', retain: true };
  return newItem(address, kept, { origin, uid, takenBy, takenAt });
}

/** The record of an object that has left the template, and goes once there is evidence that the stack has committed. */
export function asWaiting(item: Item, now: number): Item {
  return withWanted(asKept(item), { retain: item.wanted.retain, waitsSince: item.wanted.waitsSince ?? now });
}

/** Whether an item's object must outlast an operation that may yet be rolled back, as far as its record shows. */
export function isPrecious(item: Item): boolean {
  return !isDisposableKind(item.address) || !isRemakable(item);
}

/** Whether the item's own content is all that it takes to make its object again, although the kind is not disposable. */
export function isRemakable({ address, wanted, ownership }: Item): boolean {
  const hasData = wanted.holdsData ?? (!!wanted.content && holdsData(wanted.content));
  return isBuiltIn(address.apiVersion) && !hasData && !wanted.provides && !ownership.takenBy;
}

/** The item as merely adopted, since `Adopt: Own` holds only once the operation that took the object has committed. */
export function notOwned(item: Item, isCommitted: (ownership: Ownership) => boolean = () => false): Item {
  return withOwnerships(item, (one) => (isCommitted(one) ? one : { ...one, takenBy: undefined, takenAt: undefined }));
}

/** The item of an adoption that stands, so that the object does not get back what it had. */
export function withoutOriginal(item: Item): Item {
  return withOwnerships(item, (one) => ({ ...one, original: undefined }));
}

function withOwnerships(item: Item, change: (ownership: Ownership) => Ownership): Item {
  const members = item.members?.map((member) => withOwnerships(member, change));
  return { ...item, ownership: change(item.ownership), members };
}

/** Whether the item stands for the whole object, as opposed to patching or reading someone else's. */
export function isWhole({ wanted: { mode } }: Item): boolean {
  return mode === 'Apply' || mode === 'CreateOnly';
}

/** The items, and the members of those that have any. */
export function withMembers(items: readonly Item[]): Item[] {
  return items.flatMap((item) => (item.members ? [item, ...item.members] : item));
}

/** Whether the stack merely found the object in place, and has no say in it. */
export function isFound({ wanted: { role }, ownership }: Item): boolean {
  return (role === 'implied' || role === 'crd') && ownership.origin === 'system';
}

/** Equal when one item can carry on from the other. */
export function itemKey(item: Item): string {
  return `${isWhole(item) ? 'whole' : item.wanted.mode} ${identity(item.address)}`;
}

/** The Namespace and CRD that an object lives in. */
export function needsOf({ address }: Pick<Item, 'address'>): string[] {
  return [
    ...(address.namespace ? [identity(namespaceAddress(address.namespace))] : []),
    ...(isBuiltIn(address.apiVersion) ? [] : [groupKind(address)]),
  ];
}

export function needsOfAll(items: readonly Item[]): string[] {
  const implied = items.filter(({ wanted }) => wanted.role === 'implied').map(({ address }) => identity(address));
  return [...new Set([...withMembers(items).filter(isWhole).flatMap(needsOf), ...implied])];
}

export function isSameParent({ wanted: a }: Item, { wanted: b }: Item): boolean {
  return !!a.memberOf && !!b.memberOf && identity(a.memberOf) === identity(b.memberOf);
}
