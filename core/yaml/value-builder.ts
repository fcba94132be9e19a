import { type Event, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml';
import type { Budget } from '../basics/budget';
import { mapStrings, setKey, TOO_DEEP } from '../basics/tree';
import { LIMITS } from '../contract/limits';
import { isMapping, type Mapping } from '../contract/schema';
import { plainScalar, taggedScalar } from './scalars';

/** What is wrong with a document, and at which character. */
export class YamlProblem extends Error {
  constructor(
    message: string,
    readonly position: number,
    readonly remedy?: string,
  ) {
    super(message);
  }
}

interface Anchor {
  value: unknown;
  bytes: number;
  height: number;
}

/** Roughly what a node costs in memory beyond its text, so that a bomb of empty lists is stopped as early. */
const NODE_BYTES = 64;

/** A CRD's bounds are floating point on the server too, and int64's extremes are common there. */
const FLOAT_FIELDS = new Set(['maximum', 'minimum']);

/** The keys that identify the object in a document, or in an item of a List. */
export const HEAD_KEYS = ['apiVersion', 'kind', 'metadata'];
const LIST_ITEM_DEPTH = 3;

/**
 * Builds values from js-yaml's events by kubectl's rules. js-yaml's own constructor shares aliased nodes,
 * puts no bound on their size, and lets a key win over a merge that follows it.
 */
export class ValueBuilder {
  private readonly anchors = new Map<string, Anchor>();
  private next = 0;
  private position = 0;
  private bytes = 0;
  private deepest = 0;

  constructor(
    private readonly source: string,
    private readonly events: Event[],
    private readonly budget: Budget,
    private readonly onRepeatedHead?: (key: string, position: number) => void,
  ) {}

  documents(): unknown[] {
    const documents: unknown[] = [];
    while (this.events[this.next++]) {
      while (!this.closes()) documents.push(this.value(0));
    }
    return documents;
  }

  private closes(): boolean {
    if (this.events[this.next]!.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  private value(depth: number, key = ''): unknown {
    const value = this.node(depth);
    this.budget.spendValues(typeof value === 'object' ? 2 : 1);
    if (typeof value === 'number' && !Number.isFinite(value)) this.fail('JSON has no infinity or NaN');
    if (typeof value !== 'bigint') return value;
    if (FLOAT_FIELDS.has(key)) return Number(value);
    return this.fail('an integer beyond 2^53 would lose digits', 'Put it in quotes if the field takes text.');
  }

  private node(depth: number): unknown {
    const event = this.events[this.next++] as Exclude<Event, { type: typeof EVENT_ID.DOCUMENT | typeof EVENT_ID.POP }>;
    const name = event.anchorStart < 0 ? undefined : this.source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(name!, event.anchorStart, depth);

    const { bytes, deepest } = this;
    this.bytes += NODE_BYTES;
    this.deepest = depth;
    let value: unknown;
    if (event.type === EVENT_ID.SCALAR) value = this.scalar(event);
    else {
      this.position = event.start;
      this.reach(depth + 1);
      value = event.type === EVENT_ID.MAPPING ? this.mapping(depth + 1) : this.list(depth + 1);
    }
    if (name) this.anchors.set(name, { value, bytes: this.bytes - bytes, height: this.deepest - depth });
    this.reach(deepest);
    return value;
  }

  private alias(name: string, position: number, depth: number): unknown {
    this.position = position;
    const anchor =
      this.anchors.get(name) ??
      this.fail('an alias names no complete anchor above it', 'Put text that starts with * in quotes.');
    this.bytes += anchor.bytes;
    this.budget.spend(anchor.bytes, 'its aliases expanded');
    this.reach(depth + anchor.height);
    return mapStrings(anchor.value, (text) => text);
  }

  private scalar(event: ScalarEvent): unknown {
    if (event.valueStart >= 0) this.position = event.valueStart;
    const text = getScalarValue(this.source, event);
    // The parser concatenates a string from its lines and escapes. Measuring the string makes V8 flatten it, which
    // frees those pieces.
    this.bytes += Buffer.byteLength(text);
    if (event.tagStart < 0) return event.style === SCALAR_STYLE.PLAIN ? plainScalar(text) : text;
    const value = taggedScalar(this.source.slice(event.tagStart, event.tagEnd), text);
    return value === undefined ? this.fail('a value does not fit its tag') : value;
  }

  private list(depth: number): unknown[] {
    const list: unknown[] = [];
    while (!this.closes()) list.push(this.value(depth));
    return list;
  }

  /** A later value for a key wins, whether it comes from a repeated key or from a merge. */
  private mapping(depth: number): Mapping {
    const mapping: Mapping = {};
    const headKeys = new Set<unknown>();
    while (!this.closes()) {
      const keyEvent = this.events[this.next]!;
      const key = this.node(depth);
      if (typeof key === 'object') {
        this.fail('a key is null, a list or a mapping', 'Put text that starts with {{ in quotes.');
      }
      if (headKeys.has(key) && (depth === 1 || (depth === LIST_ITEM_DEPTH && headKeys.size === HEAD_KEYS.length))) {
        this.onRepeatedHead?.(String(key), this.position);
      }
      if (HEAD_KEYS.includes(String(key))) headKeys.add(key);
      const value = this.value(depth, String(key));
      const isMerge = key === '<<' && keyEvent.type === EVENT_ID.SCALAR && keyEvent.style === SCALAR_STYLE.PLAIN;
      if (isMerge) this.merge(mapping, value);
      else setKey(mapping, String(key), value);
    }
    return mapping;
  }

  private merge(mapping: Mapping, sources: unknown): void {
    for (const source of [sources].flat().reverse()) {
      if (!isMapping(source)) this.fail('<< takes a mapping or a list of mappings');
      for (const [key, value] of Object.entries(source)) setKey(mapping, key, value);
    }
  }

  private reach(depth: number): void {
    if (depth > LIMITS.nestingDepth) this.fail(TOO_DEEP);
    this.deepest = Math.max(this.deepest, depth);
  }

  private fail(message: string, remedy?: string): never {
    throw new YamlProblem(message, this.position, remedy);
  }
}
