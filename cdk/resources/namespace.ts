import type { Construct } from 'constructs';
import { fieldsOf, K8sObject, type TypedOptions } from './typed';

// Declared here, because the class below is built on those options and they cannot import it in turn.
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
