import { Failure } from '../contract/failure';

const PEM_HEADER = '-----BEGIN CERTIFICATE-----';

/** One or more certificates as PEM, from PEM or from the base64 of it that clouds and kubeconfigs give. */
export function certificateAuthority(text: string, subject: string): string {
  const pem = text.includes(PEM_HEADER) ? text : Buffer.from(text, 'base64').toString();
  if (pem.includes(PEM_HEADER)) return pem;
  throw new Failure(`${subject} is neither a PEM certificate nor the base64 of one`);
}
