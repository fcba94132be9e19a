import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** Extracts the wanted files of a gzipped tar archive. Links, and paths that leave the folder, are left out. */
export async function unpack(archive: Buffer, cwd: string, wanted: (path: string) => boolean): Promise<void> {
  // Most installs unpack nothing.
  const { extract } = await import('tar/extract');
  const filter = (path: string, entry: object): boolean => 'type' in entry && entry.type === 'File' && wanted(path);
  await pipeline(Readable.from([archive]), extract({ cwd, filter, preserveOwner: false }));
}
