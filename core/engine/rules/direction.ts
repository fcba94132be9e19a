import { type Claim, type Direction, FORWARD, isUndo, UNDO } from '../claims/claim';

export interface DirectionFacts {
  /** Of the request's properties. */
  readonly digest: string;
  readonly isCreate: boolean;
  /** The claim that this very request began. */
  readonly begun?: Claim;
  /** The claim that the stack holds. */
  readonly current?: Claim;
  /** The claim that `current` replaced is still there, and has the request's properties. */
  readonly isReverse: boolean;
}

export interface DirectionVerdict extends Direction {
  /** The request is a duplicate, a retry by Lambda or a continuation, and goes the way that its first delivery went. */
  readonly isRepeat?: boolean;
  /** The stack's status could change the verdict. */
  readonly mayAsk?: boolean;
  readonly why: string;
}

/** Which way a request goes. Decide once without `status`, and again with it if the verdict says to ask. */
export function decideDirection(facts: DirectionFacts, status?: { rollingBack: boolean }): DirectionVerdict {
  const { digest, isCreate, begun, current, isReverse } = facts;
  if (begun) return { ...begun.direction, isRepeat: true, why: 'this request has been here before' };
  const isReturn = current?.fallback?.digest === digest;
  const isOther = current && !isReverse && !isReturn && current.digest !== digest;
  if (isCreate || (isOther && !current.fallback?.earlier?.includes(digest))) {
    return { ...FORWARD, why: 'its properties are new' };
  }
  if (status) return { ...(status.rollingBack ? UNDO : FORWARD), why: "the stack's status says so" };

  const presume = (way: Direction['way'], sure: boolean, why: string): DirectionVerdict => ({
    way,
    sure,
    why,
    mayAsk: true,
  });
  if (isOther) return presume('forward', true, 'it asks for properties from several updates ago');
  if (isReverse) return presume('undo', true, 'it reverses a replacement that was not cleaned up');
  if (!current) return presume('forward', false, 'its claim is not in this cluster');
  if (current.state === 'applied') {
    return isReturn && isUndo(current.direction) && current.digest !== digest
      ? presume('forward', false, 'it asks again for what was rolled back')
      : presume('undo', false, 'it asks for properties that it has had');
  }
  if (isReturn && !isUndo(current.direction)) return presume('undo', true, 'it goes back from an update that failed');
  const { way, sure } = current.digest === digest ? current.direction : { way: 'forward' as const, sure: false };
  return presume(way, sure, 'it follows a request that failed');
}
