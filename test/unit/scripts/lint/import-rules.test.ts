import { execFileSync } from 'node:child_process';
import { PROJECT_ROOT } from '../../../../scripts/tools/tools';

const CYCLE = 'imports/no-cycle';
const LAYER = 'imports/only-from';

// Each line is linted as the whole text of a real file. cdk/index.ts imports cdk/errors.ts.
const CASES = [
  ['cdk/errors.ts', "import { K8sResource } from './index';", [CYCLE]],
  ['cdk/errors.ts', "import type { K8sResource } from './index';", [CYCLE]],
  ['cdk/errors.ts', "export type * from '.';", [CYCLE]],
  ['cdk/errors.ts', "type Library = typeof import('./index.js');", [CYCLE]],
  ['cdk/errors.ts', "const load = () => import('./resources/deployment');", [CYCLE]],
  ['cdk/errors.ts', "import './core/hash'; // import './index';", []],
  ['cdk/errors.ts', "import '../core/basics/tree';", []],
  ['cdk/errors.ts', "import '../core/net/http';", [LAYER]],
  ['cdk/errors.ts', "await import('../core/net/http');", [LAYER]],
  ['cli/main.ts', "import { version } from '../package.json';", []],
  ['lambda/index.ts', "await import('../core/net/http');", []],
  ['lambda/index.ts', 'await import(`../cdk/core/hash`);', [LAYER]],
  ['core/net/http.ts', "import type { Path } from '../objects/tree';", []],
  ['core/net/http.ts', "await import('../aws/sdk/s3');", [LAYER]],
  ['core/net/http.ts', "require('../../scripts/tools/run');", [LAYER]],
];

// In a process of its own, because the configuration is an ES module. These two rules need no types.
const SCRIPT = `
  const eslint = new (require('eslint').ESLint)({
    ruleFilter: ({ ruleId }) => ruleId.startsWith('imports/'),
    overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
  });
  Promise.all(JSON.parse(process.argv[1]).map(([filePath, text]) => eslint.lintText(text, { filePath })))
    .then((results) => console.log(JSON.stringify(results.map(([{ messages }]) => messages))));
`;

test("the project's ESLint settings refuse cycles and upward imports, in every form of import", () => {
  const output = execFileSync(process.execPath, ['-e', SCRIPT, JSON.stringify(CASES)], { cwd: PROJECT_ROOT });
  const found = JSON.parse(output.toString());
  expect(CASES.map(([file, text], n) => [file, text, found[n].map(({ ruleId }) => ruleId)])).toEqual(CASES);
  expect(found[0][0].message).toBe('Import cycle: cdk/errors.ts > cdk/index.ts > cdk/errors.ts.');
}, 60_000);
