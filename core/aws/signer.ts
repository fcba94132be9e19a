import { createHash, createHmac, type Hash, type Hmac } from 'node:crypto';
import { SignatureV4 } from '@smithy/signature-v4';
import type { Credentials } from './client';

type Bytes = string | ArrayBuffer | ArrayBufferView;

/** Node's SHA-256 behind the interface that the signer wants. The signer passes only text and byte arrays. */
class Sha256 {
  private readonly hash: Hash | Hmac;

  constructor(key?: Bytes) {
    this.hash = key ? createHmac('sha256', key as Uint8Array) : createHash('sha256');
  }

  update(data: Bytes): void {
    this.hash.update(data as Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.hash.digest();
  }
}

export function signer(service: string, region: string, credentials: Credentials): SignatureV4 {
  return new SignatureV4({ service, region, credentials, sha256: Sha256 });
}
