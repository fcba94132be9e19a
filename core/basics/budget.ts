import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';

const REPARSE_CHARACTERS = 16 * 2 ** 20;
const REMEDY = 'Split it between several resources.';

/** How much one event's content may still grow. Code that enlarges the content spends from the budget first. */
export class Budget {
  constructor(
    private characters: number = LIMITS.contentBytes,
    private values: number = LIMITS.contentValues,
    private reparsing: number = REPARSE_CHARACTERS,
  ) {}

  /** `cause` completes "With ..., the content is larger". */
  spend(characters: number, cause: string): void {
    this.characters -= characters;
    if (this.characters >= 0) return;
    const limit = `${LIMITS.contentBytes / 2 ** 20} MiB`;
    throw new Failure(`With ${cause}, the resource's content is larger than the limit of ${limit}`, { remedy: REMEDY });
  }

  spendValues(count: number): void {
    this.values -= count;
    if (this.values >= 0) return;
    const limit = LIMITS.contentValues.toLocaleString('en');
    throw new Failure(`The resource's content has more than the limit of ${limit} values`, { remedy: REMEDY });
  }

  /**
   * Whether a text may be parsed again after fixing an under-indented line. Capping these retries keeps the time
   * linear.
   */
  allowsReparse(characters: number): boolean {
    return (this.reparsing -= characters) > 0;
  }

  /** A budget with what is left of this one, for work that may be repeated and must not be charged twice. */
  copy(): Budget {
    return new Budget(this.characters, this.values, this.reparsing);
  }
}
