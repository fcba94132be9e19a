import { field, type KubeObject } from '../../../core/objects/object';
import type { KubeAdmin } from '../control-plane/admin';
import { asksFor } from './behaviour';

/** Gives a LoadBalancer Service or an Ingress a hostname, under a domain that can never resolve. */
export async function provisionLoadBalancer(kube: KubeAdmin, object: KubeObject): Promise<void> {
  const wanted = object.kind === 'Ingress' || field(object, 'spec', 'type') === 'LoadBalancer';
  if (!wanted || asksFor(object, 'never-ready') || field(object, 'status', 'loadBalancer', 'ingress')) return;
  const { name, namespace } = object.metadata;
  await kube.setStatus(object, { loadBalancer: { ingress: [{ hostname: `${name}.${namespace}.elb.invalid` }] } });
}
