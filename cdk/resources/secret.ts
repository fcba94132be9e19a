import type { Construct } from 'constructs';
import type { SecretSource } from '../secret-source';
import { names, type ShapeOf } from '../core/shapes';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

export interface SecretFields {
  /**
   * A `SecretSource` is read at deployment. Plain text is in the template, for all who can read that.
   * @default - none
   */
  readonly stringData?: Readonly<Record<string, SecretSource | string>>;
  /**
   * As `stringData`, for values that are in base64 already.
   * @default - none
   */
  readonly data?: Readonly<Record<string, SecretSource | string>>;
  /** @default 'Opaque' */
  readonly type?: string;
  /** @default false */
  readonly immutable?: boolean;
}

export interface K8sSecretProps extends TypedOptions<SecretFields>, SecretFields {}

const PROPS: ShapeOf<SecretFields> = names('data', 'stringData', 'type', 'immutable');

/** A Secret, whose values can come from Secrets Manager or SSM without passing through the template. */
export class K8sSecret extends K8sObject {
  declare readonly kind: 'Secret';

  constructor(scope: Construct, id: string, props: K8sSecretProps) {
    super(scope, id, 'Secret', props, PROPS);
    this._define(fieldsOf(props));
  }
}
