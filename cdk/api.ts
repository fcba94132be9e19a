// The build ships a copy of the declarations behind this import, so users need not install the client.
import type * as models from '@kubernetes/client-node';

/** A generated model as it is written in a manifest: read-only, and with text for a date. */
export type Wire<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? readonly Wire<Item>[]
    : T extends object
      ? { readonly [Key in keyof T]: Wire<T[Key]> }
      : T;

/** Some fields of `T`, at any depth. `null` removes a field. */
export type Patch<T> = T extends readonly (infer Item)[]
  ? readonly Patch<Item>[]
  : T extends object
    ? { readonly [Key in keyof T]?: Patch<T[Key]> | null }
    : T;

export type Container = Wire<models.V1Container>;
export type CronJobSpec = Wire<models.V1CronJobSpec>;
export type DeploymentSpec = Wire<models.V1DeploymentSpec>;
export type EnvFromSource = Wire<models.V1EnvFromSource>;
export type EnvVar = Wire<models.V1EnvVar>;
export type IngressBackend = Wire<models.V1IngressBackend>;
export type IngressSpec = Wire<models.V1IngressSpec>;
export type JobSpec = Wire<models.V1JobSpec>;
export type LabelSelector = Wire<models.V1LabelSelector>;
export type PersistentVolumeClaimSpec = Wire<models.V1PersistentVolumeClaimSpec>;
export type PodSpec = Wire<models.V1PodSpec>;
export type ServicePort = Wire<models.V1ServicePort>;
export type ServiceSpec = Wire<models.V1ServiceSpec>;
export type StatefulSetSpec = Wire<models.V1StatefulSetSpec>;
export type Volume = Wire<models.V1Volume>;
export type VolumeMount = Wire<models.V1VolumeMount>;
