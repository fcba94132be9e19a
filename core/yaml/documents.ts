import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { Budget } from '../basics/budget';
import { checkNesting, someScalar, TOO_DEEP } from '../basics/tree';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { HEAD_KEYS, ValueBuilder, YamlProblem } from './value-builder';

/** The text is not YAML, as opposed to YAML that holds something wrong. */
export class UnreadableYaml extends Failure {}

/** Receives a mistake in a text that can be read all the same. */
export type OnMistake = (mistake: Failure) => void;

/** The documents of YAML or JSON text, read as kubectl reads them. Empty documents are left out. */
export function parseYamlDocuments(text: string, onMistake?: OnMistake, budget = new Budget()): unknown[] {
  if (Buffer.byteLength(text) > LIMITS.manifestBytes) {
    throw new Failure(`The text is larger than the limit of ${LIMITS.manifestBytes / 2 ** 20} MiB`, {
      remedy: 'Split it across several entries.',
    });
  }
  budget.spend(text.length, 'this text');
  // Files that were joined keep their own byte order marks.
  const source = text.replace(/(?<=^|\n)\uFEFF/g, '');
  // One document at a time, as the parser's events take many times the memory of the text.
  const chunks = splitJsonObjects(source) ?? source.split(/(?<=\n)(?=---(?:\s|$))/, LIMITS.documents + 1);
  if (chunks.length > LIMITS.documents) {
    throw new Failure(`The text has more than the limit of ${LIMITS.documents.toLocaleString('en')} documents.`);
  }
  let linesBefore = 0;
  return chunks
    .flatMap((chunk) => {
      const documents = parseJson(chunk, budget) ?? parseYaml(chunk, linesBefore, budget, onMistake);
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
  for (let index = 0; index < text.length && objects.length <= LIMITS.documents; index++) {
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

/**
 * The fast path: through the YAML parser, an event with large CRDs as JSON takes a sixth more work. Text that
 * `JSON.parse` cannot read exactly still goes to that parser, which can name the line.
 */
function parseJson(text: string, budget: Budget): unknown[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const values = countJsonValues(text);
  budget.copy().spendValues(values);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  checkNesting(value);
  const isRounded = (scalar: unknown): boolean => typeof scalar === 'number' && Math.abs(scalar) >= 2 ** 53;
  const heads = (json: string): number => json.match(JSON_HEAD_KEY)?.length ?? 0;
  if (someScalar(value, isRounded) || heads(text) > heads(JSON.stringify(value))) return undefined;
  budget.spendValues(values);
  return [value];
}

/**
 * Counts JSON values by the commas and opening brackets outside strings, so that too many are refused before any is
 * built.
 */
function countJsonValues(text: string): number {
  let [count, quoted] = [0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === ',' || character === '{' || character === '[') count++;
  }
  return count;
}

/** The pieces of a document that the YAML parser holds all at once, each at many times its size. */
const PIECES = {
  // This overcounts: before parsing, punctuation inside a string cannot be told from structure.
  'keys and list items': /[,[{]|[-?]\s|:(?![\w/])|\n\.\.\./g,
  'lines and escapes': /\r\n?|\n|\\.|''/g,
};

function checkPieces(document: string): void {
  const limit = LIMITS.yamlDocumentPieces;
  if (document.length <= limit) return;
  for (const [pieces, sign] of Object.entries(PIECES)) {
    sign.lastIndex = 0;
    for (let count = 0; sign.test(document);) {
      if (++count <= limit) continue;
      throw new Failure(`A document has more than the limit of ${limit.toLocaleString('en')} ${pieces}`, {
        remedy: 'Make each object a document of its own, with "---" lines between them.',
      });
    }
  }
}

function parseYaml(text: string, linesBefore: number, budget: Budget, onMistake?: OnMistake): unknown[] {
  checkPieces(text);
  let source = text.endsWith('\n') ? text : `${text}\n`;
  let stillOpenAt: number | undefined;
  const lineAt = (position: number): number => linesBefore + countLines(source.slice(0, position)) + 1;
  let hasSlipped = false;
  const onRepeatedHead = (key: string, position: number): void => {
    if (hasSlipped) return;
    hasSlipped = true;
    onMistake?.(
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
        if (budget.allowsReparse(source.length)) {
          source = indentLine(source, error.position);
          continue;
        }
      }
      const hint = stillOpenAt ? `Check the quote or bracket that is still open at line ${stillOpenAt}.` : undefined;
      throw new UnreadableYaml(`Cannot read the YAML at line ${lineAt(error.position)}: ${error.message}.`, {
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
    // ValueBuilder enforces the exact limit on nesting. `maxDepth` only protects the parser's stack.
    return parseEvents(source, { maxDepth: 2 * LIMITS.nestingDepth });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // js-yaml's message has a snippet of the text, and its reasons about tags end in a quotation. Both are dropped, as
    // the text may be secret.
    const reason = error.reason.startsWith('nesting') ? TOO_DEEP : error.reason.replace(/(: | ").*/s, '');
    throw new YamlProblem(reason, error.mark?.position ?? 0);
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}
