import { isScalar } from 'yaml';
import type { Item } from '../../core/engine/claims/claim';
import { builtInSchema } from '../../core/kube/built-in-schemas';
import { isMapping } from '../../core/contract/schema';
import { CRD, groupKind, isBuiltIn } from '../../core/objects/identity';
import { field, type KubeObject } from '../../core/objects/object';
import { guessTypes, hasAmbiguousScalars, retype, type Retyped, schemaOfCrd } from '../../core/objects/retype';
import { displayPath, mapStrings } from '../../core/objects/tree';
import type { Evaluator } from '../../core/cloudformation/template/evaluate';
import { parseSyntax, type Syntax } from '../../core/cloudformation/template/syntax';
import { own, type Path } from '../../core/cloudformation/template/template';
import { asWritten } from './findings';
import type { Mistake, Outline } from './outline';

type Typing = (value: unknown) => { value: unknown; guessed: string[] };

/** Finds the values that reach the cluster as something other than what was written. */
export class TypeCheck {
  private readonly crds: ReadonlyMap<string | undefined, KubeObject | undefined>;
  private readonly syntax: Syntax;

  constructor(
    private readonly evaluator: Evaluator,
    outlines: readonly Outline[],
  ) {
    const crds = outlines.flatMap(({ items }) => items).filter(({ address }) => groupKind(address) === CRD);
    this.crds = new Map(crds.map(({ provides, content }) => [provides, content]));
    this.syntax = parseSyntax(evaluator.source.text, evaluator.source.file);
  }

  /** The object as the engine will send it, as far as the schemas at hand can tell. */
  typed({ content, untyped }: Item): KubeObject {
    return untyped ? this.retype(content as KubeObject).object : (content as KubeObject);
  }

  mistakesIn({ id, properties }: Outline): Mistake[] {
    const asObject: Typing = (value) => {
      const { object, guessed } = this.retype(value as KubeObject);
      return { value: object, guessed };
    };
    const asText: Typing = (value) => ({ value, guessed: [] });
    const { Objects, Values, Version, Parameters } = properties;
    const layers = Array.isArray(Values)
      ? Values.map((layer, at) => [layer, ['Values', at]] as const)
      : [[Values, ['Values']] as const];
    const objects = (Array.isArray(Objects) ? Objects : []).flatMap((entry, at) => {
      const content = field<KubeObject>(entry, 'content');
      if (typeof content?.apiVersion !== 'string') return [];
      const hasSchema = isBuiltIn(content.apiVersion) || this.crds.has(groupKind(content));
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
      ...layers.flatMap(([layer, path]) => (isMapping(layer) ? this.compare(id, layer, path, guessTypes) : [])),
      ...this.compare(id, { Version, Parameters }, [], asText),
    ];
  }

  private retype(object: KubeObject): Retyped {
    const crd = this.crds.get(groupKind(object));
    const version = object.apiVersion.slice(object.apiVersion.indexOf('/') + 1);
    const known = builtInSchema(object);
    return retype(
      object,
      known?.schema ?? (crd && schemaOfCrd(crd, version)) ?? {},
      known?.resolveRef ?? (() => undefined),
    );
  }

  /** `sent` is what the handler receives, with every scalar as text. */
  private compare(id: string, sent: unknown, at: Path, typing: Typing, proviso = ''): Mistake[] {
    const result = typing(sent).value;
    // Any field that no schema covers is guessed once it holds a plain integer.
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
      let message: string | undefined;
      if (isLiteral && typeof arrives === 'string' && isGuess) {
        message = `is a number, but will arrive as text${proviso}. ${remedy}`;
      } else if (isLiteral && typeof arrives === 'string' && isScalar(node) && node.source !== text) {
        message = `is written ${node.source}, but will arrive as "${text}". Put it in quotes`;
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
