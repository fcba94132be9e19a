import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bundlesIn } from '../../core/packaging/inline-code';
import { packageTemplate } from '../../core/packaging/package';
import { readTemplate } from '../../core/cloudformation/template/read';

/** The templates in a folder, at any depth. What they package lies beside them, in `manifests` or `charts` folders. */
export function templateNames(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.yaml') && !/(^|[\\/])(manifests|charts)[\\/]/.test(name))
    .sort();
}

/** Writes an uploadable copy of each template to `dist/templates`. The bundles must be in `dist` already. */
export function buildTemplates(folder: string, dist: string): void {
  const bundles = bundlesIn(dist);
  const output = join(dist, 'templates');
  const built = templateNames(folder).map((name) => ({
    file: join(output, name),
    text: packageTemplate(readTemplate(join(folder, name)), bundles),
  }));
  rmSync(output, { recursive: true, force: true });
  for (const { file, text } of built) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}
