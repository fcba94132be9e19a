import { Lazy, SecretValue, Stack, StringConcat, Token, Tokenization } from 'aws-cdk-lib';
import type { IResolvable, IResolveContext } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { Failure } from '../../core/contract/failure';
import { isMapping } from '../../core/contract/schema';
import { displayPath, mapChildren, type Path } from '../../core/objects/tree';
import { SecretSource } from '../secret-source';
import { plain, withoutUndefined } from './plain';

/** CloudFormation pastes these into text as they are. The name inside may be a token. */
const SSM_REFERENCE = /\{\{resolve:ssm:(?:\$\{[^{}]*\}|[^{}$])*\}\}/g;
const SECRET_REFERENCE = /\{\{resolve:(secretsmanager|ssm-secure):/;

/** Stands for a token whose value only CloudFormation knows. */
const DEPLOY_TIME = Symbol('deploy time');

interface Position {
  readonly path: Path;
  /** Only in a token's result does `{ Ref: ... }` mean an intrinsic function. */
  readonly inToken?: boolean;
}

/**
 * Takes the tokens out of one resource's content, so that it can travel as JSON text. A string that is known only at
 * deployment becomes a `{{parameter:...}}`, which the handler fills in after parsing, so no value can break the JSON.
 * Such a number stays a token, which the CDK joins into the text without quotes.
 */
export class Encoder {
  readonly parameters: Map<string, string>;
  readonly secrets: Map<string, SecretSource>;
  private context!: IResolveContext;

  constructor(
    scope: IConstruct,
    parameters: Readonly<Record<string, string>> = {},
    secrets: Readonly<Record<string, SecretSource>> = {},
  ) {
    this.parameters = new Map(Object.entries(parameters));
    this.secrets = new Map(Object.entries(secrets));
    // Only a token is ever handed a context.
    Stack.of(scope).resolve(Lazy.uncachedAny({ produce: (context) => void (this.context = context) }));
  }

  /** `content` must have been through `plain`. */
  encode<T>(content: T): T {
    return this.value(content, { path: [] }) as T;
  }

  private value(value: unknown, at: Position): unknown {
    if (typeof value === 'string') return this.text(value, at);
    if (typeof value === 'number') {
      const token = Tokenization.reverseNumber(value);
      const known = token ? this.evaluate(token, at) : value;
      if (known === DEPLOY_TIME) return value;
      return typeof known === 'string' ? Number(known) : known;
    }
    const listToken = Array.isArray(value) && Token.isUnresolved(value) && Tokenization.reverseList(value);
    if (listToken) {
      const known = this.evaluate(listToken, at);
      if (known !== DEPLOY_TIME) return known;
      throw refuse(at, 'is a list that is known only at deployment', 'Pick items with Fn.select, or use Fn.join.');
    }
    if (at.inToken && isIntrinsic(value)) return this.parameter(Token.asString(value));
    const keyed = isMapping(value)
      ? Object.fromEntries(Object.entries(value).map(([key, child]) => [this.key(key, at), child]))
      : value;
    return withoutUndefined(mapChildren(keyed, at.path, (child) => this.value(child, at)));
  }

  private key(key: string, at: Position): string {
    const resolved: unknown = this.context.resolve(key);
    if (typeof resolved === 'string') return resolved;
    throw refuse(at, 'has a key that is known only at deployment', 'Only values can be.');
  }

  private text(raw: string, at: Position): unknown {
    refuseSecretValue(raw, at);
    const text = raw.replace(SSM_REFERENCE, (reference) => this.parameter(reference));
    const fragments = Tokenization.reverseString(text);
    if (fragments.tokens.length === 0) return text;
    // A token that is a whole value may stand for any type. A number inside text has another form.
    if (fragments.length === 1 && text.startsWith('${')) return this.token(fragments.firstToken!, at);
    return fragments.mapTokens({ mapToken: (token) => String(this.token(token, at) ?? '') }).join(new StringConcat());
  }

  private token(token: IResolvable, at: Position): unknown {
    if (token instanceof SecretSource) return `{{secret:${nameIn(this.secrets, token)}}}`;
    const known = this.evaluate(token, at);
    return known === DEPLOY_TIME ? this.parameter(Token.asString(token)) : known;
  }

  /** One step only: resolving in full would turn a reference to another stack into a local one. */
  private evaluate(token: IResolvable, at: Position): unknown {
    if (SecretValue.isSecretValue(token)) throw secretValueFailure(at);
    const result: unknown = token.resolve(this.context);
    if (!isIntrinsic(result)) return this.value(plain(result), { ...at, inToken: true });
    refuseSecretValue(JSON.stringify(this.context.resolve(result)), at);
    return DEPLOY_TIME;
  }

  private parameter(value: string): string {
    return `{{parameter:${nameIn(this.parameters, value)}}}`;
  }
}

/** JSON in ASCII, because CloudFormation has been seen to turn other characters into question marks. */
export function toJsonText(value: unknown): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u007f-\uffff]/g, escape);
}

/** Whether encoded content, or one value of it, waits for a number from CloudFormation. */
export function hasDeployTimeNumber(text: string): boolean {
  return Tokenization.reverseString(text).tokens.length > 0;
}

function nameIn<T>(declared: Map<string, T>, value: T): string {
  for (const [name, other] of declared) if (other === value) return name;
  let number = 1;
  while (declared.has(`cdk${number}`)) number++;
  declared.set(`cdk${number}`, value);
  return `cdk${number}`;
}

function isIntrinsic(value: unknown): boolean {
  const keys = isMapping(value) ? Object.keys(value) : [];
  return keys.length === 1 && /^(Ref$|Fn::)/.test(keys[0]!);
}

function refuseSecretValue(text: string, at: Position): void {
  if (SECRET_REFERENCE.test(text)) throw secretValueFailure(at);
}

function secretValueFailure(at: Position): Failure {
  return refuse(
    at,
    'is a SecretValue, which CloudFormation does not resolve for custom resources',
    'Use SecretSource.fromSecretsManager() or SecretSource.fromSsmParameter().',
  );
}

function refuse({ path }: Position, problem: string, remedy: string): Failure {
  return new Failure(`${displayPath(path) || 'The content'} ${problem}`, { remedy });
}
