import { gunzipSync } from 'node:zlib';
import { Failure } from '../contract/failure';

export class TooLarge extends Failure {
  constructor(subject: string, maxBytes: number) {
    super(`${subject} is larger than the limit of ${maxBytes} bytes`);
  }
}

export function gunzip(bytes: Buffer, subject: string, maxBytes: number): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') throw new TooLarge(`${subject}, once decompressed,`, maxBytes);
    throw new Failure(`${subject} is damaged gzip (${message})`);
  }
}
