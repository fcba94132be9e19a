import { groupKind } from '../objects/identity';
import { FIELD_MANAGER, MEMBER_MANAGER } from '../objects/marks';
import type { KubeObject } from '../objects/object';
import { type FieldPath, ownedFields, valueAt, withValuesAt } from './managed-fields';

const CERTIFICATE_KEY = /^f:(ca|tls)\b|\.(crt|pem)$/;

/**
 * The object with the live values of the fields that injectors fill in, whoever has written them:
 * - a `caBundle`, and a webhook's `failurePolicy` if the same manager has set it, as Istio does once it is serving;
 * - a key of a Secret that is left empty, or that is named for a certificate and holds none.
 */
export function withInjectedValues(object: KubeObject, live: KubeObject): KubeObject {
  const isBundle = (path: FieldPath): boolean => path.at(-1) === 'f:caBundle';
  const isPlaceholder = (path: FieldPath): boolean => {
    const value = groupKind(object) === '/Secret' && path[0] === 'f:data' ? valueAt(object, path) : undefined;
    if (typeof value !== 'string') return false;
    return (
      value === '' || (CERTIFICATE_KEY.test(path[1] ?? '') && !Buffer.from(value, 'base64').includes('-----BEGIN'))
    );
  };
  const injected = (live.metadata.managedFields ?? [])
    .filter(({ manager }) => manager !== FIELD_MANAGER && manager !== MEMBER_MANAGER)
    .map(ownedFields)
    .flatMap((paths) => {
      const isInjector = paths.some(isBundle);
      return paths.filter(
        (path) => isBundle(path) || isPlaceholder(path) || (isInjector && path.at(-1) === 'f:failurePolicy'),
      );
    });
  return withValuesAt(object, live, injected);
}
