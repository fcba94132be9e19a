import { splitAttribute } from '../../core/cloudformation/template/intrinsics';
import { own, type Template } from '../../core/cloudformation/template/template';

// ARNs are compared as they are written, by the resource's name alone. Whatever is unknown may be anything.

/** What precedes the name in an ARN of each kind. */
const BEFORE_NAME = {
  secret: ':secret:',
  parameter: ':parameter',
  object: ':s3:::',
  repository: ':repository/',
  role: ':role/',
};

export type ArnKind = keyof typeof BEFORE_NAME;

/** A marker, a dynamic reference or placeholder, or a variable of IAM's. */
const UNKNOWN = /<unknown:[^\s>]+>|\{\{.*\}\}|\$\{[^}]*\}/;
/** In a name, one character that is not known. No name that AWS allows has it. */
const ANY_CHARACTER = '\0';
/** Secrets Manager puts six random characters after a secret's name. */
const SECRET_SUFFIX = `-${ANY_CHARACTER.repeat(6)}`;
/** The `Ref` and the attributes of such a resource name only itself. */
const SELF_NAMING_TYPES = ['AWS::SecretsManager::Secret', 'AWS::IAM::Role', 'AWS::S3::Bucket'];

/** False only if `pattern`, a policy's `Resource`, cannot cover `target`, a name or an ARN, whatever their unknowns are. */
export function mayCover(template: Template, kind: ArnKind, pattern: string, target: string): boolean {
  const granted = nameIn(kind, pattern) ?? (pattern.search(UNKNOWN) === 0 ? pattern : undefined);
  // A pattern such as "arn:aws:ssm:*" stops before the name.
  if (granted === undefined) return pattern.includes('*') || UNKNOWN.test(pattern);
  const needed = nameIn(kind, target) ?? target.replace(/^\//, '');
  if (needed.startsWith('arn:')) return true;

  const [ours, theirs] = [leadingResource(template, granted), leadingResource(template, needed)];
  if (ours && theirs) return ours.id === theirs.id && (kind !== 'object' || mayMatch(ours.path, theirs.path));
  if (kind !== 'secret') return mayMatch(granted, needed);
  // A secret's ARN may be given with or without the suffix.
  return mayMatch(granted, needed + SECRET_SUFFIX) || (needed !== target && mayMatch(granted, needed));
}

/** IAM's wildcards: `*` for any run of characters, and `?` for one. An unknown part of `pattern` counts as `*`. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const source = withStars(pattern).replace(/\*+|[^]/g, (piece) => {
    if (piece.startsWith('*')) return '.*';
    return piece === '?' ? '.' : `[${piece.replace(/\W/, '\\$&')}${ANY_CHARACTER}]`;
  });
  return new RegExp(`^${source}$`, 's').test(text);
}

/** Of a name with an unknown part, only the text before that part can contradict the pattern. */
function mayMatch(pattern: string, name: string): boolean {
  if (!UNKNOWN.test(name)) return matchesWildcards(pattern, name);
  const [ours, theirs] = [withStars(pattern).split(/[*?]/)[0]!, name.split(UNKNOWN)[0]!];
  return ours.startsWith(theirs) || theirs.startsWith(ours);
}

function withStars(pattern: string): string {
  return pattern.split(UNKNOWN).join('*');
}

/** Without a leading slash, which a parameter's name may or may not have. */
function nameIn(kind: ArnKind, arn: string): string | undefined {
  const at = arn.indexOf(BEFORE_NAME[kind]);
  return at < 0 ? undefined : arn.slice(at + BEFORE_NAME[kind].length).replace(/^\//, '');
}

/** For a name that is a resource of the template, or a path in one: that resource's logical id, and the path. */
function leadingResource({ Resources }: Template, name: string): { id: string; path: string } | undefined {
  const [, reference = '', path = ''] = /^<unknown:([^\s>+]+)>(\/.*)?$/.exec(name) ?? [];
  const [id] = splitAttribute(reference);
  return SELF_NAMING_TYPES.includes(own(Resources, id)?.Type ?? '') ? { id, path } : undefined;
}
