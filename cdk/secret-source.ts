import { Token, type IResolvable } from 'aws-cdk-lib';
import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as secretsmanager from 'aws-cdk-lib/aws-secretsmanager';
import type * as ssm from 'aws-cdk-lib/aws-ssm';
import type { SecretReference } from '../core/contract/common';
import { Failure } from '../core/contract/failure';
import { recognizeAcrossCopies } from './core/copies';
import type { Grants } from './core/grants';
import { names, refuseUnknownProps } from './core/shapes';

export interface SecretVersion {
  /** @default - as `versionStage` says */
  readonly versionId?: string;
  /** @default 'AWSCURRENT' */
  readonly versionStage?: string;
}

type Filter = 'json' | 'url' | 'base64';

/**
 * A secret that the provider reads when it applies a resource, so that the template holds only a reference.
 * It stands for a string in any object or Helm value, and can be part of a template literal.
 */
export class SecretSource implements IResolvable {
  static {
    recognizeAcrossCopies(this, 'SecretSource');
  }

  /** The whole secret string, or one key of a JSON secret. */
  static fromSecretsManager(
    secret: secretsmanager.ISecret,
    jsonKey?: string,
    version: SecretVersion = {},
  ): SecretSource {
    refuseUnknownProps(secret, 'the version of a SecretSource', version, names('versionId', 'versionStage'));
    const { versionId: VersionId, versionStage: VersionStage } = version;
    const reference = { SecretId: secret.secretArn, JsonKey: jsonKey, VersionId, VersionStage };
    return new SecretSource(reference, (grants) => grantSecret(grants, secret));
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

  /**
   * The secret without its filter.
   * @internal
   */
  readonly _source: SecretSource;
  /** @internal */
  readonly _filter?: Filter;

  private constructor(
    /** @internal */
    readonly _reference: SecretReference,
    /** @internal */
    readonly _grantRead: (grants: Grants) => void,
    private readonly use?: { source: SecretSource; filter: Filter; byStringify?: boolean },
  ) {
    this._source = use?.source ?? this;
    this._filter = use?.filter;
  }

  /** The secret, escaped for a part of a URL. */
  get urlEncoded(): string {
    return this.filtered('url');
  }

  /** The secret in base64. */
  get base64Encoded(): string {
    return this.filtered('base64');
  }

  /** The secret, escaped for the inside of a JSON string. */
  get jsonEscaped(): string {
    return this.filtered('json');
  }

  resolve(): never {
    throw new Failure('A SecretSource was given to something that CloudFormation evaluates', {
      remedy: 'Use it directly, or in a template literal, in the objects or values of a K8s construct.',
    });
  }

  toString(): string {
    return Token.asString(this, { displayHint: 'SecretSource' });
  }

  /** Lets `JSON.stringify` write the secret, escaped. */
  toJSON(): string {
    return this.filtered('json', true);
  }

  /**
   * JSON text that is given as a manifest or as values is parsed here, which leaves nothing to escape the secret for.
   * @internal
   */
  _asWholeValue(): SecretSource {
    return this.use?.byStringify ? this._source : this;
  }

  private filtered(filter: Filter, byStringify = false): string {
    return new SecretSource(this._reference, this._grantRead, { source: this, filter, byStringify }).toString();
  }
}

/** @internal */
export function grantSecret(grants: Grants, secret: secretsmanager.ISecret): void {
  // A secret imported by name lacks the six characters that Secrets Manager adds to its ARN.
  grants.allow('secrets', secret.secretFullArn ?? `${secret.secretArn}-??????`);
  if (secret.encryptionKey) grants.allow('decrypt', secret.encryptionKey.keyArn);
}
