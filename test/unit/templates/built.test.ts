import { createHash } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { buildTemplates, templateNames } from '../../../scripts/build/templates';
import { cfnLint } from '../../../scripts/tools/cfn-lint';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';
import { builtTemplate } from '../../support/stack';
import { longTest } from '../../support/tier';

const DIST = join(PROJECT_ROOT, 'dist');
const SOURCES = join(PROJECT_ROOT, 'templates');
const names = templateNames(SOURCES);

test('cfn-lint finds nothing in any built template', async () => {
  expect(names).toContain('nginx.yaml');
  expect(await cfnLint(names.map((name) => join(DIST, 'templates', name)))).toEqual([]);
}, 120_000);

test.each(names)('%s is within the 1,000,000 bytes that CloudFormation accepts', (name) => {
  expect(readFileSync(join(DIST, 'templates', name)).length).toBeLessThanOrEqual(1_000_000);
});

longTest('building again, elsewhere, gives the same ASCII text', () => {
  const dist = mkdtempSync(join(tmpdir(), 'dist-'));
  try {
    cpSync(DIST, dist, { recursive: true, filter: (path) => path !== join(DIST, 'templates') });
    buildTemplates(SOURCES, dist);
    for (const name of names) {
      const again = readFileSync(join(dist, 'templates', name));
      expect([name, again.equals(readFileSync(join(DIST, 'templates', name)))]).toEqual([name, true]);
      expect(/[^\n -~]/.exec(again.toString())?.[0]).toBeUndefined();
    }
  } finally {
    rmSync(dist, { recursive: true });
  }
});

test.each(['nginx.yaml', 'provider.yaml'])('%s is at most 600 KB, and holds the very bundle it names', (name) => {
  const { text, template } = builtTemplate(name);
  const { Code, Description } = template.Resources.Provider.Properties;
  const unpacked = brotliDecompressSync(Buffer.from(Code.ZipFile.split('`')[1], 'base64'));
  expect(text.length).toBeLessThanOrEqual(600_000);
  expect(unpacked.equals(readFileSync(join(DIST, 'lambda/index.js')))).toBe(true);
  expect(Description).toContain(createHash('sha256').update(unpacked).digest('hex'));
});
