import { isIPv4 } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../contract/failure';
import { isMapping } from '../../contract/schema';
import { concatenate, Unknown, unknownNames } from './unknown';

type PureFunction = (argument: unknown) => unknown;

/** The intrinsic functions whose result depends on their evaluated argument alone. */
export const PURE_FUNCTIONS: Readonly<Record<string, PureFunction>> = {
  'Fn::Base64': whenKnown((argument) => Buffer.from(asText(argument)).toString('base64')),
  'Fn::Cidr': whenKnown((argument) => {
    const [block, count, hostBits] = asList(argument, 3);
    return cidr(asText(block), Number(count), Number(hostBits));
  }),
  'Fn::Equals': whenKnown((argument) =>
    isDeepStrictEqual(...(asList(argument, 2).map(stringify) as [unknown, unknown])),
  ),
  'Fn::Not': whenKnown((argument) => !asBoolean(asList(argument, 1)[0])),
  'Fn::And': decidedBy(false),
  'Fn::Or': decidedBy(true),
  'Fn::Split': whenKnown((argument) => {
    const [separator, text] = asList(argument, 2);
    return asText(text).split(asText(separator));
  }),
  'Fn::Join': (argument) => {
    const [separator, items] = asList(argument, 2);
    if (items instanceof Unknown) return new Unknown(items.names);
    return concatenate(asList(items).map(asTextOrUnknown), asText(separator));
  },
  'Fn::Length': (argument) =>
    argument instanceof Unknown
      ? new Unknown(argument.names)
      : asList(argument).filter((item) => item !== undefined).length,
  'Fn::ToJsonString': (argument) => {
    if (argument instanceof Unknown) return new Unknown(argument.names);
    if (typeof argument !== 'object') throw new Failure('needs a mapping or a list');
    const json = JSON.stringify(Array.isArray(argument) ? argument.filter((item) => item !== undefined) : argument);
    const names = unknownNames(argument);
    return names.length > 0 ? new Unknown(names, json) : json;
  },
  'Fn::Select': (argument) => {
    const [index, items] = asList(argument, 2);
    if (index instanceof Unknown || items instanceof Unknown) return new Unknown(unknownNames(argument));
    const list = asList(items);
    if (/^\d+$/.test(asText(index)) && Number(index) < list.length) return list[Number(index)];
    throw new Failure(`asks for item ${asText(index)} of a list of ${list.length}. The first is item 0`);
  },
};

function whenKnown(apply: PureFunction): PureFunction {
  return (argument) => {
    const names = unknownNames(argument);
    return names.length > 0 ? new Unknown(names) : apply(argument);
  };
}

/** One operand with the deciding value settles the result, whatever the unknown ones are. */
function decidedBy(deciding: boolean): PureFunction {
  return (argument) => {
    const operands = asList(argument);
    if (operands.length < 2 || operands.length > 10) throw new Failure('needs a list of 2 to 10 conditions');
    const known = operands.filter((operand) => !(operand instanceof Unknown)).map(asBoolean);
    if (known.includes(deciding)) return deciding;
    return known.length < operands.length ? new Unknown(unknownNames(operands)) : !deciding;
  };
}

function cidr(block: string, count: number, hostBits: number): string[] {
  const [, address = '', prefix] = /^(.*)\/(\d|[12]\d|3[0-2])$/.exec(block) ?? [];
  if (!isIPv4(address)) throw new Failure('needs an IPv4 block, such as 10.0.0.0/16');
  const blockSize = 2 ** (32 - Number(prefix));
  const valid = Number.isInteger(count) && count >= 1 && count <= 256 && Number.isInteger(hostBits) && hostBits >= 0;
  if (!valid || count * 2 ** hostBits > blockSize) {
    throw new Failure(`cannot make ${count} blocks with ${hostBits} host bits out of ${block}`);
  }
  const given = address.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);
  return Array.from({ length: count }, (_, index) => {
    const start = given - (given % blockSize) + index * 2 ** hostBits;
    return `${[24, 16, 8, 0].map((shift) => (start >>> shift) & 255).join('.')}/${32 - hostBits}`;
  });
}

export function asList(value: unknown, length?: number): unknown[] {
  if (Array.isArray(value) && (length === undefined || value.length === length)) return value;
  throw new Failure(length === undefined ? 'needs a list' : `needs a list of ${length}`);
}

export function asText(value: unknown): string {
  if (value === undefined || typeof value === 'object') throw new Failure('needs text where it has something else');
  return String(value);
}

export function asTextOrUnknown(value: unknown): string | Unknown {
  return value instanceof Unknown ? value : asText(value);
}

function asBoolean(value: unknown): boolean {
  if (typeof value !== 'boolean') throw new Failure('needs a condition, such as Fn::Equals');
  return value;
}

/** Applies `change` to every scalar at any depth. Lists and mappings keep their shape, and unknowns stay. */
export function mapScalars(value: unknown, change: (scalar: unknown) => unknown): unknown {
  if (value instanceof Unknown) return value;
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, change));
  if (!isMapping(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapScalars(item, change)]));
}

/** Turns every scalar into text, as CloudFormation does to a custom resource's properties. */
export function stringify(value: unknown): unknown {
  return mapScalars(value, String);
}
