import js from '@eslint/js';
import tseslint from 'typescript-eslint';
import { importRules } from './scripts/lint/import-rules.mjs';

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
  ['readiness', 'schemas', 'secrets'],
  ['fields'],
  ['objects'],
  ['yaml'],
  ['basics'],
  ['contract'],
];
const LIBRARY_MAY_IMPORT = LAYERS.slice(LAYERS.findIndex(([first]) => first === 'packaging')).flat();

const inCore = (folders) => folders.map((folder) => `core/${folder}`);

const importsOnly = (folders, allowed, message) => ({
  files: folders.map((folder) => `${folder}/**/*.ts`),
  rules: { 'imports/only-from': ['error', { folders: [...folders, ...allowed], message }] },
});

const importDirection = [
  importsOnly(['core'], [], 'core/ imports no door and no script.'),
  ...LAYERS.map((folders, depth) =>
    importsOnly(
      inCore(folders),
      inCore(LAYERS.slice(depth + 1).flat()),
      `Imports run one way: ${LAYERS.map((layer) => layer.join(', ')).join(' > ')}.`,
    ),
  ),
  ...['lambda', 'cli'].map((door) => importsOnly([door], ['core'], 'A door imports only itself and core/.')),
  importsOnly(
    ['cdk'],
    inCore(LIBRARY_MAY_IMPORT),
    `The construct library only writes templates. Of core/, it imports ${LIBRARY_MAY_IMPORT.join(', ')}.`,
  ),
];

export default tseslint.config(
  { ignores: ['dist', 'cdk.out', '.tools', '.bench', '**/.generated', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['{lambda,cli,cdk,core,scripts,templates}/**/*.ts'],
    plugins: { imports: importRules(import.meta.dirname) },
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      'imports/no-cycle': 'error',
    },
  },
  ...importDirection,
);
