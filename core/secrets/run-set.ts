/** The longest run that fits a key: seven bytes, and one for the length. */
export const RUN = 7;

const lowerCase = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);

/**
 * A set of runs of up to seven bytes, in any ASCII case. Texts have one byte in each character.
 * It is a hash table of its own, as a Set of strings takes ten times the memory and the time.
 */
export class RunSet {
  /** Two numbers for each run. The first is never 0. */
  private slots = new Int32Array(1024);
  private count = 0;

  /** Adds every run of that length in the text. */
  add(text: string, length: number): void {
    eachRun(text, length, (high, low) => this.insert(high, low));
  }

  /** Reports the end of each run of that length in the text that is in the set. */
  find(text: string, length: number, found: (end: number) => void): void {
    eachRun(text, length, (high, low, end) => {
      if (this.slots[this.slotOf(high, low)] !== 0) found(end);
    });
  }

  private insert(high: number, low: number): void {
    const { slots } = this;
    const slot = this.slotOf(high, low);
    if (slots[slot] !== 0) return;
    slots[slot] = high;
    slots[slot + 1] = low;
    if (++this.count < slots.length / 3) return;
    [this.slots, this.count] = [new Int32Array(2 * slots.length), 0];
    for (let at = 0; at < slots.length; at += 2) if (slots[at] !== 0) this.insert(slots[at]!, slots[at + 1]!);
  }

  /** The slot that has the run, or the free one that would. */
  private slotOf(high: number, low: number): number {
    const { slots } = this;
    const mixed = Math.imul(low ^ (low >>> 15) ^ Math.imul(high, 0x9e3779b1), 0x85ebca6b);
    let slot = ((mixed ^ (mixed >>> 16)) << 1) & (slots.length - 1);
    while (slots[slot] !== 0 && (slots[slot] !== high || slots[slot + 1] !== low))
      slot = (slot + 2) & (slots.length - 1);
    return slot;
  }
}

function eachRun(text: string, length: number, visit: (high: number, low: number, end: number) => void): void {
  const highMask = length > 4 ? 2 ** (8 * (length - 4)) - 1 : 0;
  const lowMask = length < 4 ? 2 ** (8 * length) - 1 : -1;
  let [high, low] = [0, 0];
  for (let end = 1; end <= text.length; end++) {
    high = ((high << 8) | (low >>> 24)) & highMask;
    low = ((low << 8) | lowerCase(text.charCodeAt(end - 1))) & lowMask;
    if (end >= length) visit(high | (length << 24), low, end);
  }
}
