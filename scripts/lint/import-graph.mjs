import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import ts from 'typescript';

/** The node that names the module, for every form of import: static, type-only, re-export, `import()` and `require()`. */
function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isImportTypeNode(node)) return node.argument.literal;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (!ts.isCallExpression(node)) return undefined;
  const { kind, text } = node.expression;
  return kind === ts.SyntaxKind.ImportKeyword || text === 'require' ? node.arguments[0] : undefined;
}

const isOwnCode = (specifier) => specifier.startsWith('.') && !specifier.endsWith('.json');

function fileAt(path) {
  const candidates = [`${path.replace(/\.[jt]s$/, '')}.ts`, `${path}/index.ts`];
  return candidates.find(existsSync) ?? path;
}

/** The project's own files that `text` imports, each with the offset at which it does so. */
export function importsIn(file, text) {
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const found = [];
  const visit = (node) => {
    const specifier = specifierOf(node);
    if (specifier && ts.isStringLiteralLike(specifier) && isOwnCode(specifier.text)) {
      found.push({ target: fileAt(resolve(dirname(file), specifier.text)), offset: specifier.getStart(source) });
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
  return found;
}

const parsed = new Map();

/** Each file is parsed once, and again when it changes under an editor's long-lived ESLint. */
function targetsOf(file) {
  const changed = file.endsWith('.ts') && statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (!changed) return [];
  if (parsed.get(file)?.changed !== changed) {
    parsed.set(file, { changed, targets: importsIn(file, readFileSync(file, 'utf8')).map(({ target }) => target) });
  }
  return parsed.get(file).targets;
}

/** The shortest chain of imports that leads from one of `targets` to `file`, both included. */
export function chainBackTo(file, targets) {
  const chains = new Map(targets.map((target) => [target, [target]]));
  for (const [reached, chain] of chains) {
    if (reached === file) return chain;
    for (const next of targetsOf(reached)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}
