import { readFileSync } from 'node:fs';
import type { ParameterValues } from '../../core/cloudformation/template/parameters';
import { own, type TemplateSource } from '../../core/cloudformation/template/template';
import type { LocalCloud } from './cloud';
import { GOOGLE_ACCOUNT } from './clouds/google-identity';
import { backupKey } from './operators/velero';

/** The EKS cluster that the account starts with, unless the ClusterName parameter names another. */
export const DEFAULT_CLUSTER = 'local';

/** What the project's templates ask a user for. */
const LOCAL_VALUES: ParameterValues = {
  ClusterName: DEFAULT_CLUSTER,
  AllowedCidr: '203.0.113.0/24',
  ClusterSecurityGroupId: 'sg-0000000a',
  VpcId: 'vpc-0000000a',
  VpcCidr: '10.0.0.0/16',
  SubnetIds: 'subnet-0000000a,subnet-0000000b',
  RouteTableIds: 'rtb-0000000a',
  KubeconfigSecretArn: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:kubeconfig-000000',
  TokenSecretArn: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:digitalocean-000000',
  KubernetesVersion: '1.34',
  ...GOOGLE_ACCOUNT,
};

/** Local values for the parameters that have no default. `furnished` is known only once the account exists. */
export function localParameters({ template }: TemplateSource, furnished: ParameterValues = {}): ParameterValues {
  const isRequired = (name: string): boolean => {
    const parameter = own(template.Parameters, name);
    return parameter !== undefined && parameter.Default === undefined;
  };
  return Object.fromEntries(Object.entries({ ...LOCAL_VALUES, ...furnished }).filter(([name]) => isRequired(name)));
}

/** Adds what the project's templates expect to find: CoreDNS, a kubeconfig in a secret, and a backup. */
export async function furnishAccount({ kube, secrets, s3, controlPlane }: LocalCloud): Promise<ParameterValues> {
  const KubeconfigSecretArn = secrets.put('kubeconfig', readFileSync(controlPlane.kubeconfig, 'utf8'));

  const notes = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'from-backup', namespace: 'app' } };
  s3.put('local-backups', backupKey('sample'), JSON.stringify({ configmaps: [notes] }));

  const labels = { 'k8s-app': 'kube-dns' };
  const containers = [{ name: 'coredns', image: 'coredns', resources: { limits: { memory: '170Mi' } } }];
  const coreDns = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'coredns', namespace: 'kube-system' },
    spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
  await kube.apply(coreDns, 'eks');
  return { KubeconfigSecretArn };
}
