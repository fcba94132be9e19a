import { Token, type IResolvable } from 'aws-cdk-lib';
import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import type * as ssm from 'aws-cdk-lib/aws-ssm';
import type { SecretReference } from '../core/contract/common';
import { Failure } from '../core/contract/failure';
import type { Grants } from './core/grants';

/**
 * A secret that the provider reads when it applies a resource, so that the template holds only a reference.
 * It stands for a string in any object or Helm value, and can be part of a template literal.
 */
export class SecretSource implements IResolvable {
  /** The whole secret string, or one key of a JSON secret. */
  static fromSecretsManager(secret: secretsmanager.ISecret, jsonKey?: string): SecretSource {
    return new SecretSource({ SecretId: secret.secretArn, JsonKey: jsonKey }, (grants) => grantSecret(grants, secret));
  }

  /** A `String` or `SecureString` parameter. */
  static fromSsmParameter(parameter: ssm.IParameter): SecretSource {
    return new SecretSource({ Parameter: parameter.parameterArn }, (grants) => {
      grants.allow('parameters', parameter.parameterArn);
      // An imported SecureString has the key, though its interface does not say so.
      const { encryptionKey } = parameter as { encryptionKey?: kms.IKey };
      if (encryptionKey) grants.allow('decrypt', encryptionKey.keyArn);
    });
  }

  readonly creationStack: string[] = [];

  private constructor(
    /** @internal */
    readonly _reference: SecretReference,
    /** @internal */
    readonly _grantRead: (grants: Grants) => void,
  ) {}

  resolve(): never {
    throw new Failure('A SecretSource was given to something that CloudFormation evaluates', {
      remedy: 'Use it directly, or in a template literal, in the objects or values of a K8s construct.',
    });
  }

  toString(): string {
    return Token.asString(this, { displayHint: 'SecretSource' });
  }
}

/** @internal */
export function grantSecret(grants: Grants, secret: secretsmanager.ISecret): void {
  // A secret imported by name lacks the six characters that Secrets Manager adds to its ARN.
  grants.allow('secrets', secret.secretFullArn ?? `${secret.secretArn}-??????`);
  if (secret.encryptionKey) grants.allow('decrypt', secret.encryptionKey.keyArn);
}
