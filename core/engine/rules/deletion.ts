import type { Ownership } from '../claims/item';

/**
 * Who wants the object gone. `drop` is a Delete or a prune, `upgrade` is a release that no longer renders it, and
 * `replace` makes way for another of its name: `recreate`, a hook, or a StatefulSet's pod.
 */
export type Cause = 'drop' | 'upgrade' | 'replace';

export interface DeletionFacts {
  readonly cause: Cause;
  /** Absent if the live object is not the one that was recorded. */
  readonly origin?: Ownership['origin'];
  /** The resource that still wants it. */
  readonly heir?: string;
  readonly retained?: boolean;
  /** The stack still patches or reads it, or its release stays and renders it. */
  readonly stillUsed?: boolean;
  /** The object is from a chart's `crds/`. */
  readonly isChartCrd?: boolean;
  readonly holdsClaims?: boolean;
  /** The object is, or owns, a volume or the like. */
  readonly holdsData: boolean;
  /** The object is not disposable, or the stack has adopted it. */
  readonly isPrecious: boolean;
  /** The name of an object that must stay, and could not without this one. */
  readonly companion?: string;
  /** For a Namespace or CRD, which takes its contents along. */
  readonly cascade?: {
    /** A claim has objects in it. */
    readonly needed?: boolean;
    /** Absent until they have been looked at. */
    readonly contents?: 'listed' | 'unlistable';
  };
}

export interface Verdict {
  /** `delete on commit` leaves it to a later step, which asks again. */
  readonly action: 'delete' | 'delete on commit' | 'hand over' | 'keep';
  readonly why: string;
}

/** The rule for every deletion of a user's object. Only the gate asks it. */
export function decideDeletion(facts: DeletionFacts): Verdict {
  const { cause, origin, heir, cascade } = facts;
  const keep = (why: string): Verdict => ({ action: 'keep', why });
  if (!origin) return keep('it is not the object that the stack had');
  if (heir) return { action: 'hand over', why: `${heir} wants it` };
  if (facts.retained) return keep('it is retained');
  if (facts.stillUsed) return keep('it is still in use');
  if (facts.isChartCrd) return keep("a chart's crds/ are never deleted");
  if (facts.holdsClaims) return keep("it holds the provider's claims");
  const holdsData = facts.holdsData || cascade !== undefined;
  if (cause === 'replace') return holdsData ? keep('it holds data') : { action: 'delete', why: 'it is created anew' };
  if (origin !== 'created') return keep('the stack did not create it');
  if (cause === 'upgrade' && (facts.isPrecious || holdsData))
    return { action: 'delete on commit', why: 'it is precious' };
  if (facts.companion) return keep(`${facts.companion} depends on it`);
  if (!cascade) return { action: 'delete', why: 'the stack created it, and nothing wants it' };

  if (cascade.needed) return { action: 'delete on commit', why: "until other resources' objects have left it" };
  if (!cascade.contents) return { action: 'delete on commit', why: 'until its contents have been listed' };
  if (cascade.contents === 'unlistable') return keep('its contents could not be listed');
  return { action: 'delete', why: 'nothing in it is wanted' };
}
