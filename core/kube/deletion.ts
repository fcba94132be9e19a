import type { KubeObject } from '../objects/object';

// No request deletes anything without one of these two, so the compiler keeps every deletion behind the gate.

declare const PERMITTED: unique symbol;

/** Leave to delete one object of a user's. Only `engine/write/gate.ts` issues one. */
export interface DeletionPermit {
  readonly [PERMITTED]: true;
  readonly live: KubeObject;
  /** The object is deleted only if nobody has written to it since it was judged. */
  readonly ifUnchanged?: boolean;
  /** What the object owns, such as pods, stays. */
  readonly orphans?: boolean;
}

const RECORD_PREFIXES = ['claim-', 'stack-', 'cfn-kubernetes-replaced-', 'sh.helm.release.v1.'] as const;

/** The name of a Secret that is a record of the provider's or Helm's, and no object of a user's. */
export type RecordName = `${(typeof RECORD_PREFIXES)[number]}${string}`;

export function isRecordName(name: string): name is RecordName {
  return RECORD_PREFIXES.some((prefix) => name.startsWith(prefix));
}
