import { JsonNull, ResolutionTypeHint, Token, Tokenization, type IResolvable } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { displayPath, mapChildren, type Path, TOO_DEEP } from '../../core/basics/tree';
import { Failure } from '../../core/contract/failure';
import { LIMITS } from '../../core/contract/limits';
import { isMapping, type Mapping } from '../../core/contract/schema';

/**
 * A copy of the caller's value that holds JSON types only, with every token in its string or number form.
 * Later steps can then clone, merge and compare it, and the caller's own value is never changed.
 */
export function plain<T>(value: T, path: Path = []): T {
  if (path.length >= LIMITS.nestingDepth) throw new Failure(`The content's ${TOO_DEEP}, or it contains itself.`);
  // Python, Java and Go write null as `JsonNull`, because jsii drops their native null.
  if (value === JsonNull.INSTANCE) return null as T;
  if (Tokenization.isResolvable(value)) return tokenForm(value) as T;
  if (value instanceof Date) return value.toISOString() as T;
  if (!isJson(value)) {
    const found = Construct.isConstruct(value) ? `the construct ${value.node.path}` : describe(value);
    throw new Failure(`${displayPath(path) || 'The content'} is ${found}, which JSON cannot hold`, {
      remedy: 'Give text, a number, a boolean, a list or a plain object.',
    });
  }
  return mapChildren(withoutUndefined(value), path, (child) => plain(child, path)) as T;
}

export function withoutUndefined<T>(value: T): T {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined) as T;
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, child]) => child !== undefined)) as T;
}

/** A token, as the list or as an item, has nothing to look at and is passed on. */
export function mapList<T>(list: readonly T[] | undefined, convert: (item: T, index: number) => unknown): unknown {
  if (list === undefined || Token.isUnresolved(list)) return list;
  return list.map((item, index) => (Token.isUnresolved(item) ? item : convert(item, index)));
}

export function isIntrinsic(value: unknown): value is Mapping {
  const keys = isMapping(value) ? Object.keys(value) : [];
  return keys.length === 1 && /^(Ref$|Fn::)/.test(keys[0]!);
}

function tokenForm(token: IResolvable): unknown {
  if (token.typeHint === ResolutionTypeHint.NUMBER) return Token.asNumber(token);
  return token.typeHint === ResolutionTypeHint.STRING_LIST ? Token.asList(token) : Token.asString(token);
}

function isJson(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (!isMapping(value)) return !['function', 'symbol', 'bigint'].includes(typeof value);
  return isPlainObject(value);
}

export function isPlainObject(value: object): boolean {
  // The prototype is not compared with Object.prototype, because each realm has its own.
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function describe(value: unknown): string {
  return typeof value === 'number' ? String(value) : `a ${(value as object).constructor.name}`;
}
