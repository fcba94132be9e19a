import { field, type KubeObject } from './object';

/** The part of an OpenAPI v3 schema that says what type a field has. */
export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
}

export type ResolveRef = (ref: string) => Schema | undefined;

export function schemaOfCrd(crd: KubeObject, version: string): Schema | undefined {
  const versions = field(crd, 'spec', 'versions');
  if (!Array.isArray(versions)) return undefined;
  const served: unknown = versions.find((candidate) => field(candidate, 'name') === version);
  return field<Schema>(served, 'schema', 'openAPIV3Schema') ?? undefined;
}

/** A flag of a schema that may itself have come through CloudFormation, as text. */
export function isSet(flag: unknown): boolean {
  return flag === true || flag === 'true';
}

const TEXT: Schema = { type: 'string' };
const BOOLEAN: Schema = { type: 'boolean' };
const INTEGER: Schema = { type: 'integer' };

/** What a CRD never spells out. Every field of metadata that is not listed here is text. */
export const OBJECT_META: Schema = {
  type: 'object',
  additionalProperties: TEXT,
  properties: {
    generation: INTEGER,
    deletionGracePeriodSeconds: INTEGER,
    labels: { type: 'object', additionalProperties: TEXT },
    annotations: { type: 'object', additionalProperties: TEXT },
    finalizers: { type: 'array', items: TEXT },
    ownerReferences: {
      type: 'array',
      items: {
        type: 'object',
        additionalProperties: TEXT,
        properties: { controller: BOOLEAN, blockOwnerDeletion: BOOLEAN },
      },
    },
  },
};
