import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { displayPath, type Path } from '../basics/tree';
import { Failure } from '../contract/failure';
import { isMapping, type Mapping } from '../contract/schema';
import { field } from '../objects/object';

/** Lists in which a server-side apply refuses a repeated key or a null: where they are, and their key's fields. */
const KEYED_LISTS: [where: RegExp, key: Mapping][] = [
  [/ontainers\.\d+\.ports$/, { containerPort: 0, protocol: 'TCP' }],
  [/ontainers\.\d+\.volumeMounts$/, { mountPath: '' }],
  [/spec\.hostAliases$/, { ip: '' }],
  [/spec\.(imagePullSecrets|volumes)$|^secrets$/, { name: '' }],
  [/metadata\.ownerReferences$/, { uid: '' }],
];

/** The list at `path` of a built-in kind with each key once, and the same meaning. */
export function withUniqueKeys(list: unknown[], path: Path): unknown[] {
  const where = path.join('.');
  if (where.endsWith('metadata.finalizers')) return [...new Set(list)];
  if (/ontainers\.\d+\.env$/.test(where)) return lastDefinitions(list, path);
  const defaults = KEYED_LISTS.find(([pattern]) => pattern.test(where))?.[1];
  if (!defaults) return list;

  const unique = new Map<unknown, unknown>();
  for (const [index, item] of list.entries()) {
    if (!isMapping(item)) {
      if (item !== null) unique.set(index, item);
      continue;
    }
    const keyFields = Object.keys(defaults);
    const keyOf = (one: Mapping): string => JSON.stringify(keyFields.map((name) => one[name] ?? defaults[name]));
    const fits = (one: Mapping): boolean => agree(unique.get(keyOf(one)) as Mapping | undefined, one, keyFields);
    const spelling = spellingsOf(item).find(fits);
    if (!spelling) {
      throw new Failure(
        `${displayPath([...path, index])} has the same ${keyFields.join(' and ')} as an earlier item but differs ` +
          'from it, which a server-side apply cannot store',
        { remedy: 'Keep one of the two.' },
      );
    }
    unique.set(keyOf(spelling), combined(unique.get(keyOf(spelling)) as Mapping | undefined, spelling));
  }
  return [...unique.values()];
}

/** An empty protocol is another key while the server merges, and TCP after that. So a port can have two names. */
function spellingsOf(item: Mapping): Mapping[] {
  const isTcpPort = 'containerPort' in item && (item.protocol ?? 'TCP') === 'TCP';
  return isTcpPort ? [item, { ...item, protocol: '' }] : [item];
}

function agree(earlier: Mapping | undefined, later: Mapping, keyFields: string[]): boolean {
  const agrees = (name: string): boolean =>
    [...keyFields, 'hostnames'].includes(name) ||
    !earlier ||
    !(name in earlier) ||
    isDeepStrictEqual(earlier[name], later[name]);
  return Object.keys(later).every(agrees);
}

function combined(earlier: Mapping | undefined, later: Mapping): Mapping {
  if (!Array.isArray(earlier?.hostnames) || !Array.isArray(later.hostnames)) return { ...earlier, ...later };
  // Both are copies that normalize made, so extending one in place is safe and keeps this linear.
  for (const hostname of later.hostnames) earlier.hostnames.push(hostname);
  return earlier;
}

/** The kubelet lets the last definition of a name win, but expands `$(NAME)` with the definitions before it. */
function lastDefinitions(env: unknown[], path: Path): unknown[] {
  const lastOfEach = new Map(env.map((variable) => [field(variable, 'name'), variable]));
  if (lastOfEach.size === env.length) return env;
  const isLast = (variable: unknown): boolean => lastOfEach.get(field(variable, 'name')) === variable;
  const wanted = meaningOf(env);
  const candidates = [env.filter(isLast), [...lastOfEach.values()]];
  const same = candidates.find((candidate) => isDeepStrictEqual(meaningOf(candidate), wanted));
  if (same) return same;
  const first = env.findIndex((variable) => !isLast(variable));
  throw new Failure(
    `${displayPath([...path, first])} is defined again further down, and a $(NAME) reference depends on both`,
    { remedy: 'Give each variable a name of its own.' },
  );
}

/** For each name, a digest of its final definition and of the definitions that its references see. */
function meaningOf(env: unknown[]): Map<unknown, string> {
  const meanings = new Map<unknown, string>();
  for (const variable of env) {
    const references = [...String(field(variable, 'value')).matchAll(/\$\$|\$\(([^$()]+)\)/g)];
    const definition = JSON.stringify([variable, references.map(([, name]) => meanings.get(name))]);
    meanings.set(field(variable, 'name'), hash('sha256', definition));
  }
  return meanings;
}
