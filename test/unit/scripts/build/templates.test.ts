import { statSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../../../../scripts/tools/tools';

test("provider.yaml leaves 640,000 of a template's 1,000,000 bytes to its user", () => {
  expect(statSync(join(PROJECT_ROOT, 'dist/templates/provider.yaml')).size).toBeLessThan(360_000);
});
