import { dirname } from 'node:path';
import { bundlesIn } from '../../core/packaging/inline-code';
import { packageTemplate } from '../../core/packaging/package';
import type { TemplateSource } from '../../core/cloudformation/template/template';

export function packaged(source: TemplateSource, format?: 'json'): string {
  // The command runs as dist/cli/index.js, so the functions' bundles are in the parent folder.
  return packageTemplate(source, bundlesIn(dirname(__dirname)), format);
}
