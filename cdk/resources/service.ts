import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { isMapping } from '../../core/contract/schema';
import { field } from '../../core/objects/object';
import type { Patch, ServicePort, ServiceSpec } from '../api';
import { invalid } from '../errors';
import { kubernetesFields } from '../core/kubernetes-shapes';
import { recognizeAcrossCopies } from '../core/copies';
import { K8sLoadBalanced } from './load-balanced';
import { fieldsOf, type TypedOptions } from './typed';
import { K8sWorkload } from './workload';

export interface K8sServiceProps extends TypedOptions<Patch<ServiceSpec>>, Omit<ServiceSpec, 'selector'> {
  /**
   * A workload, or its pods' labels.
   * @default { app: name }
   */
  readonly selector?: K8sWorkload | Readonly<Record<string, string>>;
  /** @default - every port that the selected workload's containers declare */
  readonly ports?: readonly ServicePort[];
}

const PROPS = kubernetesFields<ServiceSpec>('v1/Service', 'spec');

/** A Service, which can take its selector and ports from a workload. */
export class K8sService extends K8sLoadBalanced {
  static {
    recognizeAcrossCopies(this, 'K8sService');
  }

  declare readonly kind: 'Service';

  constructor(scope: Construct, id: string, props: K8sServiceProps) {
    super(scope, id, 'Service', props, PROPS);
    const byName = this._isWhole && props.type !== 'ExternalName' ? { app: props.name } : undefined;
    const { selector = byName, ...fields } = fieldsOf(props);
    const workload = selector instanceof K8sWorkload ? selector : undefined;
    this._define({
      ...fields,
      selector: workload ? this.select(workload) : selector,
      ports: fields.ports ?? (workload && portsOf(workload)),
    });
    if (this._isWhole) this.checkPorts(workload);
    const labels = field(this._object, 'spec', 'selector');
    if (isMapping(labels)) {
      this._dependencies.need(
        ...Object.entries(labels).map(([key, value]) => ['Pod', this.namespace, key, `${value}`]),
      );
    }
  }

  /** The address inside the cluster. */
  get clusterIp(): string {
    return this.output('{.spec.clusterIP}');
  }

  /**
   * The Service's ports, or undefined when a token hides them.
   * @internal
   */
  get _ports(): readonly ServicePort[] | undefined {
    const ports = field<ServicePort[]>(this._object, 'spec', 'ports') ?? [];
    return Token.isUnresolved(ports) || ports.some((port) => Token.isUnresolved(port)) ? undefined : ports;
  }

  /** @internal */
  protected override _checkHasLoadBalancer(): void {
    const type = field<string>(this._object, 'spec', 'type');
    if (!this._isWhole || type === 'LoadBalancer' || Token.isUnresolved(type)) return;
    throw invalid(this, 'only a load balancer has an outside address', "Set type: 'LoadBalancer'.");
  }

  private select(workload: K8sWorkload): Readonly<Record<string, string>> {
    this._use(workload, 'Deployment', 'StatefulSet');
    if (Object.keys(workload.matchLabels).length > 0) return workload.matchLabels;
    throw invalid(this, `${workload.node.path} has no matchLabels to select`, "Give the pods' labels as the selector.");
  }

  private checkPorts(workload: K8sWorkload | undefined): void {
    const { type, clusterIP } = this._object.spec as ServiceSpec;
    if (this._ports?.length === 0 && type !== 'ExternalName' && clusterIP !== 'None') {
      throw invalid(this, 'the Service has no ports', 'Set ports, or select a workload that declares some.');
    }
    for (const { targetPort } of this._ports ?? []) {
      if (!workload?._isWhole || typeof targetPort !== 'string' || Token.isUnresolved(targetPort)) continue;
      if (workload._ports.some(({ name }) => name === targetPort || Token.isUnresolved(name))) continue;
      throw invalid(
        this,
        `${workload.node.path} has no port named '${targetPort}'`,
        'Give that name to a container port, or give targetPort as a number.',
      );
    }
  }
}

function portsOf({ _ports: ports }: K8sWorkload): ServicePort[] | undefined {
  if (ports.length === 0) return undefined;
  return ports.map(({ containerPort, protocol, name }) => ({
    // Kubernetes requires a name for each port of a Service that has more than one.
    name: name ?? (ports.length > 1 ? `${protocol?.toLowerCase() ?? 'tcp'}-${containerPort}` : undefined),
    port: containerPort,
    protocol,
  }));
}
