import ts from 'typescript';

/** Java would take these for its own methods. */
const PROHIBITED_FIELDS = ['build', 'equals', 'hashCode'];

/** A deep partial of the whole spec. `customConfig` does the same without types. */
const isTypeScriptOnly = (field: ts.Symbol): boolean => field.name === 'spec' && ownerOf(field) === 'TypedOptions';

/** For the structs whose place in the API makes a poor name. */
const BETTER_NAMES: Readonly<Record<string, string>> = {
  DeploymentImagePullSecret: 'ImagePullSecret',
  IngressDefaultBackend: 'IngressBackend',
  IngressTl: 'IngressTls',
};

const MODEL = /^(Core)?V1/;

/**
 * Writes the library's types as jsii accepts them. `Omit`, mapped types and intersections become plain structs, a union
 * of structs becomes one struct with the fields of all, and a choice of texts becomes text.
 */
export class Structs {
  /** The declaration of each, by a name such as `NodePool` or `k8s.Probe`. */
  readonly declarations = new Map<string, string>();
  private readonly sources = new Map<string, readonly ts.Type[]>();

  /** @param named the classes and the peers' types, with what the declarations call them */
  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly named: ReadonlyMap<ts.Symbol, string>,
  ) {}

  /** The type that holds each of `types`. A struct that has no name of its own is called `hint`. */
  textOf(types: readonly ts.Type[], hint: string): string {
    const { checker } = this;
    const [texts, items, values, objects] = [new Set<string>(), [] as ts.Type[], [] as ts.Type[], new Set<ts.Type>()];
    for (const type of types.flatMap((one) => (one.isUnion() ? one.types : [one]))) {
      const { flags } = type;
      const name = this.named.get(
        (flags & ts.TypeFlags.EnumLike ? checker.getBaseTypeOfLiteralType(type) : type).symbol,
      );
      if (flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Null | ts.TypeFlags.Never)) continue;
      if (flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.NonPrimitive)) return 'any';
      if (name) texts.add(name);
      else if (flags & ts.TypeFlags.StringLike) texts.add('string');
      else if (flags & ts.TypeFlags.NumberLike) texts.add('number');
      else if (flags & ts.TypeFlags.BooleanLike) texts.add('boolean');
      else if (flags & ts.TypeFlags.Void) texts.add('void');
      else if (checker.isArrayType(type)) items.push(type.getNumberIndexType()!);
      else if (type.getStringIndexType()) values.push(type.getStringIndexType()!);
      else objects.add(type);
    }
    // jsii's runtime would read a reference to a construct as a map.
    if (values.length > 0 && [...this.named.values()].some((name) => texts.has(name))) return 'any';
    if (items.length > 0) texts.add(`Array<${this.textOf(items, hint.replace(/(?<!s)s$/, ''))}>`);
    if (values.length > 0) texts.add(`{ [key: string]: ${this.textOf(values, hint)} }`);
    if (objects.size > 0) texts.add(this.struct([...objects], hint));
    return [...texts].join(' | ');
  }

  private struct(types: readonly ts.Type[], hint: string): string {
    const known = [...this.sources].find(
      ([, from]) => from.length === types.length && from.every((one) => types.includes(one)),
    );
    if (known) return known[0];
    const fields = new Map<string, ts.Symbol[]>();
    for (const field of types.flatMap((type) => type.getProperties()).filter((one) => !isTypeScriptOnly(one))) {
      fields.set(field.name, [...(fields.get(field.name) ?? []), field]);
    }
    if (PROHIBITED_FIELDS.some((field) => fields.has(field))) return '{ [key: string]: any }';

    const own = types.length === 1 ? this.ownName(types[0]!) : undefined;
    const name = own?.name ?? BETTER_NAMES[hint] ?? hint;
    if (this.sources.has(name)) throw new Error(`Two of the library's types would both be called ${name}.`);
    this.sources.set(name, types);
    const short = name.replace(/^k8s\./, '');
    const members = [...fields].flatMap(([field, symbols]) => {
      const of = symbols.map((symbol) => this.checker.getTypeOfSymbol(symbol));
      const text = this.textOf(of, short.replace(/^K8s|(Props|Options)$/g, '') + capitalized(field));
      const isOptional = symbols.length < types.length || symbols.some(({ flags }) => flags & ts.SymbolFlags.Optional);
      return text ? [`${this.commentOf(symbols[0]!)}readonly ${field}${isOptional ? '?' : ''}: ${text};`] : [];
    });
    const symbol = own?.symbol ?? types[0]!.symbol;
    this.declarations.set(
      name,
      `${symbol ? this.commentOf(symbol) : ''}export interface ${short} {\n${members.join('\n')}\n}`,
    );
    return name;
  }

  commentOf(symbol: ts.Symbol): string {
    const tags = symbol.getJsDocTags(this.checker).filter(({ name }) => name === 'default' || name === 'param');
    const lines = [
      // Kubernetes' descriptions come with their quotes escaped.
      ts.displayPartsToString(symbol.getDocumentationComment(this.checker)).replace(/\\+(["'])/g, '$1'),
      ...tags.map(({ name, text }) => `@${name} ${ts.displayPartsToString(text)}`),
    ].filter(Boolean);
    return lines.length > 0 ? `/**\n${lines.join('\n').replaceAll('*/', '* /').replace(/^/gm, ' * ')}\n */\n` : '';
  }

  private ownName(type: ts.Type): { name: string; symbol: ts.Symbol } | undefined {
    if (type.isClassOrInterface()) return { name: type.symbol.name, symbol: type.symbol };
    // A mapped model has no name, but its fields still know where they were declared.
    const model = type.getProperties()[0]?.declarations?.[0]?.parent;
    if (type.isIntersection() || !model || !ts.isInterfaceDeclaration(model) || !MODEL.test(model.name.text))
      return undefined;
    // jsii takes a name that starts with I and another capital for an interface with methods.
    const name = model.name.text.replace(MODEL, '').replace(/^ISCSI/, 'Iscsi');
    return { name: `k8s.${name}`, symbol: this.checker.getSymbolAtLocation(model.name)! };
  }
}

function ownerOf(field: ts.Symbol): string | undefined {
  const owner = field.declarations?.[0]?.parent;
  return owner && ts.isInterfaceDeclaration(owner) ? owner.name.text : undefined;
}

export function capitalized(name: string): string {
  return name[0]!.toUpperCase() + name.slice(1);
}
