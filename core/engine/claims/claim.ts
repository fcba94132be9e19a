import type { Path } from '../../basics/tree';
import type { ConstructNote, SecretReference } from '../../contract/common';
import type { ImageMirror } from '../../contract/image-mirror';
import type { Mode, WaitCondition } from '../../contract/kubernetes';
import type { FieldPath } from '../../fields/managed-fields';
import { type Address, groupKind, identity, isBuiltIn, namespaceAddress } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { Owner } from './request';

// These types are the stored format. docs/stored-format.md says what a change to them requires.
export const CLAIM_FORMAT = 1;

/** What a resource wants of one object, and what it knows about it. */
export interface Item {
  address: Address;
  /** Set while the kind is not yet served, and so may turn out to be cluster-scoped. */
  scopeUnknown?: boolean;
  entry: string;
  mode: Mode;
  /**
   * `implied` is the namespace of CreateNamespace, and `crd` is from a chart's `crds/`. `kept` has left the template and
   * stays: for good with `retain`, else until the next request. `leaving` is a member that its release has dropped.
   */
  role?: 'implied' | 'crd' | 'kept' | 'leaving';
  /** Of a release: its objects. Absent where an earlier version of the provider wrote the item. */
  members?: Item[];
  /** Of a member: its release, and whether it holds data. */
  memberOf?: Address;
  holdsData?: boolean;
  /** As the template has it, with its placeholders. */
  content?: KubeObject;
  /** The content came as a mapping, so its numbers and booleans are text. */
  untyped?: boolean;
  /** Where text content has the value of a parameter that may be a number or a boolean. */
  parameters?: Path[];
  /** For an object with pods: the resource's ImageMirror. */
  mirror?: ImageMirror;
  /** With RestartOnChange: the resource's ConfigMaps and Secrets that its pods read. */
  restartOn?: Address[];
  /** The download that the content came from. */
  source?: string;
  /** For a Namespace or CRD: the name by which other objects need it. */
  provides?: string;
  dependsOn?: string[];
  depth?: number;
  waitFor?: WaitCondition;
  retain?: boolean;
  recreate?: boolean;
  ignore?: string[];

  /** Only `created` objects are ever deleted. Without a `uid` it is an intention, which the object's mark confirms. */
  origin?: 'created' | 'adopted' | 'system';
  uid?: string;
  /** For a patch: the values that it replaced. Those of a Secret are kept `aside`, in that Secret's namespace. */
  before?: { path: FieldPath; value?: unknown; aside?: boolean }[];
  /** The request that adopted it with `Adopt: Own`. Once that has committed, it is deleted like a created one. */
  takenBy?: string;
  /** It came from a release. It is stored as adopted, as version 0.1.0 sees no heir in a member and would delete it. */
  wasMember?: boolean;
  /** What cannot be taken back is as in the last template that succeeded. */
  unchanged?: boolean;

  /** Progress of the claim's request, for the invocation that carries it on. */
  writtenAt?: number;
  resourceVersion?: string;
  ready?: boolean;
}

export interface Output {
  address: Address;
  jsonPath: string;
  value?: string;
}

/** The part of a claim that a list of all claims returns. */
export interface Head extends Owner {
  key: string;
  physicalId: string;
  type: string;
  /** `lingering` has let go of everything but Namespaces and CRDs that other claims still need. */
  state: 'applying' | 'applied' | 'releasing' | 'lingering';
  requestId: string;
  order: string;
  startedAt: number;
  /** Of the resource's properties. */
  digest: string;
  /** No Update has touched it. */
  fromCreate?: boolean;
  /** The key that the stack held when this request came, if that was another. */
  replaces?: string;
  /** With Reconcile: the ServiceToken of the function whose schedule repairs it. */
  reconcile?: string;
  /** Its fingerprints cover its release's members. */
  listsMembers?: boolean;
}

export interface Body {
  items: Item[];
  /** The Namespaces and CRDs that its objects live in. */
  needs: string[];
  outputs: Record<string, Output>;
  secrets: Record<string, SecretReference>;
  construct?: ConstructNote;
  /** What a rollback needs of the last revision that succeeded under this key. */
  fallback?: {
    digest: string;
    /** Of the revisions before that one. With rollback off, a stack may go back several at once. */
    earlier?: string[];
    sources: Record<string, KubeObject[]>;
    /** The `parameters` of the objects of those sources that have any. */
    parameters?: Record<string, Path[][]>;
    /** What has left under `Prune: Immediate`. An adopted or retained object is still there, to be taken back. */
    pruned?: Item[];
    /** While a release is upgraded in place: the claim that was overwritten, and the key to move to if it is needed. */
    overwritten?: { claim: Claim; nextKey: string };
  };
  /** The request puts back an earlier revision. */
  rollback?: boolean;
  /** The stack's status could not confirm which way the request goes. */
  unsure?: boolean;
}

export type Claim = Head & Body;

/** One object of an entry, with its parameters filled in. */
export type Content = { content: KubeObject } & Pick<Item, 'parameters'>;

/** Downloads that claims already hold, by key. */
export type StoredSources = ReadonlyMap<string, Content[]>;

export function isLive({ state }: Head): boolean {
  return state === 'applying' || state === 'applied';
}

/** Whether the item stands for the whole object, as opposed to patching or reading someone else's. */
export function isWhole({ mode }: Item): boolean {
  return mode === 'Apply' || mode === 'CreateOnly';
}

/** The items, and the members of those that have any. */
export function withMembers(items: readonly Item[]): Item[] {
  return items.flatMap((item) => (item.members ? [item, ...item.members] : item));
}

/** Whether the stack merely found the object in place, and has no say in it. */
export function isFound({ role, origin }: Item): boolean {
  return (role === 'implied' || role === 'crd') && origin === 'system';
}

/** Equal when one item can carry on from the other. */
export function itemKey(item: Item): string {
  return `${isWhole(item) ? 'whole' : item.mode} ${identity(item.address)}`;
}

export function needsOf({ address }: Pick<Item, 'address'>): string[] {
  return [
    ...(address.namespace ? [identity(namespaceAddress(address.namespace))] : []),
    ...(isBuiltIn(address.apiVersion) ? [] : [groupKind(address)]),
  ];
}

export function needsOfAll(items: readonly Item[]): string[] {
  const implied = items.filter(({ role }) => role === 'implied').map(({ address }) => identity(address));
  return [...new Set([...withMembers(items).filter(isWhole).flatMap(needsOf), ...implied])];
}

export function newestFirst(a: Head, b: Head): number {
  return Number(a.order < b.order) - Number(a.order > b.order);
}

export function isSameParent(a: Item, b: Item): boolean {
  return !!a.memberOf && !!b.memberOf && identity(a.memberOf) === identity(b.memberOf);
}
