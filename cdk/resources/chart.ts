import { Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Failure } from '../../core/contract/failure';
import { publish } from '../core/assets';
import { chartArchive } from '../../core/packaging/chart-archive';
import type { Grants } from '../core/grants';

/** The names that these projects' own instructions give to `helm repo add`. */
const WELL_KNOWN_REPOSITORIES = new Map([
  ['argo', 'https://argoproj.github.io/argo-helm'],
  ['eks', 'https://aws.github.io/eks-charts'],
  ['external-dns', 'https://kubernetes-sigs.github.io/external-dns'],
  ['external-secrets', 'https://charts.external-secrets.io'],
  ['ingress-nginx', 'https://kubernetes.github.io/ingress-nginx'],
  ['jetstack', 'https://charts.jetstack.io'],
  ['metrics-server', 'https://kubernetes-sigs.github.io/metrics-server'],
  ['prometheus-community', 'https://prometheus-community.github.io/helm-charts'],
  ['traefik', 'https://traefik.github.io/charts'],
  ['vmware-tanzu', 'https://vmware-tanzu.github.io/helm-charts'],
]);

/** Each part may be a token, whose text has dots in it. */
const ECR_CHART = /^oci:\/\/([^/]+)\.dkr\.ecr(?:-fips)?\.(\$\{[^}]+\}|[^./]+)\.[^/]+\/([^:@]+)/;

export interface ChartLocation {
  readonly Chart: string;
  readonly Repository?: string;
}

export function remoteChart(chart: string, repository: string | undefined, version: string | undefined): ChartLocation {
  if (/^[./]/.test(chart)) throw new Failure(`'${chart}' is a path`, { remedy: 'Give it as chartPath.' });
  if (chart.includes('://') || (Token.isUnresolved(chart) && !repository)) {
    if (!repository) return { Chart: chart };
    throw new Failure('The chart is a URL, so it has no repository', { remedy: 'Remove repository.' });
  }
  const [, alias, name = chart] = /^([^/]+)\/(.+)$/.exec(chart) ?? [];
  if (repository?.startsWith('oci://')) return { Chart: `${repository.replace(/\/+$/, '')}/${name}` };
  const url = repository ?? WELL_KNOWN_REPOSITORIES.get(alias ?? '');
  if (!url) {
    const known = [...WELL_KNOWN_REPOSITORIES.keys()].join(', ');
    throw new Failure(`The repository of chart '${chart}' is not known`, {
      remedy: `Add repository: 'https://...', the URL that you would give to "helm repo add". Built in are: ${known}.`,
    });
  }
  if (!version) {
    throw new Failure(`Chart '${chart}' has no version`, {
      remedy: 'Set version, so that a rollback installs the chart that was there before.',
    });
  }
  return { Chart: name, Repository: url };
}

/** Publishes a chart's folder or archive as an asset. */
export function localChart(scope: Construct, path: string): ChartLocation {
  return { Chart: publish(scope, 'Chart', chartArchive(path, 'chartPath'), 'tgz') };
}

export function allowPull(grants: Grants, { Chart: chart }: ChartLocation): void {
  grants.allowDownload(chart);
  if (chart.startsWith('oci://public.ecr.aws/')) grants.allow('ecrPublicLogin', '*');
  const [, account, region, resourceName] = ECR_CHART.exec(chart) ?? [];
  if (!account) return;
  grants.allow('ecrLogin', '*');
  const arn = Stack.of(grants).formatArn({ service: 'ecr', account, region, resource: 'repository', resourceName });
  grants.allow('ecrPull', arn);
}
