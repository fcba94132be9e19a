import { randomBytes, randomUUID } from 'node:crypto';
import { type Answer, json } from '../network/loopback';
import type { Account } from './account';
import { AwsError, type AwsRequest, type AwsService, inputOf } from './service';

const MAX_SECRET_BYTES = 65_536;

interface Version {
  readonly id: string;
  readonly value: string | Buffer;
}

/** Of the newest version, and of the one before it. */
const STAGES = ['AWSCURRENT', 'AWSPREVIOUS'];

export class SecretsManager implements AwsService {
  readonly signingName = 'secretsmanager';
  readonly protocol = 'json';
  /** By the ARN without its random suffix. */
  private readonly secrets = new Map<string, { arn: string; name: string; versions: Version[] }>();

  constructor(private readonly account: Account) {}

  /** Adds a version, and gives the secret's ARN. A Buffer is a binary secret. */
  put(name: string, value: string | Buffer, region?: string, versionId: string = randomUUID()): string {
    if (Buffer.byteLength(value) > MAX_SECRET_BYTES)
      throw new Error(`A secret holds ${MAX_SECRET_BYTES} bytes at most.`);
    const partialArn = this.account.arn('secretsmanager', `secret:${name}`, region);
    const arn = this.secrets.get(partialArn)?.arn ?? `${partialArn}-${randomBytes(3).toString('hex')}`;
    const versions = [{ id: versionId, value }, ...(this.secrets.get(partialArn)?.versions ?? [])];
    this.secrets.set(partialArn, { arn, name, versions });
    return arn;
  }

  delete(name: string, region?: string): void {
    this.secrets.delete(this.account.arn('secretsmanager', `secret:${name}`, region));
  }

  handle(request: AwsRequest): Answer {
    const { SecretId, VersionId, VersionStage } = inputOf<{
      SecretId: string;
      VersionId?: string;
      VersionStage?: string;
    }>(request, 'secretsmanager.GetSecretValue');
    const wanted = SecretId.startsWith('arn:') ? SecretId : request.account.arn('secretsmanager', `secret:${SecretId}`);
    const secret = this.secrets.get(wanted) ?? [...this.secrets.values()].find(({ arn }) => arn === wanted);
    request.authorize('secretsmanager:GetSecretValue', secret?.arn ?? wanted);
    if (secret?.arn.split(':')[3] !== request.account.region) {
      throw new AwsError(400, 'ResourceNotFoundException', "Secrets Manager can't find the specified secret.");
    }
    const { arn, name, versions } = secret;
    const at = versions.findIndex(
      ({ id }, index) => (VersionId ?? id) === id && (VersionStage ?? STAGES[index]) === STAGES[index],
    );
    if (at < 0) {
      throw new AwsError(400, 'ResourceNotFoundException', "Secrets Manager can't find the specified secret value.");
    }
    const { id, value } = versions[at]!;
    const content = typeof value === 'string' ? { SecretString: value } : { SecretBinary: value.toString('base64') };
    return json({ ARN: arn, Name: name, VersionId: id, VersionStages: STAGES.slice(at, at + 1), ...content });
  }
}
