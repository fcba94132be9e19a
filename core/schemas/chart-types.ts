import { displayPath, forEachString, mapChildren, type Path } from '../basics/tree';
import { isMapping, type Mapping } from '../contract/schema';
import { field } from '../objects/object';
import { childSchemas, expandSchemas, type Schema, typesOf } from './openapi';
import { hasAmbiguousScalars } from './retype';

/** What a chart says about the types of its values. */
export interface ChartTypes {
  /** The chart's values.schema.json. */
  readonly schema?: Schema;
  /** The chart's values.yaml. */
  readonly defaults?: unknown;
  /** The subcharts, by the key that holds their values: the alias, else the name. */
  readonly subcharts: ReadonlyMap<string, ChartTypes>;
}

/** The values that look like a number or a boolean, and whose writer had no way to say whether they are one. */
export interface OpenTypes {
  /** Scalars that CloudFormation sent as text. Each has a guessed type, which stays if the chart gives none. */
  readonly scalars: readonly Path[];
  /** Values that were a `{{parameter:X}}` and nothing else. Each stays text if the chart gives no type. */
  readonly parameters: readonly Path[];
}

export interface TypedValues {
  readonly values: Mapping;
  /** The numbers and booleans that rest on a guess. */
  readonly guessed: string[];
}

type Type = 'string' | 'number' | 'boolean';

/** Where a mapping has text that may have been a number or a boolean. */
export function openScalarsIn(mapping: unknown): Path[] {
  const paths: Path[] = [];
  forEachString(mapping, (text, path) => hasAmbiguousScalars(text) && paths.push([...path]));
  return paths;
}

/** Settles each open type by the chart's schema, then by its defaults. */
export function withChartTypes(values: Mapping, open: OpenTypes, chart: ChartTypes): TypedValues {
  const keysOf = (paths: readonly Path[]): Set<string> => new Set(paths.map((one) => JSON.stringify(one)));
  const [scalars, parameters] = [keysOf(open.scalars), keysOf(open.parameters)];
  const guessed: string[] = [];
  const path: Path = [];
  const settle = (value: unknown): unknown => {
    if (typeof value === 'object') return mapChildren(value, path, settle);
    const key = JSON.stringify(path);
    if (!scalars.has(key) && !parameters.has(key)) return value;
    const text = String(value);
    const type = typeAt(chart, path, text);
    if (type === undefined && typeof value !== 'string') guessed.push(displayPath(path));
    if (type === undefined) return value;
    if (type === 'string') return text;
    if (type === 'boolean') return text === 'true';
    const isExact = Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
    return isExact && (scalars.has(key) || helmPrintsUnchanged(text)) ? Number(text) : text;
  };
  return { values: settle(values) as Mapping, guessed };
}

/** Helm holds every number as a float, and prints 1000000 as 1e+06. */
function helmPrintsUnchanged(text: string): boolean {
  const size = Math.abs(Number(text));
  return keepsItsDigits(text) && size < 1e6 && (size >= 1e-4 || size === 0);
}

function keepsItsDigits(text: string): boolean {
  return String(Number(text)) === text;
}

/** The type that the chart gives to this text. Undefined if neither its schema nor its defaults decide. */
function typeAt(root: ChartTypes, path: Readonly<Path>, text: string): Type | undefined {
  const other = text === 'true' || text === 'false' ? 'boolean' : 'number';
  const places = placesOf(root, path);
  for (const [{ schema }, inner] of places) {
    const types = schemaTypesAt(schema, inner);
    const mayBeOther = types.has(other) || (other === 'number' && types.has('integer') && !text.includes('.'));
    if (mayBeOther !== types.has('string')) return mayBeOther ? other : 'string';
  }
  for (const [{ defaults }, inner] of places) {
    const usual = defaultAt(defaults, inner);
    if (typeof usual === other) return other === 'boolean' || keepsItsDigits(text) ? other : 'string';
    // A default of "" does not make a boolean text: charts write "" for an unset switch, and a template reads the text
    // "false" as true.
    if (typeof usual === 'string' && (usual !== '' || other === 'number')) return 'string';
  }
  return undefined;
}

/** Each chart that sees a value, outermost first, with the path under which it does. */
function placesOf(chart: ChartTypes, path: Readonly<Path>): [ChartTypes, Readonly<Path>][] {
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
