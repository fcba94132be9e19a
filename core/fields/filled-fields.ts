import { isMapping, type Mapping } from '../contract/schema';
import { CRD, groupKind, type Kind } from '../objects/identity';
import { field, type KubeObject } from '../objects/object';
import { mappingsAt } from '../objects/pod-spec';

const ofWebhooks = (object: KubeObject): unknown[] => mappingsAt(object, 'webhooks').map((one) => one.clientConfig);

/** The mappings that may have a `caBundle`. */
const CA_HOLDERS: Readonly<Record<string, (object: KubeObject) => unknown[]>> = {
  'admissionregistration.k8s.io/MutatingWebhookConfiguration': ofWebhooks,
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration': ofWebhooks,
  'apiregistration.k8s.io/APIService': ({ spec }) => [spec],
  [CRD]: (crd) => [field(crd, 'spec', 'conversion', 'webhook', 'clientConfig')],
};

/** Base64 that is far too short for a certificate. A longer text is a mistake, which the server should get to name. */
const PLACEHOLDER = /^[A-Za-z0-9+/\s]{0,200}={0,2}\s*$/;

/** The object without what only stands in for a controller's value. It is the same object if there is no such thing. */
export function withoutFilledFields(object: KubeObject, kind: Kind = object): KubeObject {
  if (groupKind(kind) === 'rbac.authorization.k8s.io/ClusterRole' && object.aggregationRule && 'rules' in object) {
    const { rules: _rules, ...rest } = object;
    return rest as KubeObject;
  }
  const placeholdersIn = (one: KubeObject): Mapping[] =>
    (CA_HOLDERS[groupKind(kind)]?.(one) ?? [])
      .filter(isMapping)
      .filter(({ caBundle }) => caBundle === null || (typeof caBundle === 'string' && PLACEHOLDER.test(caBundle)));
  if (placeholdersIn(object).length === 0) return object;
  const copy = structuredClone(object);
  for (const holder of placeholdersIn(copy)) delete holder.caBundle;
  return copy;
}
