import { mapStrings, type Path } from '../basics/tree';
import type { Mapping } from '../contract/schema';
import type { Types, TypeWord } from '../contract/types';
import { field } from '../objects/object';
import { isList } from '../objects/parse';
import { plainScalar } from '../yaml/scalars';

export type Scalar = string | number | boolean | null;

export const BOOLEAN = /^(true|false)$/;
export const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?$/;

/** The part of `types` that describes what is at `path`. */
export function typesAt(types: Types | undefined, path: Readonly<Path>): Types | undefined {
  const step = (outer: Types | undefined, key: string | number): Types | undefined =>
    typeof outer === 'object' ? field<Types>(outer, key) : outer;
  return path.reduce(step, types);
}

export function wordAt(types: Types | undefined, path: Readonly<Path>): TypeWord {
  const word = typesAt(types, path);
  return typeof word === 'string' ? word : 'any';
}

/** The scalar that the template has for this text. Undefined if the word leaves that to a guess. */
export function writtenScalar(text: string, word: TypeWord): Scalar | undefined {
  if (word === 'any') return undefined;
  let value: unknown = text;
  if (word === 'unquoted' && text !== '') value = plainScalar(text);
  if (word === 'number' && NUMBER.test(text)) value = Number(text);
  if (word === 'boolean' && BOOLEAN.test(text)) value = text === 'true';
  const losesDigits =
    typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) || isLongInteger(text);
  return losesDigits ? text : (value as Scalar);
}

function isLongInteger(text: string): boolean {
  return /^[-+]?\d+$/.test(text) && !Number.isSafeInteger(Number(text));
}

/** An entry's content with its nulls back, which no schema has a say in. */
export function withNulls(content: Mapping, types: Types): Mapping {
  const restore = (text: string, path: Readonly<Path>): Scalar =>
    writtenScalar(text, wordAt(types, path)) === null ? null : text;
  return mapStrings(content, restore) as Mapping;
}

/** The types of each object in an entry's content, in order, with lists flattened. */
export function typesOfObjects(content: Mapping, types: Types | undefined): (Types | undefined)[] {
  if (!isList(content)) return [types];
  const items = (content.items ?? []) as Mapping[];
  return items.flatMap((item, index) => typesOfObjects(item, typesAt(types, ['items', index])));
}
