import type { Item } from '../../core/engine/claims/claim';
import { CRD, groupKind, isBuiltIn } from '../../core/objects/identity';
import { field } from '../../core/objects/object';

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CertificateSigningRequest|FlowSchema|CSI(Driver|Node)|VolumeAttachment|IPAddress|ServiceCIDR|ResourceSlice|Cluster.*|.*(Class|Configuration|AdmissionPolicy|AdmissionPolicyBinding))$/;

/** Completes addresses as far as that needs no cluster. A custom kind whose CRD is not listed stays as written. */
export function placeInNamespaces(items: readonly Item[], defaultNamespace: string): void {
  const crds = items.filter(({ address }) => groupKind(address) === CRD);
  const listed = new Map(
    crds.map(({ provides, content }) => [provides, field(content, 'spec', 'scope') !== 'Cluster']),
  );
  for (const item of items) {
    const { address } = item;
    const namespaced = isBuiltIn(address.apiVersion)
      ? !CLUSTER_SCOPED.test(address.kind)
      : listed.get(groupKind(address));
    if (namespaced === undefined) continue;
    item.address = { ...address, namespace: namespaced ? (address.namespace ?? defaultNamespace) : undefined };
  }
}
