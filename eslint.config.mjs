import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const DOORS = ['lambda', 'cli', 'cdk'];
// A folder of core/ may import only those after it.
const LAYERS = [
  ['plan'],
  ['helm'],
  ['engine'],
  ['clusters'],
  ['kube'],
  ['aws'],
  ['net'],
  ['packaging', 'cue'],
  ['cloudformation'],
  ['objects'],
  ['contract'],
];

const forbidImports = (files, regex, message) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
});

const upwards = (folders) => `^(\\.\\./)+(${folders.join('|')})(/|$)`;

const importDirection = [
  ...LAYERS.map((folders, depth) =>
    forbidImports(
      folders.map((folder) => `core/${folder}/**`),
      upwards([...DOORS, 'scripts', ...LAYERS.slice(0, depth).flat()]),
      `Imports run one way: ${LAYERS.map((layer) => layer.join(', ')).join(' > ')}.`,
    ),
  ),
  ...DOORS.map((door) =>
    forbidImports(
      [`${door}/**`],
      upwards([...DOORS.filter((other) => other !== door), 'scripts']),
      'A door imports only itself and core/.',
    ),
  ),
];

export default tseslint.config(
  { ignores: ['dist', 'cdk.out', '.tools', '.bench', '**/.generated', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['{lambda,cli,cdk,core,scripts,templates}/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
    },
  },
  ...importDirection,
);
