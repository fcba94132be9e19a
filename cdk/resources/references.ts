import { isMapping, type Mapping } from '../../core/contract/schema';
import type { KubeObject } from '../../core/objects/object';

/** For each field that refers to an object: that object's kind, and the keys that may hold its name. */
const REFERENCES = new Map<string, [kind: string, ...keys: string[]]>([
  ['configMap', ['ConfigMap', 'name']],
  ['configMapRef', ['ConfigMap', 'name']],
  ['configMapKeyRef', ['ConfigMap', 'name']],
  ['secret', ['Secret', 'secretName', 'name']],
  ['secretRef', ['Secret', 'name']],
  ['secretKeyRef', ['Secret', 'name']],
  ['nodePublishSecretRef', ['Secret', 'name']],
  ['imagePullSecrets', ['Secret', 'name']],
  ['tls', ['Secret', 'secretName']],
  ['persistentVolumeClaim', ['PersistentVolumeClaim', 'claimName']],
  ['spec', ['ServiceAccount', 'serviceAccountName', 'serviceAccount']],
  ['service', ['Service', 'name']],
]);

/** The objects that a typed resource's spec names. They are all in its own namespace. */
export function namesUsedBy(object: KubeObject): [kind: string, name: string][] {
  const visit = (value: unknown, fieldName: string): [string, string][] => {
    if (Array.isArray(value)) return value.flatMap((item) => visit(item, fieldName));
    if (!isMapping(value)) return [];
    return [...named(value, fieldName), ...Object.entries(value).flatMap(([key, child]) => visit(child, key))];
  };
  return visit(object.spec, 'spec');
}

function named(reference: Mapping, fieldName: string): [string, string][] {
  const [kind, ...keys] = REFERENCES.get(fieldName) ?? [];
  const name = keys.map((key) => reference[key]).find((value) => typeof value === 'string');
  return kind && name ? [[kind, name]] : [];
}
