import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { splitAttribute } from '../../core/cloudformation/template/intrinsics';
import { referencesIn } from '../../core/cloudformation/template/references';
import { isCustomResource, own, type Parameter } from '../../core/cloudformation/template/template';
import { withMarkers } from '../template/unknowns';

// In this file's ARNs, a partition, region or account that is not known is "*". Any other unknown value is a token,
// <Name>, which equals only itself.

const MARKER = /<unknown:([^\s>]+)>/g;
const TOKEN = /<[^>]*>/;
const SURROUNDINGS = /^AWS::(Partition|Region|AccountId)$/;
/** Stands for the six characters that Secrets Manager puts after a name. */
const RANDOM_SUFFIX = '-??????';

/** Works out the ARNs of what a template names, as far as the template says. */
export class Arns {
  constructor(private readonly evaluator: Evaluator) {}

  /** A statement's `Action` or `Resource`. A whole list that is unknown may hold anything. */
  patternsIn(value: unknown): string[] {
    const { Parameters } = this.evaluator.source.template;
    const isOneValue = (name: string): boolean => !name.includes(':') && !isList(own(Parameters, name));
    return [value].flat().map((item) => {
      const [, name] = /^<unknown:([^\s>]+)>$/.exec(String(item)) ?? [];
      const isOpen = name !== undefined && (this.isUndecided(name) || (!Array.isArray(value) && !isOneValue(name)));
      return isOpen || String(item).includes('{{resolve:') ? '*' : this.resolved(String(item));
    });
  }

  /** Whether the pattern is a parameter that only the policy uses, so that it may be the ARN of anything named here. */
  isSpare(pattern: string): boolean {
    const { Parameters, Resources } = this.evaluator.source.template;
    const name = pattern.slice(1, -1);
    const custom = Object.values(Resources).filter(({ Type }) => isCustomResource(Type));
    const isUsed = custom.some(({ Properties }) => referencesIn(Properties, []).some((one) => one.name === name));
    return whole(pattern).length > 0 && Object.hasOwn(Parameters, name) && !isUsed;
  }

  ofSecret(written: string): string[] {
    const id = this.resolved(written);
    return id.startsWith('arn:')
      ? [id, id + RANDOM_SUFFIX]
      : [...whole(id), arn('secretsmanager', `secret:${id}${RANDOM_SUFFIX}`)];
  }

  ofParameter(written: string): string[] {
    // A version or label may follow the name.
    const name = this.resolved(written).replace(/(?<=^[^:]*|:parameter\/[^:]*):[\w.-]+$/, '');
    if (name.startsWith('arn:')) return [name];
    // An unknown name may or may not start with a slash.
    const forms = name.startsWith('<') ? [name, `/${name}`] : [name.replace(/^\/?/, '/')];
    return [...whole(name), ...forms.map((form) => arn('ssm', `parameter${form}`))];
  }

  ofObject(url: string): string[] {
    return url.startsWith('s3://') ? [arn('s3', this.resolved(url.slice('s3://'.length)))] : [];
  }

  ofRepository(url: string): string[] {
    const [, account, region, name] =
      /^oci:\/\/([^./]+)\.dkr[.-]ecr(?:-fips)?\.([^./]+)\.[^/]+\/([^:@]+)/.exec(this.resolved(url)) ?? [];
    return name ? [`arn:*:ecr:${region}:${account}:repository/${name}`] : [];
  }

  /** Whether the marker may be that of a `Fn::If`, which could be either branch. */
  private isUndecided(names: string): boolean {
    return Object.keys(this.evaluator.source.template.Conditions).some(
      (condition) => withMarkers<unknown>(this.evaluator.condition(condition)) === `<unknown:${names}>`,
    );
  }

  private resolved(text: string): string {
    return text.replace(MARKER, (_, name: string) =>
      SURROUNDINGS.test(name) ? '*' : (this.attribute(name) ?? `<${name.replace(/[:/]/g, '_')}>`),
    );
  }

