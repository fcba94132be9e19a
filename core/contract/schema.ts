import * as v from 'valibot';
import { Failure } from './failure';
import { nearest } from './nearest';

export type Mapping = Record<string, unknown>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const text = v.pipe(v.string('must be text'), v.nonEmpty('must not be empty'));

export const mapping = v.custom<Mapping>(isMapping, 'must be a mapping');

/** CloudFormation sends booleans as text. */
export const flag = v.pipe(
  v.custom<boolean | string>(
    (value) => typeof value !== 'object' && /^(true|false)$/i.test(String(value)),
    'must be true or false',
  ),
  v.transform((value) => String(value).toLowerCase() === 'true'),
);

export function choice<const T extends readonly string[]>(options: T): v.PicklistSchema<T, string> {
  return v.picklist(options, `must be one of ${options.join(', ')}`);
}

export function list<T extends v.GenericSchema>(item: T): v.ArraySchema<T, string> {
  return v.array(item, 'must be a list');
}

type Keyed<T extends v.GenericSchema> = v.GenericSchema<
  Record<string, v.InferInput<T>>,
  Record<string, v.InferOutput<T>>
>;

/** A mapping whose keys are names that the user chooses. */
export function named<T extends v.GenericSchema>(value: T): Keyed<T> {
  const name = v.pipe(v.string(), v.regex(/^[\w.-]+$/, 'is not a valid name: use letters, digits, ".", "_" and "-"'));
  return v.pipe(mapping, v.record(name, value)) as unknown as Keyed<T>;
}

/** A mapping with fixed keys, where an unknown key is answered with the nearest valid one. */
export function fields<const T extends v.ObjectEntries>(
  entries: T,
): v.GenericSchema<v.InferInput<v.ObjectSchema<T, undefined>>, v.InferOutput<v.ObjectSchema<T, undefined>>> {
  const valid = Object.keys(entries);
  const knownKeys = v.rawCheck<Mapping>(({ dataset, addIssue }) => {
    if (!dataset.typed) return;
    for (const [key, value] of Object.entries(dataset.value)) {
      if (valid.includes(key)) continue;
      addIssue({
        message: `is not a known property. Did you mean ${nearest(key, valid)}?`,
        path: [{ type: 'object', origin: 'key', input: dataset.value, key, value }],
      });
    }
  });
  return v.pipe(mapping, knownKeys, v.object(entries, 'is required')) as never;
}

/**
 * Picks the schema by the value's shape, so that an error speaks of the form that was written. The build reads `forms`
 * for the JSON Schema.
 */
export function oneOf<T extends v.GenericSchema>(forms: readonly T[], pick: (value: unknown) => T): v.LazySchema<T> {
  return Object.assign(v.lazy(pick), { forms });
}

export function mappingOr<A extends v.GenericSchema, B extends v.GenericSchema>(
  ifMapping: A,
  otherwise: B,
): v.LazySchema<A | B> {
  return oneOf<A | B>([ifMapping, otherwise], (value) => (isMapping(value) ? ifMapping : otherwise));
}

export function listOr<A extends v.GenericSchema, B extends v.GenericSchema>(
  item: A,
  otherwise: B,
): v.LazySchema<v.ArraySchema<A, string> | B> {
  const ifList = list(item);
  return oneOf<typeof ifList | B>([ifList, otherwise], (value) => (Array.isArray(value) ? ifList : otherwise));
}

/** Checks a mapping against `ifAny` if it has any of `keys`, and else against `otherwise`. */
export function withKeyOr<A extends v.GenericSchema, B extends v.GenericSchema>(
  keys: readonly string[],
  ifAny: A,
  otherwise: B,
): v.LazySchema<A | B> {
  return oneOf<A | B>([ifAny, otherwise], (value) => (keys.some((key) => key in Object(value)) ? ifAny : otherwise));
}

export interface PropertyProblem {
  readonly path: readonly (string | number)[];
  readonly message: string;
}

export class InvalidProperties extends Failure {
  constructor(readonly problems: readonly PropertyProblem[]) {
    super(problems.map(describeProblem).join(' '));
  }
}

function describeProblem({ path, message }: PropertyProblem): string {
  const where = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
  return `${where.slice(1) || 'Properties'} ${message.replace(/([^.?])$/, '$1.')}`;
}

/** Messages never quote a value: it could be a secret. */
export function parse<T extends v.GenericSchema>(schema: T, input: unknown): v.InferOutput<T> {
  const result = v.safeParse(schema, input, { message: 'is not valid' });
  if (result.success) return result.output;
  throw new InvalidProperties(
    result.issues.map((issue) => ({
      path: issue.path?.map((step) => step.key as string | number) ?? [],
      message: issue.message,
    })),
  );
}
