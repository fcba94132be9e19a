import { displayPath, mapChildren, type Path } from '../basics/tree';
import { isMapping, type Mapping } from '../contract/schema';
import { field } from '../objects/object';
import type { Guess } from './guesses';
import { childSchemas, expandSchemas, type Schema, typesOf } from './openapi';

/** What a chart says about the types of its values. */
export interface ChartTypes {
  /** The chart's values.schema.json. */
  readonly schema?: Schema;
  /** The chart's values.yaml. */
  readonly defaults?: unknown;
  /** The subcharts, by the key that holds their values: the alias, else the name. */
  readonly subcharts: ReadonlyMap<string, ChartTypes>;
}

/** The values that are or look like a number or a boolean, and on whose type the chart has a say. */
export interface OpenTypes {
  /** Scalars that CloudFormation sent as text. Each has a guessed type, which stays if the chart gives none. */
  readonly scalars: readonly Path[];
  /** Text that a parameter or a function gave as a whole value. Each stays text if the chart gives no type. */
  readonly parameters: readonly Path[];
  /** Values whose type `Types` states. */
  readonly stated?: readonly StatedValue[];
}

export interface StatedValue {
  readonly path: Path;
  /** As the template spells it. */
  readonly text: string;
  /** The template has the value itself, so only a schema that would refuse it changes its type, and no default. */
  readonly isLiteral: boolean;
}

export interface TypedValues {
  readonly values: Mapping;
  readonly guesses: Guess[];
  /** The values that keep their type although the chart's default shows that another was probably meant. */
  readonly surprises: { readonly path: Path; readonly message: string }[];
}

type Type = 'string' | 'number' | 'boolean';

/** Each chart that sees a value, outermost first, with the path under which it does. */
type Places = [ChartTypes, Readonly<Path>][];

/** Settles each open type by the chart's schema, then by its defaults. */
export function withChartTypes(values: Mapping, open: OpenTypes, chart: ChartTypes): TypedValues {
  const keysOf = (paths: readonly Path[]): Set<string> => new Set(paths.map((one) => JSON.stringify(one)));
  const [scalars, parameters] = [keysOf(open.scalars), keysOf(open.parameters)];
  const statedAt = new Map(open.stated?.map((one) => [JSON.stringify(one.path), one]));
  const [guesses, surprises]: [Guess[], TypedValues['surprises']] = [[], []];
  const path: Path = [];
  const settle = (value: unknown): unknown => {
    if (typeof value === 'object') return mapChildren(value, path, settle);
    const key = JSON.stringify(path);
    const stated = statedAt.get(key);
    if (!stated && !scalars.has(key) && !parameters.has(key)) return value;
    const [text, places] = [String(value), placesOf(chart, path)];
    const spelling = stated?.text ?? text;
    const required = typeBySchema(places, text);
    if (required) return converted(value, spelling, required);

    const usual = stated?.isLiteral ? undefined : typeByDefault(places, text);
    const typed = usual ? converted(value, spelling, usual) : value;
    // Only a template that states a number, or a chart that has one there, may have it printed in Helm's way.
    const mayPrintOtherwise = stated || (usual && scalars.has(key));
    const result = typeof typed === 'number' && !mayPrintOtherwise && !helmPrintsUnchanged(text) ? text : typed;
    if (!stated && (!usual || result !== typed)) {
      guesses.push({ path: displayPath(path), type: typeof result, isParameter: parameters.has(key) });
    }
    const message = usual ? undefined : surpriseIn(result, spelling, places);
    if (message) surprises.push({ path: [...path], message });
    return result;
  };
  return { values: settle(values) as Mapping, guesses, surprises };
}

function converted(value: unknown, spelling: string, type: Type): unknown {
  if (type === 'string') return spelling;
  if (type === 'boolean') return String(value) === 'true';
  return Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

/** What to say of a value that the chart will not read as it seems. */
function surpriseIn(value: unknown, spelling: string, places: Places): string | undefined {
  const usual = places.map(([{ defaults }, inner]) => defaultAt(defaults, inner)).find((one) => one !== undefined);
  if (value === 'false' && (typeof usual === 'boolean' || usual === '' || usual === null)) {
    return 'is text, which a chart takes for true. For a switch, write false without quotes, or choose it with Fn::If';
  }
  const isMisprinted = typeof value === 'number' && typeof usual === 'string' && !helmPrintsUnchanged(spelling);
  return isMisprinted
    ? 'is a number that Helm prints with other digits, where the chart has text. Quote it'
    : undefined;
}

/** Helm holds every number as a float, and prints 1000000 as 1e+06. */
export function helmPrintsUnchanged(text: string): boolean {
  const size = Math.abs(Number(text));
  return keepsItsDigits(text) && size < 1e6 && (size >= 1e-4 || size === 0);
}

function keepsItsDigits(text: string): boolean {
  return String(Number(text)) === text;
}

function otherTypeOf(text: string): Type {
  return text === 'true' || text === 'false' ? 'boolean' : 'number';
}

/** The one type that the chart's schema allows for this text. Undefined if it allows both or neither. */
function typeBySchema(places: Places, text: string): Type | undefined {
  const other = otherTypeOf(text);
  for (const [{ schema }, inner] of places) {
    const types = schemaTypesAt(schema, inner);
    const mayBeOther = types.has(other) || (other === 'number' && types.has('integer') && !text.includes('.'));
    if (mayBeOther !== types.has('string')) return mayBeOther ? other : 'string';
  }
  return undefined;
}

function typeByDefault(places: Places, text: string): Type | undefined {
  const other = otherTypeOf(text);
  for (const [{ defaults }, inner] of places) {
    const usual = defaultAt(defaults, inner);
    if (typeof usual === other) return other === 'boolean' || keepsItsDigits(text) ? other : 'string';
    // A default of "" does not make a boolean text: charts write "" for an unset switch, and a template reads the text
    // "false" as true.
    if (typeof usual === 'string' && (usual !== '' || other === 'number')) return 'string';
  }
  return undefined;
}

function placesOf(chart: ChartTypes, path: Readonly<Path>): Places {
  const inner = [...chart.subcharts].flatMap(([key, subchart]) => {
    if (path[0] === 'global') return placesOf(subchart, path);
    return path[0] === key ? placesOf(subchart, path.slice(1)) : [];
  });
  return [[chart, path], ...inner];
}

function schemaTypesAt(root: Schema | undefined, path: Readonly<Path>): Set<string> {
  const expand = (schemas: Schema[]): Schema[] =>
    expandSchemas(schemas, (ref) => (ref.startsWith('#') ? field(root, ...ref.split('/').slice(1)) : undefined));
  const schemas = path.reduce((outer, step) => expand(childSchemas(outer, step)), expand(root ? [root] : []));
  const ofOptions = schemas.flatMap((schema) => [schema.enum ?? []].flat()).map((option) => typeof option);
  return new Set([...schemas.flatMap(typesOf), ...ofOptions]);
}

/** The chart's default at `path`. Where a list in the defaults is too short, its first item is used. */
function defaultAt(defaults: unknown, path: Readonly<Path>): unknown {
  return path.reduce<unknown>((value, step) => {
    if (Array.isArray(value)) return typeof step === 'number' ? (value[step] ?? value[0]) : undefined;
    return isMapping(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }, defaults);
}
