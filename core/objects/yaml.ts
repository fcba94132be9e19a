import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { checkNesting, someScalar, TOO_DEEP } from './tree';
import { type Allowance, HEAD_KEYS, ValueBuilder, YamlProblem } from './yaml-values';

/** How many characters may be parsed again for the sake of under-indented lines. It keeps the time linear. */
const REPARSE_CHARACTERS = 16 * 2 ** 20;

interface Budget extends Allowance {
  reparse: number;
}

/** Takes a mistake that still leaves something to read. */
export type OnSlip = (slip: Failure) => void;

/** The documents of YAML or JSON text, read as kubectl reads them. Empty documents are left out. */
export function parseYamlDocuments(text: string, onSlip?: OnSlip): unknown[] {
  if (Buffer.byteLength(text) > LIMITS.manifestBytes) {
    throw new Failure(`The text is larger than the limit of ${LIMITS.manifestBytes / 2 ** 20} MiB`, {
      remedy: 'Split it across several entries.',
    });
  }
  const budget = { bytes: LIMITS.manifestBytes - text.length, reparse: REPARSE_CHARACTERS };
  // Files that were joined keep their own byte order marks.
  const source = text.replace(/(?<=^|\n)\uFEFF/g, '');
  // One document at a time, as the parser's events take many times the memory of the text.
  const chunks = splitJsonObjects(source) ?? source.split(/(?<=\n)(?=---(?:\s|$))/);
  let linesBefore = 0;
  return chunks
    .flatMap((chunk) => {
      const documents = parseJson(chunk) ?? parseYaml(chunk, linesBefore, budget, onSlip);
      linesBefore += countLines(chunk);
      return documents;
    })
    .filter((document) => document !== null);
}

/** Splits text that is nothing but objects in braces, one after another, as jq prints them. */
function splitJsonObjects(text: string): string[] | undefined {
  if (!/^\s*\{\s*["}]/.test(text) || /\n---/.test(text)) return undefined;
  const objects: string[] = [];
  let [start, depth, quoted] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index]!;
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) objects.push(text.slice(start, (start = index + 1)));
    else if (character === "'" || character === '#' || (depth === 0 && character.trim())) return undefined;
  }
  const rest = text.slice(start);
  return rest.trim() ? [...objects, rest] : objects;
}

const JSON_HEAD_KEY = new RegExp(`"(${HEAD_KEYS.join('|')})"\\s*:`, 'g');

/** The fast path. Whatever it cannot read exactly goes to the YAML parser, which can name the line. */
function parseJson(text: string): unknown[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  checkNesting(value);
  const isRounded = (scalar: unknown): boolean => typeof scalar === 'number' && Math.abs(scalar) >= 2 ** 53;
  const heads = (json: string): number => json.match(JSON_HEAD_KEY)?.length ?? 0;
  return someScalar(value, isRounded) || heads(text) > heads(JSON.stringify(value)) ? undefined : [value];
}

function parseYaml(text: string, linesBefore: number, budget: Budget, onSlip?: OnSlip): unknown[] {
  let source = text.endsWith('\n') ? text : `${text}\n`;
  let stillOpenAt: number | undefined;
  const lineAt = (position: number): number => linesBefore + countLines(source.slice(0, position)) + 1;
  let hasSlipped = false;
  const onRepeatedHead = (key: string, position: number): void => {
    if (hasSlipped) return;
    hasSlipped = true;
    onSlip?.(
      new Failure(`A document repeats ${key} at line ${lineAt(position)}, which would drop the object before it`, {
        remedy: 'Put a "---" line between the objects, or remove the repeated key.',
      }),
    );
  };
  for (;;) {
    try {
      return new ValueBuilder(source, eventsOf(source), budget, onRepeatedHead).documents();
    } catch (error) {
      if (!(error instanceof YamlProblem)) throw error;
      if (error.message === UNDER_INDENTED) {
        stillOpenAt ??= lineAt(error.position);
        budget.reparse -= source.length;
        if (budget.reparse > 0) {
          source = indentLine(source, error.position);
          continue;
        }
      }
      const hint = stillOpenAt ? `Check the quote or bracket that is still open at line ${stillOpenAt}.` : undefined;
      throw new Failure(`Cannot read the YAML at line ${lineAt(error.position)}: ${error.message}.`, {
        remedy: error.remedy ?? hint,
      });
    }
  }
}

const UNDER_INDENTED = 'deficient indentation';

/** Inside quotes and brackets kubectl ignores indentation, so a closing `]` may stand under its key. js-yaml does not. */
function indentLine(source: string, position: number): string {
  const lineStart = source.lastIndexOf('\n', position - 1) + 1;
  return source.slice(0, lineStart) + ' '.repeat(64) + source.slice(lineStart);
}

function eventsOf(source: string): Event[] {
  try {
    // The exact limit is ValueBuilder's. This one only protects the parser's stack.
    return parseEvents(source, { maxDepth: 2 * LIMITS.nestingDepth });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The message has a snippet of the text, and the reasons about tags end in a quotation from it.
    const reason = error.reason.startsWith('nesting') ? TOO_DEEP : error.reason.replace(/(: | ").*/s, '');
    throw new YamlProblem(reason, error.mark?.position ?? 0);
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}
