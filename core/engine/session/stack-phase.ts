/** What a stack says of itself. For a nested stack it is the root that speaks. */
export interface StackPhase {
  readonly rollingBack: boolean;
  /** A stack with rollback off would refuse a replacement. */
  readonly rollbackOff: boolean;
  /** The whole stack is being deleted, or its creation undone. */
  readonly isEnding: boolean;
  /** Whether the stack has committed a template after this time. Undefined if its events cannot be read. */
  hasCommittedSince(time: number): Promise<boolean | undefined>;
}

/** For a stack whose every operation either commits or is rolled back before the next begins. */
export function phaseOf(status: string): StackPhase {
  return {
    rollingBack: /ROLLBACK.*_IN_PROGRESS/.test(status),
    rollbackOff: false,
    isEnding: /^(DELETE|ROLLBACK)_/.test(status),
    hasCommittedSince: async () => true,
  };
}
