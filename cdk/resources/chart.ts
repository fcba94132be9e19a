import { Annotations, Reference, Stack, Token, Tokenization } from 'aws-cdk-lib';
import { CfnRepository } from 'aws-cdk-lib/aws-ecr';
import type { Construct } from 'constructs';
import { Failure } from '../../core/contract/failure';
import { publish } from '../core/assets';
import { chartArchive } from '../../core/packaging/chart-archive';
import { isS3Url, type Grants } from '../core/grants';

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

/** In these registries the first step of a path is an owner, never a chart. */
const OWNER_ONLY = /^oci:\/\/(public\.ecr\.aws|ghcr\.io|quay\.io|(registry-1\.)?docker\.io)\/[^/]+$/;

export interface ChartLocation {
  readonly Chart: string;
  readonly Repository?: string;
}

export function remoteChart(
  scope: Construct,
  chart: string,
  repository: string | undefined,
  version: string | undefined,
): ChartLocation {
  if (/^[./]/.test(chart)) throw new Failure(`'${chart}' is a path`, { remedy: 'Give it as chartPath.' });
  if (chart.includes('://') || (Token.isUnresolved(chart) && !repository)) {
    if (!repository) return { Chart: chart };
    throw new Failure('The chart is a URL, so it has no repository', { remedy: 'Remove repository.' });
  }
  const [, alias, name = chart] = /^([^/]+)\/(.+)$/.exec(chart) ?? [];
  if (repository?.startsWith('oci://')) return inRegistry(scope, repository.replace(/\/+$/, ''), name);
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

function inRegistry(scope: Construct, repository: string, name: string): ChartLocation {
  const Chart = `${repository}/${name}`;
  const mayBeChart = repository.endsWith(`/${name}`) || ecrRepositoryOf(repository);
  if (mayBeChart && !OWNER_ONLY.test(repository)) {
    Annotations.of(scope).addWarningV2(
      'cfn-kubernetes:chartNamedTwice',
      `The chart's name is added to repository, which gives ${Chart}. If repository is the chart itself, as for ` +
        `aws-cdk-lib's HelmChart, remove it and write chart: '${repository}'.`,
    );
  }
  return { Chart };
}

/** Publishes a chart's folder or archive as an asset. */
export function localChart(scope: Construct, path: string): ChartLocation {
  return { Chart: publish(scope, 'Chart', chartArchive(path, 'chartPath'), 'tgz') };
}

export function allowPull(grants: Grants, { Chart: chart, Repository }: ChartLocation, hasCredentials: boolean): void {
  grants.allowDownload(chart);
  if (chart.startsWith('oci://public.ecr.aws/')) grants.allow('ecrPublicLogin', '*');
  const [, account, region, resourceName] = ECR_CHART.exec(chart) ?? [];
  const arn = account
    ? Stack.of(grants).formatArn({ service: 'ecr', account, region, resource: 'repository', resourceName })
    : ecrRepositoryOf(chart)?.attrArn;
  if (arn) {
    grants.allow('ecrLogin', '*');
    grants.allow('ecrPull', arn);
  } else if (
    !Repository &&
    /^(oci:\/\/[^/]*\$\{|\$\{[^}]*\}$)/.test(chart) &&
    !hasCredentials &&
    !isS3Url(grants, chart)
  ) {
    Annotations.of(grants.node.scope!).addWarningV2(
      'cfn-kubernetes:unknownRegistry',
      "The chart's registry is known only at deployment, so no read was granted. If it is ECR, call " +
        "repository.grantPull(cluster.provider.role), or build the URL from an IRepository's repositoryUri.",
    );
  }
}

/** The repository whose `RepositoryUri` attribute is all of a URL, but for a tag or digest. */
function ecrRepositoryOf(url: string): CfnRepository | undefined {
  const [, uri] = /^oci:\/\/(\$\{[^}]+\})([:@].*)?$/.exec(url) ?? [];
  const token = uri && Tokenization.reverseCompleteString(uri);
  return token && Reference.isReference(token) && token.target instanceof CfnRepository ? token.target : undefined;
}
