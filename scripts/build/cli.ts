import { build } from 'esbuild';
import { builtInTypesPlugin } from './built-in-types';

/** Writes the command as one file, so that installing the package pulls in nothing else. */
export async function bundleCli(outfile: string): Promise<void> {
  await build({
    entryPoints: ['cli/main.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    minify: true,
    legalComments: 'none',
    mainFields: ['module', 'main'],
    plugins: [builtInTypesPlugin],
    logLevel: 'warning',
  });
}
