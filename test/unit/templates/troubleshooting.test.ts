import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

const read = (...path) => readFileSync(join(PROJECT_ROOT, ...path), 'utf8');

/** The function's source files, without their comment lines. */
const sources = ['lambda', 'core']
  .flatMap((folder) => readdirSync(join(PROJECT_ROOT, folder), { recursive: true }).map((name) => join(folder, name)))
  .filter((name) => name.endsWith('.ts'))
  .map((name) => read(name).replace(/^\s*(\/\/|\/?\*).*$/gm, ''));

const keys = read('docs/troubleshooting.md')
  .split('\n\n')
  .filter((block) => block.startsWith('| The reason contains'))
  .flatMap((table) => table.split('\n').slice(2))
  .flatMap((row) => row.split('|')[1].match(/(?<=`)[^`,][^`]*(?=`)/g));

function isWorded(key) {
  const literals = key.split('...').map((part) => part.replace(/[^\w ]/g, '\\$&'));
  const pattern = new RegExp(literals.join('\\$\\{[^}]+\\}'));
  return sources.some((source) => pattern.test(source));
}

test('the function still words every message that the troubleshooting page is keyed by', () => {
  expect(keys.length).toBeGreaterThan(30);
  expect(isWorded('Image ... could not be found')).toBe(false);
  expect(keys.filter((key) => !isWorded(key))).toEqual([]);
});
