import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ignore from 'ignore';
import { create } from 'tar';
import { Failure } from '../contract/failure';
import { stableGzip } from './stable-gzip';

// The command bundles this file, so it may not import the CDK.

export const ARCHIVE_NAME = /\.(tgz|tar\.gz)$/;

/** The archive of a chart's folder, or a `.tgz` as it is. `setting` is what the user calls the path. */
export function chartArchive(path: string, setting: string): Buffer {
  const isArchive = ARCHIVE_NAME.test(path);
  const expected = resolve(isArchive ? path : join(path, 'Chart.yaml'));
  if (!existsSync(expected)) {
    throw new Failure(`${expected} does not exist`, { remedy: `${setting} must be a chart's folder or its .tgz.` });
  }
  return isArchive ? readFileSync(path) : archive(resolve(path));
}

/** The same bytes for the same files, whatever their dates and owners, so that an unchanged chart is no update. */
function archive(folder: string): Buffer {
  const ignoreFile = join(folder, '.helmignore');
  const patterns = existsSync(ignoreFile) ? new TextDecoder().decode(readFileSync(ignoreFile)).split(/\r?\n/) : [];
  const ignored = ignore().add(['.git/', 'templates/.?*', ...patterns]);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => !ignored.ignores(file) && statSync(join(folder, file)).isFile())
    .sort();
  const options = { cwd: folder, prefix: 'chart', follow: true, portable: true, noMtime: true, sync: true } as const;
  // To tar, a name that starts with "@" is an archive to copy from.
  const names = files.map((file) => (file.startsWith('@') ? `./${file}` : file));
  const chunks: Buffer[] = [];
  create(options, names).on('data', (chunk: Buffer) => chunks.push(chunk));
  return stableGzip(Buffer.concat(chunks));
}
