import { Failure } from './failure';

export const CLUSTER_RESOURCE_TYPE = 'Custom::KubernetesCluster';

/** The folder under `dist` of the bundle that also serves GKE and DOKS. */
export const CLOUDS_BUNDLE = 'clouds';

/** Starts a cluster's `Reference` attribute. No EKS name or ARN can start like this. */
export const REFERENCE_SCHEME = 'cfnk8s-cluster:';

export function needsCloudsBundle(subject: string): Failure {
  return new Failure(`${subject} needs the "${CLOUDS_BUNDLE}" bundle, which has the code for GKE and DOKS`, {
    remedy: `Set Bundle: ${CLOUDS_BUNDLE} on the provider, or give its function dist/${CLOUDS_BUNDLE}/index.js.`,
  });
}