  /** So that a resource of the template is the same, whichever of its name, `Ref` and attributes stands for it. */
  private attribute(reference: string): string | undefined {
    const [id, attribute = 'Ref'] = splitAttribute(reference);
    const type = own(this.evaluator.source.template.Resources, id)?.Type;
    const named = (property: string): string => {
      const name = withMarkers(this.evaluator.properties(id)[property]);
      return typeof name === 'string' ? this.resolved(name) : `<${id}>`;
    };
    switch (`${type} ${attribute}`) {
      case 'AWS::SecretsManager::Secret Ref':
      case 'AWS::SecretsManager::Secret Id':
        return arn('secretsmanager', `secret:${named('Name')}${RANDOM_SUFFIX}`);
      case 'AWS::SecretsManager::SecretTargetAttachment Ref':
        return named('SecretId');
      case 'AWS::SSM::Parameter Ref':
        return named('Name');
      case 'AWS::S3::Bucket Ref':
        return named('BucketName');
      case 'AWS::S3::Bucket Arn':
        return arn('s3', named('BucketName'));
      case 'AWS::ECR::Repository Ref':
        return named('RepositoryName');
      case 'AWS::ECR::Repository Arn':
        return arn('ecr', `repository/${named('RepositoryName')}`);
      case 'AWS::ECR::Repository RepositoryUri':
        return `*.dkr.ecr.*.amazonaws.com/${named('RepositoryName')}`;
    }
    return undefined;
  }
}

/** Whether a policy's pattern covers an ARN, or might once its unknown parts are known. */
export function mayCover(pattern: string, arn: string): boolean {
  if (pattern === '*' || pattern === arn) return true;
  const [ours, theirs] = [partsOf(pattern), partsOf(arn)];
  if (!ours) return false;
  // An ARN that is wholly unknown may well be one that a wildcard covers.
  if (!theirs) return ours.resource.includes('*') && TOKEN.test(arn) && !arn.includes(':');
  const isSamePlace = ours.place.every(
    (part, at) => isOpen(theirs.place[at]!) || isOpen(part) || matchesGlob(part, theirs.place[at]!),
  );
  return isSamePlace && mayCoverResource(ours.resource, theirs.resource);
}

function mayCoverResource(pattern: string, resource: string): boolean {
  const actual = resource.endsWith(RANDOM_SUFFIX) ? pattern.replace(/-[A-Za-z0-9]{6}$/, RANDOM_SUFFIX) : pattern;
  if (matchesGlob(actual, resource)) return true;
  if (!pattern.includes('*')) return false;
  // From where the two part, one must reach an unknown before they contradict each other.
  const piecesOf = (text: string): string[] => text.match(/<[^>]*>|[^]/g) ?? [];
  const [left, right] = [piecesOf(pattern), piecesOf(resource)];
  const parting = left.findIndex((piece, at) => piece !== right[at]);
  const [restOfOurs, restOfTheirs] = [left.slice(parting).join(''), right.slice(parting).join('')];
  if (!TOKEN.test(restOfOurs + restOfTheirs)) return false;
  const [ours, theirs] = [restOfOurs.split(/[*?<]/)[0]!, restOfTheirs.split('<')[0]!];
  return ours.startsWith(theirs) || theirs.startsWith(ours);
}

/** IAM's wildcards: `*` for any run of characters and `?` for one. */
export function matchesGlob(pattern: string, text: string): boolean {
  const [first = '', ...others] = pattern.split('*');
  const isAt = (piece: string, start: number): boolean =>
    start + piece.length <= text.length && piece.split('').every((one, at) => one === '?' || one === text[start + at]);
  const last = others.pop();
  if (!isAt(first, 0)) return false;
  if (last === undefined) return first.length === text.length;
  let position = first.length;
  for (const piece of others) {
    while (position <= text.length && !isAt(piece, position)) position++;
    position += piece.length;
  }
  return position <= text.length - last.length && isAt(last, text.length - last.length);
}

/** A pattern that stops early covers all that could follow. */
function partsOf(text: string): { place: string[]; resource: string } | undefined {
  const [prefix, partition = '*', service = '*', region = '*', account = '*', ...resource] = text.split(':');
  return prefix === 'arn'
    ? { place: [partition, service, region, account], resource: resource.join(':') || '*' }
    : undefined;
}

function arn(service: string, resource: string): string {
  return `arn:*:${service}:*:*:${resource}`;
}

/** A value that is unknown as a whole may be an ARN itself. */
function whole(text: string): string[] {
  return /^<[^>]*>$/.test(text) ? [text] : [];
}

function isOpen(part: string): boolean {
  return part === '*' || TOKEN.test(part);
}

function isList(parameter: Parameter | undefined): boolean {
  return parameter?.Type.includes('List') ?? false;
}
