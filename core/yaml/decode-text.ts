import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Failure } from '../contract/failure';

/** A file's text, as kubectl reads it: UTF-8, or the UTF-16 that a byte order mark announces. */
export function decodeText(bytes: Uint8Array, subject: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(`${subject} is not UTF-8 text`, {
      remedy: 'Save it as UTF-8, or as UTF-16 with a byte order mark.',
    });
  }
}
