import type { Construct } from 'constructs';
import type { Patch } from '../api';
import { names, type ShapeOf } from '../core/shapes';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

export interface ConfigMapFields {
  /** @default - none */
  readonly data?: Readonly<Record<string, string>>;
  /**
   * Values in base64.
   * @default - none
   */
  readonly binaryData?: Readonly<Record<string, string>>;
  /** @default false */
  readonly immutable?: boolean;
}

export interface K8sConfigMapProps extends TypedOptions<Patch<ConfigMapFields>>, ConfigMapFields {}

const PROPS: ShapeOf<ConfigMapFields> = names('data', 'binaryData', 'immutable');

/** A ConfigMap, which a workload can mount or read by reference. */
export class K8sConfigMap extends K8sObject {
  declare readonly kind: 'ConfigMap';

  constructor(scope: Construct, id: string, props: K8sConfigMapProps) {
    super(scope, id, 'ConfigMap', props, PROPS);
    this._define(fieldsOf(props));
  }
}
