import { PURE_FUNCTIONS } from './functions';
import { edgesOf, findCycle, type Graph, referencesOfResource, resourceGraph } from './graph';
import { LANGUAGE_EXTENSIONS, LOOP_PREFIX, PSEUDO_PARAMETERS } from './intrinsics';
import { suggest } from './parameters';
import { type Reference, referencesIn } from './references';
import { problemAt, type Template, type TemplatePath, type TemplateProblem, type TemplateSource } from './template';
import { NULL_REFUSED } from './values';

const FUNCTIONS = [
  ...Object.keys(PURE_FUNCTIONS),
  ...['Ref', 'Condition', 'Fn::FindInMap', 'Fn::GetAtt', 'Fn::GetAZs', 'Fn::If', 'Fn::ImportValue', 'Fn::Sub'],
  'Fn::GetStackOutput',
];

const EXTENSIONS = ['Fn::Length', 'Fn::ToJsonString'];

/** All nulls, unknown names and a cycle, in every branch of every condition. Needs no parameter values. */
export function checkTemplate(source: TemplateSource): TemplateProblem[] {
  const { Parameters, Resources } = source.template;
  const clashes = Object.keys(Resources).filter((id) => Object.hasOwn(Parameters, id));
  return [
    ...clashes.map((id) => problemAt(source, ['Resources', id], 'has the same name as a parameter')),
    ...nullsIn(Resources, ['Resources']).map((path) => problemAt(source, path, NULL_REFUSED)),
    ...unknownReferences(source),
    ...cycleIn(source, conditionGraph(source.template)),
    ...cycleIn(source, resourceGraph(source.template)),
  ];
}

function nullsIn(value: unknown, path: TemplatePath): TemplatePath[] {
  if (value === null) return [path];
  const children = Array.isArray(value) ? [...value.entries()] : typeof value === 'object' ? Object.entries(value) : [];
  return children.flatMap(([step, child]) => nullsIn(child, [...path, step]));
}

function unknownReferences(source: TemplateSource): TemplateProblem[] {
  const { Parameters, Resources, Conditions, Transform } = source.template;
  const names = (list: readonly string[]): object => Object.fromEntries(list.map((name) => [name, true]));
  const parameters = { ...Parameters, ...names(PSEUDO_PARAMETERS) };
  const known: Record<Reference['kind'], [string, object]> = {
    value: ['a parameter or resource', { ...parameters, ...Resources }],
    resource: ['a resource', Resources],
    condition: ['a condition', Conditions],
    function: ['a supported function', names(FUNCTIONS)],
  };
  return allReferences(source.template).flatMap(({ kind, name, path }) => {
    if (kind === 'function' && !Transform && (EXTENSIONS.includes(name) || name.startsWith(LOOP_PREFIX))) {
      return problemAt(source, path, `uses ${name}, which needs "Transform: ${LANGUAGE_EXTENSIONS}"`);
    }
    const [noun, valid] = known[kind];
    if (!Object.hasOwn(valid, name))
      return problemAt(source, path, `uses ${name}, which is not ${noun}${suggest(name, valid)}`);
    if (path[0] !== 'Conditions' || kind === 'condition' || !Object.hasOwn(Resources, name)) return [];
    return problemAt(source, path, `uses the resource ${name}, but conditions are decided before any resource exists`);
  });
}

function allReferences({ Conditions, Resources, Outputs }: Template): Reference[] {
  const guards = Object.entries({ Resources, Outputs }).flatMap(([section, entries]) =>
    Object.entries<{ Condition?: string }>(entries).flatMap(([id, { Condition }]): Reference[] =>
      Condition === undefined ? [] : [{ kind: 'condition', name: Condition, path: [section, id, 'Condition'] }],
    ),
  );
  return [
    ...guards,
    ...Object.entries(Conditions).flatMap(([name, value]) => referencesIn(value, ['Conditions', name])),
    ...Object.entries(Resources).flatMap(([id, resource]) => referencesOfResource(id, resource)),
    ...Object.entries(Outputs).flatMap(([name, output]) => referencesIn(output, ['Outputs', name])),
  ];
}

function conditionGraph({ Conditions }: Template): Graph {
  return new Map(
    Object.entries(Conditions).map(([name, value]) => {
      const used = referencesIn(value, ['Conditions', name]).filter(({ kind }) => kind === 'condition');
      return [name, edgesOf(name, used)];
    }),
  );
}

function cycleIn(source: TemplateSource, graph: Graph): TemplateProblem[] {
  const cycle = findCycle(graph);
  const edges = cycle.map(({ from, to, path }) => `${from} needs ${to} (line ${source.locate(path).line})`);
  return cycle.slice(0, 1).map(({ path }) => problemAt(source, path, `is part of a cycle: ${edges.join(', ')}`));
}
