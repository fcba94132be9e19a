import type { IConstruct } from 'constructs';
import { nearest } from '../../core/contract/nearest';
import { invalid } from '../errors';
import type { ApplyOptions, ObjectsOptions, ResourceOptions } from '../options';
import type { K8sConfigMapProps } from './config-map';
import type { K8sDeploymentProps } from './deployment';
import type { K8sHelmReleaseProps } from './helm-release';
import type { K8sIngressProps } from './ingress';
import type { K8sManifestProps, ManifestEntry, ManifestSource } from './manifest';
import type { K8sPersistentVolumeClaimProps } from './persistent-volume-claim';
import type { K8sSecretProps } from './secret';
import type { K8sServiceProps } from './service';
import type { K8sStatefulSetProps } from './stateful-set';
import type { TypedOptions } from './typed';
import type { WorkloadProps } from './workload';

/** A record, so that the compiler reports a prop that is missing from a list. */
type Names<Props> = Record<keyof Props, true>;

function names<Name extends string>(...list: Name[]): Record<Name, true> {
  return Object.fromEntries(list.map((name) => [name, true])) as Record<Name, true>;
}

// prettier-ignore
const RESOURCE: Names<ResourceOptions> = names(
  'name', 'cluster', 'namespace', 'dependsOn', 'inferDependencies', 'createNamespace', 'wait', 'timeout', 'adopt',
  'removalPolicy', 'reconcile', 'outputs', 'secrets', 'parameters',
);
const APPLY: Names<ApplyOptions> = names('mode', 'waitFor', 'retain', 'recreate', 'ignore');
const OBJECTS: Names<ObjectsOptions> = { ...RESOURCE, ...APPLY, prune: true };
const SOURCE: Names<ManifestSource> = names('manifest', 'manifestPath', 'cue', 'source', 'sha256');

export const TYPED_OPTIONS: Names<TypedOptions<unknown>> = {
  ...OBJECTS,
  ...names('labels', 'annotations', 'spec', 'customConfig'),
};

// prettier-ignore
const WORKLOAD: Names<WorkloadProps & TypedOptions<unknown>> = { ...TYPED_OPTIONS, ...names(
  'replicas', 'selector', 'podLabels', 'podAnnotations', 'minReadySeconds', 'revisionHistoryLimit',
  'activeDeadlineSeconds', 'affinity', 'automountServiceAccountToken', 'containers', 'dnsConfig', 'dnsPolicy',
  'enableServiceLinks', 'ephemeralContainers', 'hostAliases', 'hostIPC', 'hostNetwork', 'hostPID', 'hostUsers',
  'hostname', 'hostnameOverride', 'imagePullSecrets', 'initContainers', 'nodeName', 'nodeSelector', 'os', 'overhead',
  'preemptionPolicy', 'priority', 'priorityClassName', 'readinessGates', 'resourceClaims', 'resources', 'restartPolicy',
  'runtimeClassName', 'schedulerName', 'schedulingGates', 'securityContext', 'serviceAccount', 'serviceAccountName',
  'setHostnameAsFQDN', 'shareProcessNamespace', 'subdomain', 'terminationGracePeriodSeconds', 'tolerations',
  'topologySpreadConstraints', 'volumes',
) };

interface PropsByKind {
  Namespace: TypedOptions<unknown>;
  ConfigMap: K8sConfigMapProps;
  Secret: K8sSecretProps;
  PersistentVolumeClaim: K8sPersistentVolumeClaimProps;
  Deployment: K8sDeploymentProps;
  StatefulSet: K8sStatefulSetProps;
  Service: K8sServiceProps;
  Ingress: K8sIngressProps;
  Manifest: K8sManifestProps;
  'Manifest entry': ManifestEntry;
  HelmRelease: K8sHelmReleaseProps;
}

type ConstructKind = keyof PropsByKind;

// prettier-ignore
const KNOWN: { [Kind in ConstructKind]: Names<PropsByKind[Kind]> } = {
  Namespace: TYPED_OPTIONS,
  ConfigMap: { ...TYPED_OPTIONS, ...names('data', 'binaryData', 'immutable') },
  Secret: { ...TYPED_OPTIONS, ...names('data', 'stringData', 'type', 'immutable') },
  PersistentVolumeClaim: { ...TYPED_OPTIONS, ...names(
    'storage', 'accessModes', 'dataSource', 'dataSourceRef', 'resources', 'selector', 'storageClassName',
    'volumeAttributesClassName', 'volumeMode', 'volumeName',
  ) },
  Deployment: { ...WORKLOAD, ...names('paused', 'progressDeadlineSeconds', 'strategy') },
  StatefulSet: { ...WORKLOAD, ...names(
    'ordinals', 'persistentVolumeClaimRetentionPolicy', 'podManagementPolicy', 'serviceName', 'updateStrategy',
    'volumeClaimTemplates',
  ) },
  Service: { ...TYPED_OPTIONS, ...names(
    'allocateLoadBalancerNodePorts', 'clusterIP', 'clusterIPs', 'externalIPs', 'externalName', 'externalTrafficPolicy',
    'healthCheckNodePort', 'internalTrafficPolicy', 'ipFamilies', 'ipFamilyPolicy', 'loadBalancerClass',
    'loadBalancerIP', 'loadBalancerSourceRanges', 'ports', 'publishNotReadyAddresses', 'selector', 'sessionAffinity',
    'sessionAffinityConfig', 'trafficDistribution', 'type',
  ) },
  Ingress: { ...TYPED_OPTIONS, ...names('defaultBackend', 'ingressClassName', 'rules', 'tls') },
  Manifest: { ...OBJECTS, ...SOURCE, ...names('entries', 'customConfig') },
  'Manifest entry': { ...APPLY, ...SOURCE, ...names('name', 'dependsOn') },
  HelmRelease: { ...RESOURCE, ...names(
    'chart', 'chartPath', 'repository', 'version', 'values', 'credentials', 'crds', 'customConfig',
  ) },
};

/** The compiler misses these in JavaScript and behind a spread. An ignored `retain` would cost someone their data. */
export function refuseUnknownProps(scope: IConstruct, kind: ConstructKind, props: object): void {
  const [unknown] =
    Object.entries(props).find(([key, value]) => value !== undefined && !Object.hasOwn(KNOWN[kind], key)) ?? [];
  if (unknown === undefined) return;
  const guess = nearest(unknown, Object.keys(KNOWN[kind]));
  throw invalid(scope, `a K8s${kind} has no prop '${unknown}'`, `Did you mean '${guess}'?`);
}
