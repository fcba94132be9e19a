import { generateKeyPairSync, sign } from 'node:crypto';

/** PEM text. */
export interface LoopbackCertificate {
  readonly cert: string;
  readonly key: string;
}

// Node signs, but writes no certificate, and the libraries that do would add a third to the function.
const [SEQUENCE, INTEGER, BITS, UTC_TIME, VERSION, EXTENSIONS] = [0x30, 0x02, 0x03, 0x17, 0xa0, 0xa3];
const ED25519 = Buffer.from('300506032b6570', 'hex');
/** CN=gateway */
const NAME = Buffer.from('30123110300e06035504030c0767617465776179', 'hex');
/** subjectAltName: IP 127.0.0.1 */
const FOR_LOOPBACK = Buffer.from('300f0603551d110408300687047f000001', 'hex');

/** A self-signed certificate for 127.0.0.1. Its key lives in this process only, so its dates need not limit it. */
export function loopbackCertificate(): LoopbackCertificate {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const dates = ['200101000000Z', '491231235959Z'].map((date) => der(UTC_TIME, Buffer.from(date)));
  const signed = der(
    SEQUENCE,
    der(VERSION, der(INTEGER, Buffer.of(2))),
    der(INTEGER, Buffer.of(1)),
    ED25519,
    NAME,
    der(SEQUENCE, ...dates),
    NAME,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(EXTENSIONS, der(SEQUENCE, FOR_LOOPBACK)),
  );
  const certificate = der(SEQUENCE, signed, ED25519, der(BITS, Buffer.of(0), sign(null, signed, privateKey)));
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${certificate.toString('base64')}\n-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }) as string,
  };
}

/** One DER value, of at most 255 bytes. */
function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(tag, ...(content.length < 128 ? [] : [0x81]), content.length), content]);
}
