import { gzipSync } from 'fflate';

/** Node's own gzip gives other bytes from one version to the next, which a stack would take for a change. */
export function stableGzip(bytes: Uint8Array): Buffer {
  return Buffer.from(gzipSync(bytes, { level: 9, mtime: 0 }));
}
