import type { Item } from '../claims/claim';

export interface DeletionFacts {
  /** Absent if the live object is not the one that the claim recorded. */
  readonly origin?: Item['origin'];
  /** The resource that still wants it. */
  readonly heir?: string;
  readonly retained: boolean;
  /** The template went from owning it to patching or reading it. */
  readonly stillUsed: boolean;
  readonly holdsClaims: boolean;
}

export interface Verdict {
  readonly action: 'delete' | 'hand over' | 'keep';
  readonly why: string;
}

/** What becomes of an object that a claim no longer wants. */
export function decideDeletion({ origin, heir, retained, stillUsed, holdsClaims }: DeletionFacts): Verdict {
  if (!origin) return { action: 'keep', why: 'it is not the object that the stack had' };
  if (heir) return { action: 'hand over', why: `${heir} wants it` };
  if (retained) return { action: 'keep', why: 'it is retained' };
  if (stillUsed) return { action: 'keep', why: 'the stack still uses it' };
  if (origin !== 'created') return { action: 'keep', why: 'the stack did not create it' };
  if (holdsClaims) return { action: 'keep', why: "it holds the provider's claims" };
  return { action: 'delete', why: 'the stack created it, and nothing wants it' };
}
