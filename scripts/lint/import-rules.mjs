import { join, relative, sep } from 'node:path';
import { chainBackTo, importsIn } from './import-graph.mjs';

/** A rule from a function that takes a file's imports, and returns those that are wrong, each with a message. */
const rule = (findProblems) => ({
  meta: { type: 'problem', schema: false },
  create: (context) => ({
    Program() {
      const { filename, sourceCode } = context;
      for (const { offset, message } of findProblems(importsIn(filename, sourceCode.text), context)) {
        context.report({ loc: sourceCode.getLocFromIndex(offset), message });
      }
    },
  }),
});

/** An ESLint plugin that judges imports by the file they lead to. Type-only and dynamic imports count too. */
export function importRules(root) {
  const noCycle = rule((imports, { filename }) => {
    const chain = chainBackTo(
      filename,
      imports.map(({ target }) => target),
    );
    if (!chain) return [];
    const message = `Import cycle: ${[filename, ...chain].map((file) => relative(root, file)).join(' > ')}.`;
    return [{ ...imports.find(({ target }) => target === chain[0]), message }];
  });
  const onlyFrom = rule((imports, { options: [{ folders, message }] }) =>
    imports
      .filter(({ target }) => !folders.some((folder) => target.startsWith(join(root, folder) + sep)))
      .map(({ target, offset }) => ({ offset, message: `${relative(root, target)} is out of reach. ${message}` })),
  );
  return { rules: { 'no-cycle': noCycle, 'only-from': onlyFrom } };
}
