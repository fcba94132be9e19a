import type { SecretReference } from '../contract/common';
import { Failure } from '../contract/failure';
import type { Deadline } from '../net/deadline';
import { parseArn } from './arn';
import { type AwsCall, AwsFailure, callAws, ownIdentity } from './call';
import { awsClient } from './client';

/** The secret or parameter does not exist, or is scheduled for deletion. */
export class SecretGone extends Failure {}

/** Reads a value from Secrets Manager or Parameter Store. No error holds any part of it. */
export async function readSecret(reference: SecretReference, deadline: Deadline): Promise<string> {
  if ('Parameter' in reference) return readParameter(reference.Parameter, deadline);
  const value = await readSecretValue(reference, deadline);
  return reference.JsonKey === undefined ? value : pick(value, reference.JsonKey, `Secret ${reference.SecretId}`);
}

async function readParameter(name: string, deadline: Deadline): Promise<string> {
  const { GetParameterCommand, SSMClient } = await import('./sdk/ssm');
  const client = awsClient(SSMClient, { region: parseArn(name)?.region });
  const { Parameter } = await callAws(reading('ssm:GetParameter', `parameter ${name}`), deadline, (options) =>
    client.send(new GetParameterCommand({ Name: name, WithDecryption: true }), options),
  ).catch((error: unknown) => rethrow(error, `Parameter ${name}`));
  return Parameter?.Value ?? '';
}

async function readSecretValue(
  { SecretId: id, VersionId, VersionStage }: Extract<SecretReference, { SecretId: string }>,
  deadline: Deadline,
): Promise<string> {
  const version = [VersionId, VersionStage].filter(Boolean).join(' as ');
  const { GetSecretValueCommand, SecretsManagerClient } = await import('./sdk/secrets-manager');
  const client = awsClient(SecretsManagerClient, { region: parseArn(id)?.region });
  const secret = await callAws(reading('secretsmanager:GetSecretValue', `secret ${id}`), deadline, (options) =>
    client.send(new GetSecretValueCommand({ SecretId: id, VersionId, VersionStage }), options),
  ).catch((error: unknown) => rethrow(error, `Secret ${id}`, version));
  try {
    return (
      secret.SecretString ?? new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(secret.SecretBinary)
    );
  } catch {
    throw new Failure(`Secret ${id} holds bytes that are not UTF-8 text`, {
      remedy: "Store it as base64 text, and use it under a Kubernetes Secret's data.",
    });
  }
}

function reading(action: string, resource: string): AwsCall {
  const whenDenied = `Allow ${action} on it for ${ownIdentity()}, and kms:Decrypt if it has a key of its own.`;
  return { action, resource, whenDenied };
}

function rethrow(error: unknown, subject: string, version?: string): never {
  if (!(error instanceof AwsFailure)) throw error;
  if (/^(ResourceNotFoundException|Parameter(Version)?NotFound)$/.test(error.code)) {
    throw new SecretGone(`${subject} does not exist${version ? `, or has no version ${version}` : ''}`, {
      remedy: 'Check its name. One in another region or account needs its full ARN.',
    });
  }
  if (error.code === 'InvalidRequestException' && /(marked|scheduled) (for )?delet/.test(error.message)) {
    throw new SecretGone(`${subject} is scheduled for deletion`, { remedy: 'Restore it in Secrets Manager.' });
  }
  throw error;
}

function pick(json: string, key: string, subject: string): string {
  let fields: unknown;
  try {
    fields = JSON.parse(json.trim());
  } catch {
    // The parser's message quotes the text.
  }
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw new Failure(`${subject} is not a JSON object`, { remedy: 'Leave out JsonKey to use its whole value.' });
  }
  const value = Object.hasOwn(fields, key) ? (fields as Record<string, unknown>)[key] : null;
  if (value === null) throw new Failure(`${subject} has no value for the key "${key}"`, { remedy: 'Check JsonKey.' });
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new Failure(`${subject} has a number at "${key}" that is too long to read exactly`, {
      remedy: 'Put it in quotes.',
    });
  }
  return typeof value === 'string' ? value : JSON.stringify(value);
}
