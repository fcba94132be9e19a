import { Failure } from '../contract/failure';
import { PROVIDER_ACTIONS } from '../contract/provider';
import type { Deadline } from '../net/deadline';
import { callAws, iamDelayMs, ownIdentity } from './call';
import { awsClient } from './client';

const PRIVATE_REGISTRY = /^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(amazonaws\.(com(\.cn)?|eu)|on\.aws)$/;

/** `user:password` for one of Amazon's registries, and undefined for any other. */
export async function ecrLogin(host: string, deadline: Deadline): Promise<string | undefined> {
  const region = PRIVATE_REGISTRY.exec(host)?.[1];
  const token = region
    ? await privateToken(region, deadline)
    : host === 'public.ecr.aws' && (await publicToken(deadline));
  return token ? atob(token) : undefined;
}

/**
 * Recognizes IAM's refusal of a repository in the error of a pull. The login succeeds whatever the role may read, so
 * the refusal shows nowhere else.
 */
export function ecrDenial(host: string, cause: string): Failure | undefined {
  if (!PRIVATE_REGISTRY.test(host) || !/\b403\b/.test(cause)) return undefined;
  const remedy = `Allow ${PROVIDER_ACTIONS.ecrPull.join(', ')} on the repository for ${ownIdentity()}.`;
  return new Failure(cause, { remedy, retryForMs: iamDelayMs() });
}

async function privateToken(region: string, deadline: Deadline): Promise<string | undefined> {
  const { ECRClient, GetAuthorizationTokenCommand } = await import('./sdk/ecr');
  const call = { action: 'ecr:GetAuthorizationToken', resource: '*', vpcEndpoint: 'ecr.api' };
  const { authorizationData } = await callAws(call, deadline, (options) =>
    awsClient(ECRClient, { region }).send(new GetAuthorizationTokenCommand({}), options),
  );
  return authorizationData?.[0]?.authorizationToken;
}

/**
 * A token for ECR Public, if one can be had. A login only raises the rate limit, so without one the pull is anonymous.
 * Only the `aws` partition has ECR Public.
 */
async function publicToken(deadline: Deadline): Promise<string | undefined> {
  if (/^(cn|us-gov|us-iso|eu-iso|eusc)/.test(process.env.AWS_REGION ?? '')) return undefined;
  const { ECRPUBLICClient, GetAuthorizationTokenCommand } = await import('./sdk/ecr-public');
  const call = { action: 'ecr-public:GetAuthorizationToken', resource: '*', optional: true };
  const answer = await callAws(call, deadline, (options) =>
    awsClient(ECRPUBLICClient, { region: 'us-east-1' }).send(new GetAuthorizationTokenCommand({}), options),
  ).catch(() => undefined);
  return answer?.authorizationData?.authorizationToken;
}
