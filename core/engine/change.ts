import type { Address } from '../objects/identity';

export type Action = 'created' | 'configured' | 'unchanged' | 'recreated' | 'patched' | 'restored' | 'kept' | 'deleted';

/** What an operation did with one object. */
export interface Change {
  readonly action: Action;
  readonly address: Address;
  readonly why?: string;
}
