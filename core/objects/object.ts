import type { Mapping } from '../contract/schema';

export interface Metadata extends Mapping {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
  managedFields?: ManagedFields[];
  /** The stack's mark on an item that has only labels, for which its id is too long. No API server sends this. */
  stackDigest?: string;
}

export interface ManagedFields {
  manager: string;
  operation: 'Apply' | 'Update';
  apiVersion: string;
  subresource?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: Mapping;
}

/** An object as raw JSON. Generated models are avoided because they drop the fields they do not know. */
export interface KubeObject extends Mapping {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** Reads a nested field that may be missing. The caller names the type that the API gives it. */
export function field<T = unknown>(root: unknown, ...path: (string | number)[]): T | undefined {
  return path.reduce<unknown>((value, key) => (value as Mapping | null | undefined)?.[key], root) as T | undefined;
}
