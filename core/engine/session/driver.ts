import type { Adoption, CommonProperties } from '../../contract/common';
import type { Detail, LiveObjects } from '../../kube/objects';
import type { Address, Kind } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { readiness } from '../../readiness';
import type { Claim, Item } from '../claims/claim';
import type { Verdict } from '../rules/deletion';
import type { Direction } from '../rules/direction';
import type { Action } from './change';
import type { Unfinished } from './report';

/** All that differs between kinds of item. The engine knows a plain object and a Helm release only through this. */
export interface Driver {
  /** Undefined if the cluster lacks the kind and `mayBeMissing` allows that. */
  isNamespaced(kind: Kind, mayBeMissing: boolean): Promise<boolean | undefined>;
  /** The form in which it is written and compared. */
  normalize(object: KubeObject): Promise<KubeObject>;
  read(addresses: readonly Address[], detail?: Detail, listFrom?: number): Promise<LiveObjects>;
  write(request: Write): Promise<Written>;
  /** Whether it is ready. The operators that it may need have been running since `operatorsAt`. */
  observe(item: Item, live: KubeObject | undefined, operatorsAt?: number): Promise<Observation>;
  /** How it differs from the wanted object. */
  compare(claim: Claim, item: Item, live: KubeObject, wanted: KubeObject): Promise<Drift[]>;
  /** Sets labels and annotations, and removes those that are null. */
  mark(live: KubeObject, marks: Marks): Promise<void>;
  /** Says whether it is gone already. */
  delete(doomed: Doomed): Promise<boolean>;
  /** For a kind of item that keeps what it was given: the contents that its tool may still quote, with secrets in. */
  readonly earlierContents?: (address: Address) => Promise<object[]>;
  /** For a kind of item that has objects of its own. */
  readonly members?: {
    /** The objects as the item renders them now. */
    rendered(live: KubeObject): Promise<KubeObject[]>;
    /** The records that a claim of an earlier version lacks. */
    inferred(claim: Claim, item: Item): Promise<Item[]>;
  };
}

/** An object that the gate has agreed to delete. */
export interface Doomed {
  readonly item: Item;
  readonly live: KubeObject;
  readonly verdict: Verdict;
  /** Those of its members that go with it. */
  readonly members?: readonly Doomed[];
  /** It is deleted only if nobody has written to it since it was judged. */
  readonly ifUnchanged?: boolean;
  /** What it owns, such as pods, stays. */
  readonly orphans?: boolean;
}

export type Marks = Partial<Record<'labels' | 'annotations', Readonly<Record<string, string | null>>>>;

export interface Write {
  /** The claim and item that record whose the object is. They are saved whenever that changes. */
  readonly claim: Claim;
  readonly item: Item;
  readonly object: KubeObject;
  /** As last read; its metadata is enough. */
  readonly live: KubeObject | undefined;
  readonly adopt: Adoption;
  readonly direction: Direction;
  /** Given by a Create or Update, whose claim may yet change with what a release turns out to render. */
  readonly application?: ApplicationTerms;
  /** The stack to name in the mark, if not the claim's. */
  readonly markFor?: string;
  /** Its CRD has just been written, and the server may still check it against the earlier schema. */
  readonly schemaIsFresh?: boolean;
}

export interface ApplicationTerms {
  readonly prune: CommonProperties['Prune'];
  readonly onClaim?: (physicalId: string) => void;
}

export interface Written {
  readonly object: KubeObject;
  readonly action: Action;
}

/** The verdict, and the state of the object that it rests on. */
export type Observation = ReturnType<typeof readiness> & Omit<Unfinished, 'address'>;

/** How one object differs from what a claim last applied. */
export interface Drift {
  readonly item: Item;
  /** `replaced` is another object under the same name. */
  readonly state: 'missing' | 'replaced' | 'differs';
  readonly live?: KubeObject;
  /** What to send to repair it. */
  readonly object: KubeObject;
  /** What the object would be after that. Absent where the server refuses a plain apply. */
  readonly result?: KubeObject;
  /** Set for an object of a Helm release, which is repaired under this field manager and is in no claim. */
  readonly manager?: string;
}
