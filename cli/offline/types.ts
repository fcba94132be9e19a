import { isScalar } from 'yaml';
import { displayPath, mapStrings } from '../../core/basics/tree';
import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { parseSyntax, type Syntax } from '../../core/cloudformation/template/syntax';
import { own, type TemplatePath, type TemplateSource } from '../../core/cloudformation/template/template';
import { isMapping, type Mapping } from '../../core/contract/schema';
import { chartTypesIn } from '../../core/helm/chart/declared-types';
import { field, type KubeObject } from '../../core/objects/object';
import { type ChartTypes, openScalarsIn, withChartTypes } from '../../core/schemas/chart-types';
import { guessTypes, hasAmbiguousScalars } from '../../core/schemas/retype';
import { asWritten } from './findings';
import type { Mistake, Outline } from './outline';
import type { KnownSchemas } from './schemas';

type Typing = (value: unknown) => { value: unknown; guessed: string[] };

const SILENT_CHART: ChartTypes = { subcharts: new Map() };

const syntaxes = new WeakMap<TemplateSource, Syntax>();

/** Finds the values that reach the cluster as something other than what was written. */
export class TypeCheck {
  private readonly syntax: Syntax;

  constructor(
    private readonly evaluator: Evaluator,
    private readonly schemas: KnownSchemas,
  ) {
    const { source } = evaluator;
    this.syntax = syntaxes.get(source) ?? parseSyntax(source.text, source.file);
    syntaxes.set(source, this.syntax);
  }

  mistakesIn({ id, properties }: Outline): Mistake[] {
    const asObject: Typing = (value) => {
      const { object, guessed } = this.schemas.retype(value as KubeObject);
      return { value: object, guessed };
    };
    const asText: Typing = (value) => ({ value, guessed: [] });
    const { Objects, Values, Version, Parameters, Chart } = properties;
    const chart = localChartTypes(Chart);
    const asValues: Typing = (value) => {
      const open = { scalars: openScalarsIn(value), parameters: [] };
      const { values, guessed } = withChartTypes(guessTypes(value).value as Mapping, open, chart ?? SILENT_CHART);
      return { value: values, guessed };
    };
    const unlessChart = chart ? '' : ', unless the chart gives the type';
    const layers = Array.isArray(Values)
      ? Values.map((layer, at) => [layer, ['Values', at]] as const)
      : [[Values, ['Values']] as const];
    const objects = (Array.isArray(Objects) ? Objects : []).flatMap((entry, at) => {
      const content = field<KubeObject>(entry, 'content');
      if (typeof content?.apiVersion !== 'string') return [];
      const hasSchema = this.schemas.has(content);
      return this.compare(
        id,
        content,
        ['Objects', at, 'content'],
        asObject,
        hasSchema ? '' : ', unless its CRD gives the type',
      );
    });
    return [
      ...objects,
      ...layers.flatMap(([layer, path]) =>
        isMapping(layer) ? this.compare(id, layer, path, asValues, unlessChart) : [],
      ),
      ...this.compare(id, { Version, Parameters }, [], asText),
    ];
  }

  /** `sent` is what the handler receives, with every scalar as text. */
  private compare(id: string, sent: unknown, at: TemplatePath, typing: Typing, proviso = ''): Mistake[] {
    const result = typing(sent).value;
    // To find the fields that no schema covers, set each ambiguous text to "1": typing reports exactly those as
    // guessed.
    const schemaless = new Set(typing(mapStrings(sent, (text) => (hasAmbiguousScalars(text) ? '1' : text))).guessed);
    const mistakes: Mistake[] = [];
    mapStrings(sent, (text, inner) => {
      if (!hasAmbiguousScalars(text)) return;
      const path = [...at, ...inner];
      const written = asWritten(this.evaluator, id, path);
      const arrives = field(result, ...inner);
      const node = this.syntax.follow(this.evaluator.source.writtenPath(written.path)).at(-1)?.value;
      const isLiteral = typeof written.value === 'number' || typeof written.value === 'boolean';
      const isGuess = schemaless.has(displayPath(inner));
      const remedy = 'Write this part as YAML text, which keeps its types';
      const source = isLiteral && isScalar(node) && node.source !== text ? node.source : undefined;
      // AWS does not say how it writes a number as text, and users' reports suggest that 1.0 stays "1.0".
      const unsure = `is written ${source}, a number that CloudFormation may deliver with other digits`;
      let message: string | undefined;
      if (isLiteral && typeof arrives === 'string' && isGuess) {
        message = `is a number, but will arrive as text${proviso}. ${remedy}`;
      } else if (source && typeof arrives === 'string') {
        const isNumber = typeof written.value === 'number';
        message = `${isNumber ? unsure : `is written ${source}, but will arrive as "${text}"`}. Put it in quotes`;
      } else if (source && typeof arrives === 'number' && isGuess && /^[-+\d]*[.eE]/.test(source)) {
        message = `${unsure}, so it may arrive as text${proviso}. ${remedy}`;
      } else if (!isLiteral && typeof arrives !== 'string' && isGuess && this.isMeantAsText(written.value, arrives)) {
        message = `is text, but will arrive as a ${typeof arrives}${proviso}. ${remedy}`;
      }
      if (message) mistakes.push({ path, message, isPredicate: true });
    });
    return mistakes;
  }

  /** A function's result is always text, so a Number parameter or a "true" shows that another type is meant. */
  private isMeantAsText(written: unknown, arrives: unknown): boolean {
    const parameter = own(this.evaluator.source.template.Parameters, String(field(written, 'Ref')));
    return typeof written === 'string' || (typeof arrives === 'number' && parameter?.Type === 'String');
  }
}

function localChartTypes(chart: unknown): ChartTypes | undefined {
  const [, gzip] = /^data:[^,]*;base64,(H4s.*)/s.exec(String(chart)) ?? [];
  return gzip === undefined ? undefined : chartTypesIn(Buffer.from(gzip, 'base64'));
}
