import { type Credentials, urlOf } from '../aws/client';
import { regionalHost } from '../aws/host';
import { signer } from '../aws/signer';
import type { Lease } from './renewing';

const MINUTE_MS = 60_000;
/** EKS accepts a token for 15 minutes from its signing, whatever the URL's own expiry says. */
const TOKEN_USE_MS = 14 * MINUTE_MS;

export interface TokenRequest {
  readonly clusterName: string;
  readonly region: string;
  readonly credentials: Credentials;
}

/**
 * A token is a presigned GetCallerIdentity URL. EKS calls that URL, so it names the real STS whatever AWS_ENDPOINT_URL
 * says.
 */
export async function mintToken({ clusterName, region, credentials }: TokenRequest): Promise<Lease<string>> {
  const hostname = regionalHost('sts', region);
  const signed = await signer('sts', region, credentials).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    },
    { expiresIn: 60 },
  );
  return {
    value: `k8s-aws-v1.${Buffer.from(urlOf(signed)).toString('base64url')}`,
    renewAt: Math.min(Date.now() + TOKEN_USE_MS, (credentials.expiration?.getTime() ?? Infinity) - MINUTE_MS),
  };
}
