import { Budget } from '../basics/budget';
import { displayPath, forEachString, mapChildren, mapStrings, type Path } from '../basics/tree';
import type { CommonProperties } from '../contract/common';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import { unknownName } from '../contract/nearest';
import { isMapping, type Mapping } from '../contract/schema';
import { field } from '../objects/object';

type PlaceholderKind = 'secret' | 'output';

type Parameters = Readonly<Record<string, string | readonly string[]>>;

const FILTERS = {
  /** For the inside of a JSON string. */
  json: (value: string) => JSON.stringify(value).slice(1, -1),
  /** For any one part of a URL. The round trip replaces lone surrogates, on which the encoder throws. */
  url: (value: string) =>
    encodeURIComponent(Buffer.from(value).toString()).replace(
      /[!'()*]/g,
      (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
    ),
  base64: (value: string) => Buffer.from(value).toString('base64'),
};

type Filter = keyof typeof FILTERS;

const FILTER_NAMES = Object.keys(FILTERS).join('|');
const syntax = (kinds: string, flags: string): RegExp =>
  new RegExp(String.raw`\{\{(${kinds}):([\w.-]+)(?:\|(${FILTER_NAMES}))?\}\}`, flags);

const PLACEHOLDER = syntax('secret|output', 'g');
const PARAMETER = syntax('parameter', 'g');
const WHOLE_PARAMETER = /^\{\{parameter:([\w.-]+)\}\}$/;
const EXACTLY_HERE = syntax('secret|output|parameter', 'y');
/**
 * Text that is almost a placeholder. The colon tells it from Go's, Jinja's and GitHub's templates, which are left
 * alone.
 */
const NEARLY = /\{\{-?\s*(secret|output|parameter)s?\s*:\s*([\w.-]+)/gi;

/** The dynamic references that CloudFormation hands to a custom resource as they were written. */
const UNRESOLVED = /\{\{resolve:(secretsmanager|ssm-secure):/;

/** Undefined leaves the placeholder as it is. */
export type PlaceholderLookup = (kind: PlaceholderKind, name: string) => string | undefined;

/** The names that `{{secret:X}}` and `{{output:X}}` use in a value's strings. */
export function findPlaceholders(value: unknown): { secrets: Set<string>; outputs: Set<string> } {
  const found = { secrets: new Set<string>(), outputs: new Set<string>() };
  forEachString(value, (text, path) => {
    if (!text.includes('{{')) return;
    const service = UNRESOLVED.exec(text)?.[1];
    if (service) throw unresolvedReference(service, path);
    for (const [, kind, name] of text.matchAll(PLACEHOLDER)) found[`${kind as PlaceholderKind}s`].add(name!);
  });
  return found;
}

/**
 * Reports text that is nearly a placeholder of a declared name. Left unfilled, that text would itself become the
 * password.
 */
export function findNearPlaceholder(
  value: unknown,
  { Secrets, Outputs, Parameters }: Pick<CommonProperties, 'Secrets' | 'Outputs' | 'Parameters'>,
): Failure | undefined {
  const declared: Readonly<Record<string, object>> = { secret: Secrets, output: Outputs, parameter: Parameters };
  if (Object.values(declared).every((names) => Object.keys(names).length === 0)) return undefined;
  let first: Failure | undefined;
  forEachString(value, (text, path) => {
    if (first || !text.includes('{{')) return;
    for (const { 1: written, 2: name, index } of text.matchAll(NEARLY)) {
      const kind = written!.toLowerCase();
      EXACTLY_HERE.lastIndex = index;
      if (!Object.hasOwn(declared[kind]!, name!) || EXACTLY_HERE.test(text)) continue;
      first ??= new Failure(`${displayPath(path)} has a malformed placeholder of ${kind} ${name}`, {
        remedy: `Write {{${kind}:${name}}}, with no spaces. One filter may follow the name: |json, |url or |base64.`,
      });
    }
  });
  return first;
}

/** Fills in one object, in one pass: a replacement that itself looks like a placeholder stays as it is. */
export function substitute<T>(value: T, lookup: PlaceholderLookup): T {
  let added = 0;
  const fill = (written: string, kind: PlaceholderKind, name: string, filter?: Filter): string => {
    const found = lookup(kind, name);
    const text = found === undefined ? written : filtered(found, filter);
    added += text.length;
    if (added <= LIMITS.objectBytes) return text;
    throw new Failure(`With ${kind} ${name} filled in, it is over the limit of ${LIMITS.objectBytes / 2 ** 20} MiB`, {
      remedy: 'Split it into smaller objects.',
    });
  };
  return mapStrings(value, (text) => text.replace(PLACEHOLDER, fill)) as T;
}

/** Charges the budget for the size that `value` will have with these secrets filled in, without building that text. */
export function spendOnSecrets(value: unknown, secrets: ReadonlyMap<string, string>, budget: Budget): void {
  forEachString(value, (text) => {
    budget.spend(text.length, 'its secrets filled in');
    for (const [, kind, name, filter] of text.matchAll(PLACEHOLDER)) {
      const secret = kind === 'secret' ? secrets.get(name!) : undefined;
      if (secret) budget.spend(filtered(secret, filter as Filter | undefined).length, `secret ${name} filled in`);
    }
  });
}

/**
 * Fills in `{{parameter:X}}`, in keys too. This comes before all else, as a parameter may be part of a name. So a value
 * must not form a placeholder, alone or with the text around it: whoever sets it could otherwise have any secret copied.
 * `onWhole` learns of each text in the result that is a parameter's value, or an item of it, and nothing else.
 */
export function withParameters<T>(
  value: T,
  parameters: Parameters,
  budget = new Budget(),
  onWhole: (text: string, path: Readonly<Path>) => void = () => undefined,
): T {
  if (Object.keys(parameters).length === 0) return value;
  const path: Path = [];
  const valueOf = (name: string): Parameters[string] => {
    if (Object.hasOwn(parameters, name)) return parameters[name]!;
    throw unknownName(`${displayPath(path)} uses parameter`, name, 'declared in Parameters', Object.keys(parameters));
  };
  const refusePlaceholder = (names: Iterable<string>): never => {
    throw new Failure(
      `parameter ${[...names].join(' or ')} would put a {{secret:...}} or {{output:...}} placeholder into ${displayPath(path)}`,
      { remedy: 'Change the value, or write the placeholder in the object itself.' },
    );
  };

  const inText = (text: string): string => {
    if (!text.includes('{{')) return text;
    const used = new Set<string>();
    const filled = text.replace(PARAMETER, (_written, _kind, name: string, filter?: Filter) => {
      const given = valueOf(name);
      if (typeof given !== 'string') {
        throw new Failure(`${displayPath(path)} uses parameter ${name} as text, but it is a list`, {
          remedy: `Make {{parameter:${name}}} the whole value, or give the list through Fn::Join.`,
        });
      }
      used.add(name);
      const replacement = filtered(given, filter);
      budget.spend(replacement.length, `parameter ${name} filled in`);
      return replacement;
    });
    const isSafe = used.size === 0 || filled.match(PLACEHOLDER)?.length === text.match(PLACEHOLDER)?.length;
    return isSafe ? filled : refusePlaceholder(used);
  };

  const inScalar = (text: string): Parameters[string] => {
    const name = WHOLE_PARAMETER.exec(text)?.[1];
    const list = name && valueOf(name);
    if (name) forEachString(list, onWhole, path);
    if (typeof list !== 'object') return inText(text);
    budget.spendValues(list.length);
    budget.spend(JSON.stringify(list).length, `parameter ${name} filled in`);
    return list.some((item) => item.match(PLACEHOLDER)) ? refusePlaceholder([name!]) : [...list];
  };

  const inKeys = (mapping: Mapping): Mapping => {
    const keys = Object.keys(mapping);
    if (!keys.some((key) => key.includes('{{parameter:'))) return mapping;
    const filled = Object.fromEntries(keys.map((key) => [inText(key), mapping[key]]));
    if (Object.keys(filled).length === keys.length) return filled;
    throw new Failure(`With its parameters filled in, ${displayPath(path) || 'the content'} has a key twice.`);
  };

  const visit = (node: unknown): unknown =>
    typeof node === 'string' ? inScalar(node) : mapChildren(isMapping(node) ? inKeys(node) : node, path, visit);
  return visit(value) as T;
}

/**
 * Recovers the secrets in `filled`, a value made from `written`: each is the filled text without the literal start and
 * end around the placeholders.
 */
export function secretsFilledInto(written: unknown, filled: unknown): string[] {
  const found: string[] = [];
  forEachString(written, (text, path) => {
    const places = [...text.matchAll(PLACEHOLDER)];
    const value = places.some(([, kind]) => kind === 'secret') && field(filled, ...path);
    if (typeof value !== 'string') return;
    const last = places.at(-1)!;
    const [start, end] = [text.slice(0, places[0]!.index), text.slice(last.index + last[0].length)];
    found.push(
      value.startsWith(start) && value.endsWith(end) ? value.slice(start.length, value.length - end.length) : value,
    );
  });
  return found;
}

function filtered(value: string, filter: Filter | undefined): string {
  return filter ? FILTERS[filter](value) : value;
}

function unresolvedReference(service: string, path: Readonly<Path>): Failure {
  const reference =
    service === 'ssm-secure' ? '{Parameter: /my/parameter}' : '{SecretId: my-secret, JsonKey: password}';
  return new Failure(
    `${displayPath(path) || 'The text'} holds a {{resolve:${service}:...}} reference, ` +
      'which CloudFormation does not resolve for custom resources',
    { remedy: `Add "Secrets: {Password: ${reference}}" to the resource and write {{secret:Password}} in its place.` },
  );
}
