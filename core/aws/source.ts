import { hash } from 'node:crypto';
import { gunzip } from '../basics/gunzip';
import { Failure } from '../contract/failure';
import { LIMITS } from '../contract/limits';
import type { Deadline } from '../net/deadline';
import { decodeText } from '../yaml/decode-text';
import { describeUrl, download } from './download';

/** The text of an entry's `source`. `sha256` may be that of the stored bytes or of the decompressed ones. */
export async function readSource(url: string, sha256: string | undefined, deadline: Deadline): Promise<string> {
  const subject = describeUrl(url);
  const stored = await download(url, { deadline, maxBytes: LIMITS.manifestBytes });
  const plain = stored[0] === 0x1f && stored[1] === 0x8b ? gunzip(stored, subject, LIMITS.manifestBytes) : stored;
  if (sha256 !== undefined && ![stored, plain].some((bytes) => checksum(bytes) === sha256.toLowerCase())) {
    throw new Failure(`${subject} has the SHA-256 checksum ${checksum(stored)}, not ${sha256}`, {
      remedy: 'If the file was meant to change, update sha256.',
    });
  }
  return decodeText(plain, subject);
}

function checksum(bytes: Buffer): string {
  return hash('sha256', bytes);
}
