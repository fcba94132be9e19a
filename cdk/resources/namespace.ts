import type { Construct } from 'constructs';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

// `namespace` is added here because its type is K8sNamespace, which is built on the options: options.ts cannot import
// it without a cycle.
declare module '../options' {
  interface ResourceOptions {
    /** @default 'default' */
    readonly namespace?: K8sNamespace | string;
  }
}

export type K8sNamespaceProps = Omit<TypedOptions<Readonly<Record<string, unknown>>>, 'namespace' | 'createNamespace'>;

/** A Namespace. Every construct that names it is deployed after it and deleted before it. */
export class K8sNamespace extends K8sObject {
  /** Tells the type from the other typed resources, which have the same shape. */
  declare readonly kind: 'Namespace';

  constructor(scope: Construct, id: string, props: K8sNamespaceProps) {
    super(scope, id, 'Namespace', props, {});
    this._define(fieldsOf(props));
  }
}
