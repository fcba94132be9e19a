import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTemplate } from '../../../core/cloudformation/template/read';
import { run } from '../../../scripts/tools/run';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { blocksOf, fileNameOf } from '../../support/manual';

/** The tests have built the project already, and a second build would change it under them. */
const COMMANDS = `
cfn-kubernetes() { "$NODE" "$ROOT/dist/cli/index.js" "$@"; }
npm() { [ "$1 $2" = 'start --' ] && (export INIT_CWD=$PWD; cd "$ROOT"; "$NODE" --import tsx scripts/local/start.ts "\${@:3}"); }
exec 2>&1
`;

/** The lines must come in order. "..." is any text within a line, and every UID is the same one. */
function patternOf(shown: string) {
  const lines = shown
    .trimEnd()
    .split('\n')
    .map((line) =>
      line
        .split(/ ?\.\.\. ?/)
        .map((part) => part.replace(/[^\w ]/g, '\\$&').replace(/ +/g, ' +'))
        .join('.*'),
    );
  return new RegExp(lines.join('[^]*?').replace('UID', '([0-9a-f-]{36})').replaceAll('UID', '\\1'));
}

const folder = mkdtempSync(join(tmpdir(), 'tutorial-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Saves the page's files, and runs its commands but those that set up the clone. Gives their exit codes. */
async function follow(page: string) {
  const codes = [];
  let printed = '';
  for (const { language, code } of blocksOf(page)) {
    if (fileNameOf(code)) writeFileSync(join(folder, fileNameOf(code)), code);
    if (language === 'text') expect(printed).toMatch(patternOf(code));
    if (language !== 'sh' || code.startsWith('npm run build')) continue;
    const env = { ...process.env, NODE: process.execPath, ROOT: PROJECT_ROOT };
    const result = await run('bash', ['-ec', COMMANDS + code], { cwd: folder, env });
    printed = result.stdout;
    codes.push(result.code);
  }
  return codes;
}

test('the tutorial prints what it shows, and ends with a template that needs no other file', async () => {
  expect(await follow('docs/tutorial.md')).toEqual([0, 1, 1, 0, 0]);
  const file = join(folder, 'upload.yaml');
  expect(readTemplate(file).template.Resources.Provider.Type).toBe('AWS::Lambda::Function');
  expect(readFileSync(file, 'utf8').match(/source: ['"]?data:/g)).toHaveLength(2);
}, 600_000);

test("the README's first screen prints what it shows", async () => {
  expect(await follow('README.md')).toEqual([0]);
}, 300_000);
