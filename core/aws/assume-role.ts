import type { Deadline } from '../net/deadline';
import { callAws, ownIdentity } from './call';
import { awsClient, type Credentials } from './client';

export async function assumeRole(
  roleArn: string,
  region: string | undefined,
  deadline: Deadline,
): Promise<Credentials> {
  const { AssumeRoleCommand, STSClient } = await import('./sdk/sts');
  const client = awsClient(STSClient, { region });
  const whenDenied = `The role must exist and trust ${ownIdentity()}, which needs sts:AssumeRole on it.`;
  const { Credentials: issued } = await callAws(
    { action: 'sts:AssumeRole', resource: roleArn, whenDenied },
    deadline,
    (options) => client.send(new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: 'cfn-kubernetes' }), options),
  );
  return {
    accessKeyId: issued?.AccessKeyId ?? '',
    secretAccessKey: issued?.SecretAccessKey ?? '',
    sessionToken: issued?.SessionToken,
    expiration: issued?.Expiration,
  };
}
