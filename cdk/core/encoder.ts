import { CfnCondition, CfnJson, Fn, Lazy, SecretValue, Stack, StringConcat, Token, Tokenization } from 'aws-cdk-lib';
import type { IResolvable, IResolveContext } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { displayPath, mapChildren, type Path } from '../../core/basics/tree';
import { Failure } from '../../core/contract/failure';
import { isMapping, type Mapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import { SecretSource } from '../secret-source';
import { Choice, choiceIn } from './json-text';
import { isIntrinsic, plain, withoutUndefined } from './plain';
import { childShape, type Shape } from './shapes';

/** CloudFormation pastes an SSM reference's value into text without escaping. The parameter's name may be a token. */
const SSM_REFERENCE = /\{\{resolve:ssm:(?:\$\{[^{}]*\}|[^{}$])*\}\}/g;
const SECRET_REFERENCE = /\{\{resolve:(secretsmanager|ssm-secure):/;
const GENERATED_NAME = /\{\{((?:secret|parameter):cdk\d+)[|}]/g;
const CONDITION_FUNCTION = /^Fn::(Equals|And|Or|Not)$/;

/** A token's text in a URL, in another case, at each offset in base64, or taken out of its list. */
const SPOILT_TOKEN = /%7BToken(%5B|\[)|\$\{(token|TOKEN)\[|JHtUb2tlbl|R7VG9rZW5b|ke1Rva2VuW|#\{Token\[/;

/** Stands for a token whose value only CloudFormation knows. */
const DEPLOY_TIME = Symbol('deploy time');

interface Position {
  readonly path: Path;
  readonly shape: Shape;
  /** Only in a token's result does `{ Ref: ... }` mean an intrinsic function. */
  readonly inToken?: boolean;
  /**
   * Wraps a value so that it is empty unless the enclosing condition's branches are taken. The value may refer to a
   * resource that exists only under that condition.
   */
  readonly guard?: (value: string) => string;
}

export interface EncoderOptions {
  readonly parameters?: Readonly<Record<string, string>>;
  readonly secrets?: Readonly<Record<string, SecretSource>>;
  /** For content that is to be read, not sent: what only CloudFormation knows stays a token. */
  readonly keepTokens?: boolean;
}

/**
 * Takes the tokens out of one resource's content, so that it can travel as JSON text. Text or a list that is known only
 * at deployment becomes a `{{parameter:...}}`, which the handler fills in after parsing, so no value can break the JSON.
 * A number stays a token, and any other value of a condition becomes a `Choice`. CloudFormation joins those in.
 */
export class Encoder {
  readonly parameters: Map<string, string>;
  readonly secrets: Map<string, SecretSource>;
  /**
   * Placeholder names such as `secret:cdk1`: the ones that this encoder made up, and the ones that the user's content
   * has.
   */
  private readonly generated = new Set<string>();
  private readonly written = new Set<string>();
  private context!: IResolveContext;

  constructor(
    private readonly scope: IConstruct,
    private readonly options: EncoderOptions = {},
  ) {
    this.parameters = new Map(Object.entries(options.parameters ?? {}));
    this.secrets = new Map(Object.entries(options.secrets ?? {}));
    // The CDK hands a resolve context only to a token, so resolve a dummy token to capture one.
    Stack.of(scope).resolve(Lazy.uncachedAny({ produce: (context) => void (this.context = context) }));
    for (const [name, value] of this.parameters) {
      if (!mayBeAbsent(this.context.resolve(value))) continue;
      throw refuse({ path: ['parameters', name] }, 'can be Aws.NO_VALUE', "Give '' in its place.");
    }
  }

  /** `content` must have been through `plain`. */
  encode<T>(content: T, shape: Shape = true): T {
    const encoded = this.value(content, { path: [], shape }) as T;
    const clash = [...this.written].find((name) => this.generated.has(name));
    if (!clash) return encoded;
    const remedy = `Declare it in ${clash.split(':')[0]}s, or give it another name.`;
    throw new Failure(`{{${clash}}} is not declared, and would get the value of a token`, { remedy });
  }

  private value(value: unknown, at: Position): unknown {
    if (typeof value === 'string') return this.text(value, at);
    if (typeof value === 'number') {
      const token = Tokenization.reverseNumber(value);
      const known = token ? this.evaluate(token, at) : value;
      if (known === DEPLOY_TIME) return value;
      return typeof known === 'string' && !choiceIn(known) ? Number(known) : known;
    }
    const listToken =
      Array.isArray(value) && value.length === 1 && Token.isUnresolved(value) && Tokenization.reverseList(value);
    if (listToken) return this.token(listToken, at);
    if (at.inToken && isIntrinsic(value)) return this.token(Token.asAny(value), at);
    if (isMapping(value)) return this.mapping(value, at);
    return withoutUndefined(mapChildren(value, at.path, (child) => this.value(child, at)));
  }

  private mapping(mapping: Mapping, at: Position): Mapping {
    const keyed = Object.fromEntries(Object.entries(mapping).map(([key, child]) => [this.key(key, at), child]));
    const encode = (child: unknown, key: string | number): unknown =>
      this.value(child, { ...at, shape: childShape(at.shape, { [key]: child }, String(key)) ?? true });
    return withoutUndefined(mapChildren(keyed, at.path, encode) as Mapping);
  }

  private key(key: string, at: Position): string {
    if (!Token.isUnresolved(key) && !key.includes('{{') && !SPOILT_TOKEN.test(key)) return key;
    const encoded = this.text(key, { ...at, shape: 'text' }, true) as string;
    if (encoded === key || !encoded.includes('{{secret:')) return encoded;
    throw refuse(at, 'has a SecretSource in a key', 'Only values can be secret.');
  }

  private text(raw: string, at: Position, asText = false): unknown {
    refuseSecretValue(raw, at);
    if (SPOILT_TOKEN.test(raw)) {
      throw refuse(
        at,
        'holds a token or SecretSource that was changed as if it were text, though its value comes later',
        "Use Fn.base64 or Fn.join, or a SecretSource's urlEncoded or base64Encoded.",
      );
    }
    for (const [, name] of raw.matchAll(GENERATED_NAME)) this.written.add(name!);
    const text = raw.replace(SSM_REFERENCE, (reference) => this.parameter(reference, at));
    const fragments = Tokenization.reverseString(text);
    if (fragments.tokens.length === 0) return text;
    // A token that is a whole value may stand for any type. A number inside text has another form.
    if (!asText && fragments.length === 1 && text.startsWith('${')) return this.token(fragments.firstToken!, at);
    return fragments.mapTokens({ mapToken: (token) => this.partOfText(token, at) }).join(new StringConcat());
  }

  private token(token: IResolvable, at: Position): unknown {
    if (token instanceof SecretSource) return this.secret(token._asWholeValue());
    const known = this.evaluate(token, at);
    return known === DEPLOY_TIME ? this.parameter(Token.asString(token), at) : known;
  }

  private partOfText(token: IResolvable, at: Position): string {
    if (token instanceof SecretSource) return this.secret(token);
    const asText = (value: unknown): string => {
      const choice = choiceIn(value);
      if (choice) return Token.asString(Fn.conditionIf(choice.condition, ...both(choice.branches.map(asText))));
      if (typeof value !== 'object' || value === null) return String(value ?? '');
      throw refuse(at, 'has a list or mapping in the middle of text', 'Use Fn.join or Stack.toJsonString.');
    };
    // Read without parameters first, since a choice inside text becomes one parameter as a whole.
    const choice = this.reader().token(token, { ...at, shape: true });
    return choiceIn(choice) ? this.parameter(asText(choice), at) : asText(this.token(token, at));
  }

  /** Resolves a token by one step. Resolving in full would turn a reference to another stack into a local one. */
  private evaluate(token: IResolvable, at: Position): unknown {
    if (SecretValue.isSecretValue(token)) throw secretValueFailure(at);
    if (token instanceof CfnCondition) return this.choose([token.logicalId, true, false], at);
    if (token instanceof CfnJson) throw refuse(at, 'is a CfnJson', 'Give its value directly. Keys can hold tokens.');
    const result: unknown = token.resolve(this.context);
    if (!isIntrinsic(result)) return this.value(plain(result), { ...at, inToken: true });
    refuseSecretValue(JSON.stringify(this.context.resolve(result)), at);
    const [name, argument] = Object.entries(result)[0]!;
    if (CONDITION_FUNCTION.test(name)) throw refuse(at, `is ${name}`, 'Put it in a CfnCondition, and give that.');
    if (name === 'Fn::If') return this.choose(argument as unknown[], at);
    return argument === 'AWS::NoValue' ? undefined : DEPLOY_TIME;
  }

  private choose([condition, ...branches]: unknown[], at: Position): unknown {
    const encodeWith = (encoder: Encoder): unknown[] =>
      branches.map((branch, taken) => {
        const guard = (value: string): string => {
          const guarded = Token.asString(
            Fn.conditionIf(condition as string, ...both(taken ? ['', value] : [value, ''])),
          );
          return at.guard?.(guarded) ?? guarded;
        };
        const encoded = encoder.value(plain(branch), { ...at, inToken: true, guard });
        return at.shape === 'text' && ['number', 'boolean'].includes(typeof encoded) ? String(encoded) : encoded;
      });
    const isText = (branch: unknown): boolean => typeof branch === 'string' && !choiceIn(branch);
    if (encodeWith(this.reader()).every(isText)) return DEPLOY_TIME;
    return Token.asString(new Choice(condition as string, encodeWith(this)));
  }

  /** An encoder that keeps tokens, for reading a value without adding parameters to this encoder. */
  private reader(): Encoder {
    return this.options.keepTokens ? this : new Encoder(this.scope, { keepTokens: true });
  }

  private parameter(value: string, { guard }: Position): string {
    if (this.options.keepTokens) return value;
    return `{{parameter:${this.nameIn('parameter', this.parameters, guard?.(value) ?? value)}}}`;
  }

  private secret({ _source, _filter }: SecretSource): string {
    return `{{secret:${this.nameIn('secret', this.secrets, _source)}${_filter ? `|${_filter}` : ''}}}`;
  }

  private nameIn<T>(kind: string, declared: Map<string, T>, value: T): string {
    for (const [name, other] of declared) if (other === value) return name;
    let number = 1;
    while (declared.has(`cdk${number}`)) number++;
    declared.set(`cdk${number}`, value);
    this.generated.add(`${kind}:cdk${number}`);
    return `cdk${number}`;
  }
}

function both(branches: readonly unknown[]): [unknown, unknown] {
  return [branches[0], branches[1]];
}

function mayBeAbsent(resolved: unknown): boolean {
  const branches = field<unknown[]>(resolved, 'Fn::If')?.slice(1) ?? [];
  return field(resolved, 'Ref') === 'AWS::NoValue' || branches.some(mayBeAbsent);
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

function refuse({ path }: Pick<Position, 'path'>, problem: string, remedy: string): Failure {
  return new Failure(`${displayPath(path) || 'The content'} ${problem}`, { remedy });
}
