import type { GenericSchema } from 'valibot';
import { HELM_RESOURCE_TYPE, helmProperties } from '../../core/contract/helm';
import { KUBERNETES_RESOURCE_TYPE, kubernetesProperties } from '../../core/contract/kubernetes';
import type { Mapping } from '../../core/contract/schema';
import { type Desired, desiredObjects } from '../../core/engine/apply/desired';
import { desiredRelease } from '../../core/helm/desired';

export const PROPERTY_SCHEMAS: Readonly<Record<string, GenericSchema>> = {
  [KUBERNETES_RESOURCE_TYPE]: kubernetesProperties,
  [HELM_RESOURCE_TYPE]: helmProperties,
};

/** Whether the engine runs resources of this type. All others are AWS's business. */
export function isEngineType(type: string): boolean {
  return Object.hasOwn(PROPERTY_SCHEMAS, type);
}

export function desiredOf(type: string, properties: Mapping): Desired {
  return type === HELM_RESOURCE_TYPE ? desiredRelease(properties) : desiredObjects(properties);
}
