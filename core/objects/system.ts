import { type Address, groupKind, NAMESPACE } from './identity';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** Objects that Kubernetes makes by itself: configured without Adopt, and never deleted. */
export function isSystemObject(address: Address): boolean {
  switch (groupKind(address)) {
    case NAMESPACE:
      return SYSTEM_NAMESPACES.includes(address.name);
    case '/ServiceAccount':
      return address.name === 'default';
    case '/ConfigMap':
      return address.name === 'kube-root-ca.crt';
    default:
      return false;
  }
}
