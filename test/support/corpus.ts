import { existsSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { SAMPLES } from '../../scripts/tools/tools';

/** A path among the samples. If it is absent, says so and gives undefined. */
export function sharedPath(path: string): string | undefined {
  const full = join(SAMPLES, path);
  if (existsSync(full)) return full;
  writeSync(2, `Skipped: the tests that need ${full}, which is absent. See SAMPLES_DIR in docs/testing.md.\n`);
  return undefined;
}

/** The manifests of one set in the corpus, in order of their names. */
export function sharedCorpus(name: string): { name: string; path: string; text: string }[] | undefined {
  const folder = sharedPath(`corpus/${name}`);
  if (!folder) return undefined;
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(ya?ml|json)$/.test(file))
    .sort()
    .map((file) => ({ name: file, path: join(folder, file), text: readFileSync(join(folder, file), 'utf8') }));
}

/** `testWith(sharedCorpus('argo-cd'))('installs', ...)` is reported as skipped when the files are absent. */
export const testWith = (files: unknown) => (files ? test : test.skip);
