import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { LocalCloud } from './cloud';

/** What a synthesized stack looks up in a bootstrapped account. */
export const BOOTSTRAP_VALUES: Readonly<Record<string, string>> = { 'ssm:/cdk-bootstrap/hnb659fds/version': '30' };

interface FileAsset {
  readonly source: { readonly path: string };
  readonly destinations: Record<string, { readonly objectKey: string }>;
}

/** Uploads a stack's file assets, as `cdk deploy` does. A function's folder is read where it is. */
export function publishAssets({ s3, account }: LocalCloud, outdir: string, stackId: string): void {
  const manifest = readFileSync(join(outdir, `${stackId}.assets.json`), 'utf8');
  const { files } = JSON.parse(manifest) as { files: Record<string, FileAsset> };
  for (const { source, destinations } of Object.values(files)) {
    const path = join(outdir, source.path);
    if (statSync(path).isDirectory()) continue;
    for (const { objectKey } of Object.values(destinations)) {
      s3.put(`cdk-hnb659fds-assets-${account.id}-${account.region}`, objectKey, readFileSync(path));
    }
  }
}
