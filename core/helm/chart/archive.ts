import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { gunzip } from '../../basics/gunzip';

// Helm's own limit on a chart's size once it is unpacked.
export const MAX_CHART_BYTES = 100 * 1024 * 1024;
export const MAX_SUBCHART_DEPTH = 8;

/** The chart's archive at this path, decompressed. */
export function tarIn(path: string): Buffer {
  return gunzip(readFileSync(path), "The chart's archive", MAX_CHART_BYTES);
}

/** Extracts the wanted files of a gzipped tar archive. Links, and paths that leave the folder, are left out. */
export async function unpack(archive: Buffer, cwd: string, wanted: (path: string) => boolean): Promise<void> {
  // Most installs unpack nothing.
  const { extract } = await import('tar/extract');
  const filter = (path: string, entry: object): boolean => 'type' in entry && entry.type === 'File' && wanted(path);
  await pipeline(Readable.from([archive]), extract({ cwd, filter, preserveOwner: false }));
}
