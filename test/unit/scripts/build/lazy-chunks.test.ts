import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { bundleLazily } from '../../../../scripts/build/lazy-chunks';

const folder = mkdtempSync(join(tmpdir(), 'lazy-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('a chunk runs at its first import, and its exports stay live', async () => {
  const files = {
    'index.js': "export { runs } from './shared'; export const later = () => import('./later');",
    'later.js': "import { count } from './shared'; count(); export const answer = 42;",
    'shared.js': 'export let runs = 0; export const count = () => runs++;',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const { code } = await bundleLazily('test', join(folder, 'index.js'), [], { minify: true });
  const bundle = {};
  compileFunction(code, ['module', 'require'])(bundle, require);

  expect(bundle.exports.runs).toBe(0);
  const [first, second] = [await bundle.exports.later(), await bundle.exports.later()];
  expect([first.answer, second.answer, bundle.exports.runs]).toEqual([42, 42, 1]);
});
