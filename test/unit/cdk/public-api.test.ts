// Users' programs are written against this. After adding to it: npm test -- test/unit/cdk -u
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

const DIST = join(PROJECT_ROOT, 'dist');

const printer = ts.createPrinter({ removeComments: true });
const parse = (file) =>
  ts.createSourceFile(file, readFileSync(join(DIST, 'types', file), 'utf8'), ts.ScriptTarget.Latest, true);
const print = (node) =>
  printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^(export )?(declare )?/, '')
    .replace(/\s+/g, ' ');

/** By name, so that moving a declaration to another file changes nothing. */
function shippedDeclarations() {
  const byName = new Map();
  const visit = (node) => {
    if (ts.isModuleDeclaration(node)) return node.body.statements.forEach(visit);
    const name = (node.declarationList?.declarations[0] ?? node).name?.text;
    if (name) byName.set(name, [...(byName.get(name) ?? []), node]);
  };
  const files = readdirSync(join(DIST, 'types'), { recursive: true }).filter((file) => file.endsWith('.d.ts'));
  for (const file of files.sort()) parse(file).statements.forEach(visit);
  return byName;
}

const isPublic = (member) => !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private);

/** One line for each member, in alphabetical order. */
function linesOf(declarations) {
  const heads = declarations.map((node) => (node.members ? print(node).replace(/ \{ .*/, '') : print(node)));
  const members = declarations.flatMap((node) => [...(node.members ?? [])]).filter(isPublic);
  return [...new Set(heads), ...members.map((member) => `  ${print(member)}`).sort()];
}

test('the exports, and every type that they reach', () => {
  const declarations = shippedDeclarations();
  const exported = [
    ...parse('cdk/index.d.ts').statements.flatMap(({ exportClause }) => exportClause.elements ?? [exportClause]),
    ...parse('cdk/api.d.ts').statements.filter(ts.isTypeAliasDeclaration),
  ].map(({ name }) => name.text);
  const reached = new Set(exported.filter((name) => declarations.has(name)));
  for (const name of reached) {
    const types = linesOf(declarations.get(name)).join('\n');
    for (const [word] of types.matchAll(/\b(?:[A-Z]\w+|(?<=typeof )\w+)\b(?!\??:)/g)) {
      if (declarations.has(word)) reached.add(word);
    }
  }
  expect(exported.sort().join('\n')).toMatchSnapshot('names');
  expect(
    Object.keys(jest.requireActual(join(DIST, 'index.js')))
      .sort()
      .join('\n'),
  ).toMatchSnapshot('values');
  expect(
    [...reached]
      .sort()
      .map((name) => linesOf(declarations.get(name)).join('\n'))
      .join('\n\n'),
  ).toMatchSnapshot('types');
});
