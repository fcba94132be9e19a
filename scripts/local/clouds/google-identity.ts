import { generateKeyPairSync, type KeyPairKeyObjectResult, verify } from 'node:crypto';
import type { Iam, Session } from '../aws/iam';
import { sha256 } from '../aws/signature';
import { type Answer, json } from '../network/loopback';
import { bearerOf, type CloudRequest, Refused } from './service';
import type { Tokens } from './tokens';

const TOKEN_URL = 'https://oauth2.googleapis.com/token';
const SCOPE = 'https://www.googleapis.com/auth/';
const SECONDS = 3600;
const MAX_SUBJECT_BYTES = 127;

/** Making one takes long, so the stand-ins of a process share it. */
let keyPair: KeyPairKeyObjectResult | undefined;

export function googleError(code: number, status: string, message: string): Refused {
  return new Refused(json({ error: { code, message, status } }, code));
}

function oauthError(error: string, error_description: string): Refused {
  return new Refused(json({ error, error_description }, 400));
}

export const GOOGLE_ACCOUNT = {
  Project: 'shop-prod',
  ServiceAccount: 'deployer@shop-prod.iam.gserviceaccount.com',
  WorkloadIdentityProvider: 'projects/123456789/locations/global/workloadIdentityPools/aws/providers/account',
} as const;

/** One service account, and the two ways of signing in as it. */
export class GoogleIdentity {
  readonly serviceAccount = GOOGLE_ACCOUNT.ServiceAccount;
  readonly provider = GOOGLE_ACCOUNT.WorkloadIdentityProvider;
  /** The AWS roles that may act as the service account. Undefined lets in every role of the account. */
  trustedRoles?: string[];
  keyDisabled = false;
  /** The provider's `--attribute-mapping`. Of the language, only `assertion.arn` and its `extract` are known here. */
  attributeMapping = "google.subject=assertion.arn.extract('assumed-role/{role}/')";

  constructor(
    private readonly iam: Iam,
    private readonly tokens: Tokens,
  ) {}

  keyFile(): string {
    keyPair ??= generateKeyPairSync('rsa', { modulusLength: 2048 });
    const private_key = keyPair.privateKey.export({ type: 'pkcs8', format: 'pem' });
    const file = { type: 'service_account', private_key, client_email: this.serviceAccount, token_uri: TOKEN_URL };
    return `${JSON.stringify(file, null, 2)}\n`;
  }

  /** oauth2.googleapis.com */
  exchangeAssertion({ url, body }: CloudRequest): Answer {
    const form = new URLSearchParams(body);
    if (url.href !== TOKEN_URL || form.get('grant_type') !== 'urn:ietf:params:oauth:grant-type:jwt-bearer') {
      throw oauthError('unsupported_grant_type', 'Invalid grant_type');
    }
    const [header, payload = '', signature = ''] = (form.get('assertion') ?? '').split('.');
    const signed = Buffer.from(`${header}.${payload}`);
    if (
      !keyPair ||
      this.keyDisabled ||
      !verify('sha256', signed, keyPair.publicKey, Buffer.from(signature, 'base64url'))
    ) {
      throw oauthError('invalid_grant', 'Invalid JWT Signature.');
    }
    const { iss, aud, exp, scope } = JSON.parse(Buffer.from(payload, 'base64url').toString());
    if (iss !== this.serviceAccount || aud !== TOKEN_URL || exp * 1000 < Date.now()) {
      throw oauthError('invalid_grant', 'Invalid JWT.');
    }
    return json({ access_token: this.accessToken(scope.split(' ')), expires_in: SECONDS, token_type: 'Bearer' });
  }

  /** sts.googleapis.com */
  exchangeAwsRequest({ url, body }: CloudRequest): Answer {
    const form = new URLSearchParams(body);
    const audience = `//iam.googleapis.com/${this.provider}`;
    if (
      url.pathname !== '/v1/token' ||
      form.get('subject_token_type') !== 'urn:ietf:params:aws:token-type:aws4_request'
    ) {
      throw oauthError('invalid_request', 'Invalid value for "subject_token_type".');
    }
    if (form.get('audience') !== audience) {
      throw oauthError('invalid_target', 'The target service indicated by the "audience" parameters is invalid.');
    }
    const { roleArn: user, arn } = this.callerOf(form.get('subject_token') ?? '', audience);
    if (Buffer.byteLength(this.subjectOf(arn)) > MAX_SUBJECT_BYTES) {
      throw oauthError('invalid_request', 'The size of mapped attribute google.subject exceeds the 127 bytes limit.');
    }
    const access_token = this.tokens.issue({ user, seconds: SECONDS, opensClusters: false });
    return json({ access_token, expires_in: SECONDS, token_type: 'Bearer' });
  }

  /** iamcredentials.googleapis.com */
  impersonate(request: CloudRequest): Answer {
    const role = this.tokens.grantOf(bearerOf(request))?.user;
    const path = `/v1/projects/-/serviceAccounts/${this.serviceAccount}:generateAccessToken`;
    if (!role || request.url.pathname !== path || this.trustedRoles?.includes(role) === false) {
      const message = "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).";
      throw googleError(403, 'PERMISSION_DENIED', message);
    }
    const expireTime = new Date(Date.now() + 1000 * SECONDS).toISOString();
    return json({ accessToken: this.accessToken(JSON.parse(request.body).scope), expireTime });
  }

  authenticate(request: CloudRequest): void {
    if (this.tokens.grantOf(bearerOf(request))?.user === this.serviceAccount) return;
    throw googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');
  }

  private subjectOf(arn: string): string {
    const [, before, after] =
      /google\.subject=assertion\.arn\.extract\('(.*?)\{\w+\}(.*?)'\)/.exec(this.attributeMapping) ?? [];
    return before && after ? (arn.split(before)[1]?.split(after)[0] ?? '') : arn;
  }

  private accessToken(scopes: string[]): string {
    if (!scopes.includes(`${SCOPE}cloud-platform`)) throw oauthError('invalid_scope', 'Insufficient scopes.');
    const opensClusters = scopes.includes(`${SCOPE}userinfo.email`);
    return this.tokens.issue({ user: this.serviceAccount, seconds: SECONDS, opensClusters });
  }

  /** Checks the signed GetCallerIdentity request as AWS would, and gives the session that signed it. */
  private callerOf(subjectToken: string, audience: string): Session {
    const request = JSON.parse(decodeURIComponent(subjectToken));
    const headers = Object.fromEntries(request.headers.map(({ key, value }: Record<string, string>) => [key, value]));
    const url = new URL(request.url);
    const [, credential = '', signedHeaders = '', signature = ''] =
      /Credential=(.+), SignedHeaders=(.+), Signature=(.+)/.exec(headers.authorization) ?? [];
    if (
      headers['x-goog-cloud-target-resource'] !== audience ||
      url.searchParams.get('Action') !== 'GetCallerIdentity'
    ) {
      throw oauthError('invalid_grant', 'The request is not a GetCallerIdentity for this provider.');
    }
    const signed = { method: request.method, url, headers, credential, signedHeaders, date: headers['x-amz-date'] };
    try {
      return this.iam.authenticate({ ...signed, payloadHash: sha256('') }, signature, headers['x-amz-security-token']);
    } catch (error) {
      throw oauthError('invalid_grant', `Received an invalid AWS response: ${(error as Error).message}`);
    }
  }
}
