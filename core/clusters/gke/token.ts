import { createPrivateKey } from 'node:crypto';
// Not the package's index: its GoogleAuth looks for credentials in files and on a metadata server.
import type { AuthClient } from 'google-auth-library/build/src/auth/authclient';
import { AwsClient } from 'google-auth-library/build/src/auth/awsclient';
import { JWT } from 'google-auth-library/build/src/auth/jwtclient';
import { awsClient } from '../../aws/client';
import { STSClient } from '../../aws/sdk/sts';
import type { GkeAccess } from '../../contract/cluster';
import type { SecretReference } from '../../contract/common';
import { Failure } from '../../contract/failure';
import type { Deadline } from '../../net/deadline';
import { call, CloudRefusal } from '../managed/call';
import { describeCredentials, readCredentials } from '../managed/credentials';
import { type Renewing, renewing } from '../renewing';

/** With the email scope, the cluster knows the account by its email address, which is how role bindings name it. */
const SCOPES = ['cloud-platform', 'userinfo.email'].map((scope) => `https://www.googleapis.com/auth/${scope}`);
const RENEWAL_MARGIN_MS = 5 * 60_000;
const SUBJECT_TOO_LONG =
  "Shorten it to the role's name: run gcloud iam workload-identity-pools providers update-aws with " +
  `--attribute-mapping "google.subject=assertion.arn.extract('assumed-role/{role}/')".`;

type Federation = Exclude<GkeAccess['Credentials'], SecretReference>;
type Transporter = AuthClient['transporter'];

/** An access token, which both Google's API and the cluster accept. */
export function googleToken(credentials: GkeAccess['Credentials'], deadline: Deadline): Renewing<string> {
  return renewing(async () => {
    const client =
      'WorkloadIdentityProvider' in credentials
        ? federatedClient(credentials, deadline)
        : await keyClient(credentials, deadline);
    const { token } = await client.getAccessToken();
    if (!token) throw new Failure('Google answered without an access token');
    return { value: token, renewAt: (client.credentials.expiry_date ?? 0) - RENEWAL_MARGIN_MS };
  });
}

function federatedClient({ WorkloadIdentityProvider, ServiceAccount }: Federation, deadline: Deadline): AuthClient {
  const { config } = awsClient(STSClient);
  const transporter = transporterFor(
    deadline,
    `Check that ${WorkloadIdentityProvider} trusts the function's AWS role, and that the role has ` +
      `roles/iam.workloadIdentityUser on ${ServiceAccount}.`,
  );
  const client = new AwsClient({
    audience: `//iam.googleapis.com/${WorkloadIdentityProvider}`,
    subject_token_type: 'urn:ietf:params:aws:token-type:aws4_request',
    service_account_impersonation_url: `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${ServiceAccount}:generateAccessToken`,
    scopes: SCOPES,
    // Given a supplier, the library asks no metadata service.
    aws_security_credentials_supplier: {
      getAwsRegion: () => config.region(),
      async getAwsSecurityCredentials() {
        const { accessKeyId, secretAccessKey, sessionToken } = await config.credentials();
        return { accessKeyId, secretAccessKey, token: sessionToken };
      },
    },
    transporter,
    useAuthRequestParameters: false,
  });
  // The library does not pass its transporter on to the token exchange.
  Object.assign(client['stsCredential'], { transporter });
  return client;
}

async function keyClient(reference: SecretReference, deadline: Deadline): Promise<AuthClient> {
  const source = describeCredentials(reference);
  const key = parseKey(await readCredentials(reference, deadline), source);
  const transporter = transporterFor(deadline, `Check that the key in ${source} is not deleted or disabled.`);
  return new JWT({ ...key, scopes: SCOPES, transporter, useAuthRequestParameters: false });
}

/** Takes two fields only. Others can name a URL, a file or a command, which whoever writes the secret must not choose. */
function parseKey(json: string, source: string): { email: string; key: string } {
  try {
    const { client_email: email, private_key: key } = JSON.parse(json) as Record<string, unknown>;
    if (typeof email === 'string' && typeof key === 'string' && createPrivateKey(key)) return { email, key };
  } catch {
    // The parser's message quotes the text.
  }
  throw new Failure(`Credentials: ${source} is not a service account key with client_email and private_key`, {
    remedy: 'Store the whole JSON file that "gcloud iam service-accounts keys create" writes.',
  });
}

/** Sends the library's requests as all others are sent: the same proxy, deadline and failures. */
function transporterFor(deadline: Deadline, remedy: string): Transporter {
  async function request(options: { url: string; data: object; headers?: Record<string, string> }): Promise<object> {
    const token = options.headers?.authorization?.replace('Bearer ', '');
    const sent = { method: 'POST', url: options.url, body: options.data, token };
    const data = await call(sent, deadline).catch((error: unknown) => {
      // Rethrow a refusal as a plain Failure, so that a 404 from the sign-in is not mistaken for a cluster that is
      // gone.
      if (!(error instanceof CloudRefusal)) throw error;
      const advice = /google\.subject.*127/.test(error.problem) ? SUBJECT_TOO_LONG : remedy;
      throw new Failure(`Could not sign in to Google: ${error.problem}`, error.status < 500 ? { remedy: advice } : {});
    });
    return { data };
  }
  return { request } as unknown as Transporter;
}
