import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { IngressBackend, IngressSpec, Patch } from '../api';
import { invalid } from '../errors';
import { kubernetesFields } from '../core/kubernetes-shapes';
import { mapList } from '../core/plain';
import { names, type Fields, type Shape, type ShapeOf } from '../core/shapes';
import { K8sLoadBalanced } from './load-balanced';
import type { K8sSecret } from './secret';
import { K8sService } from './service';
import { fieldsOf, type OwnProps, type TypedOptions } from './typed';

/** A Service with one port, a Service and one of its ports by number or name, or Kubernetes' own form. */
export type Backend = K8sService | { readonly service: K8sService; readonly port?: number | string } | IngressBackend;

export interface IngressPath {
  /** @default '/' */
  readonly path?: string;
  /** @default 'Prefix' */
  readonly pathType?: string;
  readonly backend: Backend;
}

export interface K8sIngressProps
  extends TypedOptions<Patch<IngressSpec>>, Omit<IngressSpec, 'defaultBackend' | 'rules' | 'tls'> {
  /** @default - none */
  readonly defaultBackend?: Backend;
  /** @default - none */
  readonly rules?: readonly { readonly host?: string; readonly http?: { readonly paths: readonly IngressPath[] } }[];
  /** @default - none */
  readonly tls?: readonly { readonly hosts?: readonly string[]; readonly secretName?: K8sSecret | string }[];
}

const SPEC = kubernetesFields<IngressSpec>('networking.k8s.io/v1/Ingress', 'spec');

const BACKEND: Shape = ({ service }) =>
  service instanceof K8sService ? names('service', 'port') : (SPEC.defaultBackend as Fields);

const PATH: ShapeOf<IngressPath> = { path: true, pathType: true, backend: BACKEND };

const PROPS: ShapeOf<OwnProps<K8sIngressProps>> = {
  ...SPEC,
  defaultBackend: BACKEND,
  rules: { host: true, http: { paths: PATH } },
};

/** An Ingress, whose backends can be `K8sService` constructs. */
export class K8sIngress extends K8sLoadBalanced {
  declare readonly kind: 'Ingress';

  constructor(scope: Construct, id: string, props: K8sIngressProps) {
    super(scope, id, 'Ingress', props, PROPS);
    const { defaultBackend, rules, tls, ...fields } = fieldsOf(props);
    const route = ({ path = '/', pathType = 'Prefix', backend, ...rest }: IngressPath): object => ({
      ...rest,
      path,
      pathType,
      backend: this.backend(backend),
    });
    this._define({
      ...fields,
      defaultBackend: defaultBackend && this.backend(defaultBackend),
      rules: mapList(rules, (rule) => ({ ...rule, http: rule.http && { paths: mapList(rule.http.paths, route) } })),
      tls: mapList(tls, ({ secretName, ...rest }) => ({
        ...rest,
        secretName: typeof secretName === 'object' ? this._use(secretName, 'Secret') : secretName,
      })),
    });
  }

  private backend(backend: Backend): IngressBackend {
    if (backend instanceof K8sService) return this.backend({ service: backend });
    const { service, port: wanted } = backend as { service?: unknown; port?: number | string };
    if (!(service instanceof K8sService)) return backend as IngressBackend;
    const port = this.portOf(service, wanted);
    return {
      service: {
        name: this._use(service, 'Service'),
        port: typeof port === 'string' ? { name: port } : { number: port },
      },
    };
  }

  private portOf(service: K8sService, wanted: number | string | undefined): number | string {
    const ports = service._ports ?? [];
    const choices = ports.flatMap(({ port, name }) => (name ? [port, name] : [port]));
    if (wanted === undefined) {
      if (ports.length === 1) return ports[0]!.port;
      throw invalid(this, `${service.node.path} has ${ports.length} ports`, 'Choose one with { service, port }.');
    }
    const knowable = choices.length > 0 && ![wanted, ...choices].some((one) => Token.isUnresolved(one));
    if (!knowable || choices.includes(wanted)) return wanted;
    throw invalid(this, `${service.node.path} has no port ${wanted}`, `Choose one of: ${choices.join(', ')}.`);
  }
}
