import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PROJECT_ROOT } from '../../../scripts/tools/tools';

/** A small project. Each file has its text, and the rules that it breaks. */
const FILES: Record<string, [text: string, ...broken: string[]]> = {
  'cdk/a.ts': ["import type { B } from './b';", 'file-cycle'],
  'cdk/b.ts': ["export type * from './a';"],
  'cdk/pure.ts': ["import '../core/basics/tree'; // import '../core/net/http';"],
  'cdk/impure.ts': ["await import('../core/net/http');", 'library'],
  'cli/version.ts': ["import { version } from '../package.json';"],
  'cli/one/a.ts': ["import type { B } from '../two/b';"],
  'cli/one/b.ts': [''],
  'cli/two/a.ts': ["type B = typeof import('../one/b');"],
  'cli/two/b.ts': [''],
  'lambda/down.ts': ["await import('../core/net/http');"],
  'lambda/across.ts': ['await import(`../cdk/pure`);', 'door'],
  'core/basics/tree.ts': [''],
  'core/aws/s3.ts': [''],
  'core/net/http.ts': ["import type { Path } from '../basics/tree';"],
  'core/net/up.ts': ["import type { S3 } from '../aws/s3';", 'layers'],
  'core/net/out.ts': ["require('../../scripts/run');", 'core'],
  'scripts/run.ts': [''],
  'package.json': ['{}'],
};

// dependency-cruiser finds nothing at all, and passes, if it cannot use the installed TypeScript.
test("the project's rules refuse cycles and upward imports, in every form of import", () => {
  const cwd = mkdtempSync(join(tmpdir(), 'import-rules-'));
  for (const [file, [text]] of Object.entries(FILES)) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), text);
  }
  const args = ['.', '--config', join(PROJECT_ROOT, '.dependency-cruiser.mjs'), '--output-type', 'json'];
  const { stdout } = spawnSync(join(PROJECT_ROOT, 'node_modules/.bin/depcruise'), args, { cwd, encoding: 'utf8' });
  rmSync(cwd, { recursive: true });
  const found = JSON.parse(stdout).summary.violations.map(({ from, rule }) => `${from}: ${rule.name}`);
  const expected = Object.entries(FILES).flatMap(([file, [, ...broken]]) => broken.map((rule) => `${file}: ${rule}`));
  expect(found.sort()).toEqual([...expected, 'cli/one: folder-cycle', 'cli/two: folder-cycle'].sort());
});
