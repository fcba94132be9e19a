import { field, type KubeObject } from '../objects/object';
import { because, conditionOf, failed, holds, type Readiness, ready, waiting } from './verdict';

export function loadBalancer(object: KubeObject): Readiness {
  const addresses = field<{ hostname?: string; ip?: string }[]>(object, 'status', 'loadBalancer', 'ingress') ?? [];
  if (addresses.some(({ hostname, ip }) => hostname || ip)) return ready('its load balancer has an address');
  return waiting('no load balancer has given it an address');
}

export function service(object: KubeObject): Readiness {
  return field(object, 'spec', 'type') === 'LoadBalancer' ? loadBalancer(object) : ready('it exists');
}

export function volumeClaim(object: KubeObject): Readiness {
  const phase = field(object, 'status', 'phase');
  if (phase === 'Lost') return failed('its volume is lost');
  return phase === 'Bound' ? ready('it is bound') : waiting('it is not bound to a volume');
}

export function apiService(object: KubeObject): Readiness {
  const available = conditionOf(object, 'Available');
  return holds(available) ? ready('it is available') : waiting(because('it is not available', available));
}

export function customResourceDefinition(object: KubeObject): Readiness {
  const names = conditionOf(object, 'NamesAccepted');
  if (names?.status === 'False') return failed(because('its names are taken', names));
  return holds(conditionOf(object, 'Established')) ? ready('it is established') : waiting('it is not established');
}

export function namespace(object: KubeObject): Readiness {
  return field(object, 'status', 'phase') === 'Terminating' ? waiting('it is being deleted') : ready('it is active');
}
