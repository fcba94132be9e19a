import { Failure } from '../contract/failure';
import { unknownName } from '../contract/nearest';
import { displayPath, mapStrings, type Path } from './tree';

type PlaceholderKind = 'secret' | 'output';

const PLACEHOLDER = /\{\{(secret|output):([\w.-]+)\}\}/g;
const PARAMETER = /\{\{parameter:([\w.-]+)\}\}/g;

/** The dynamic references that CloudFormation hands to a custom resource as they were written. */
const UNRESOLVED = /\{\{resolve:(secretsmanager|ssm-secure):/;

/** The names that `{{secret:X}}` and `{{output:X}}` use in a value's strings. */
export function findPlaceholders(value: unknown): { secrets: Set<string>; outputs: Set<string> } {
  const found = { secrets: new Set<string>(), outputs: new Set<string>() };
  mapStrings(value, (text, path) => {
    if (!text.includes('{{')) return;
    const service = UNRESOLVED.exec(text)?.[1];
    if (service) throw unresolvedReference(service, path);
    for (const [, kind, name] of text.matchAll(PLACEHOLDER)) found[`${kind as PlaceholderKind}s`].add(name!);
  });
  return found;
}

/** One pass: a replacement that itself looks like a placeholder stays as it is. */
export function substitute<T>(value: T, lookup: (kind: PlaceholderKind, name: string) => string): T {
  return mapStrings(value, (text) =>
    text.replace(PLACEHOLDER, (_, kind: PlaceholderKind, name: string) => lookup(kind, name)),
  ) as T;
}

/**
 * Fills in `{{parameter:X}}`. This comes before all else, as a parameter may be part of a name. So a value must not
 * form a placeholder, alone or with the text around it: whoever sets it could otherwise have any secret copied.
 */
export function withParameters<T>(value: T, parameters: Readonly<Record<string, string>>): T {
  const declared = Object.keys(parameters);
  if (declared.length === 0) return value;
  return mapStrings(value, (text, path) => {
    const used = new Set<string>();
    const filled = text.replace(PARAMETER, (_, name: string) => {
      if (!Object.hasOwn(parameters, name)) {
        throw unknownName(`${displayPath(path)} uses parameter`, name, 'declared in Parameters', declared);
      }
      used.add(name);
      return parameters[name] as string;
    });
    if (used.size === 0 || filled.match(PLACEHOLDER)?.length === text.match(PLACEHOLDER)?.length) return filled;
    throw new Failure(
      `parameter ${[...used].join(' or ')} would put a {{secret:...}} or {{output:...}} placeholder into ${displayPath(path)}`,
      { remedy: 'Change the value, or write the placeholder in the object itself.' },
    );
  }) as T;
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
