import { createHash } from 'node:crypto';

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** A hash for construct ids and attribute names, which must be stable and alphanumeric. */
export function shortHash(text: string): string {
  return sha256(text).slice(0, 8);
}
