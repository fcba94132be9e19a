import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from './run';
import { toolPath, TOOLS_PREFIX } from './tools';

interface Match {
  Filename: string;
  Message: string;
  Rule: { Id: string };
  Location: { Start: { LineNumber: number } };
}

/** conda-forge's launcher imports a module that the package does not have. This adds it. */
export function repairCfnLint(): void {
  if (!existsSync(join(TOOLS_PREFIX, 'bin/cfn-lint'))) return;
  const libraries = join(TOOLS_PREFIX, 'lib');
  for (const python of readdirSync(libraries).filter((name) => /^python\d/.test(name))) {
    const module = join(libraries, python, 'site-packages/cfnlint/__main__.py');
    if (existsSync(dirname(module)) && !existsSync(module)) writeFileSync(module, 'from cfnlint.runner import main\n');
  }
}

/** Lints templates and gives one line per error or warning. */
export async function cfnLint(files: string[], flags: string[] = []): Promise<string[]> {
  const { stdout, stderr, code } = await run(toolPath('cfn-lint'), [...flags, '--format', 'json', '--', ...files]);
  if (!stdout.startsWith('[')) throw new Error(`cfn-lint exited with ${code}:\n${stderr || stdout}`);
  return (JSON.parse(stdout) as Match[]).map(
    (match) => `${match.Filename}:${match.Location.Start.LineNumber} ${match.Rule.Id} ${match.Message}`,
  );
}
