import type { Construct } from 'constructs';
import { Failure } from '../../core/contract/failure';
import { HELM_RESOURCE_TYPE, helmProperties } from '../../core/contract/helm';
import { isMapping, type Mapping } from '../../core/contract/schema';
import { mergeHelmValues } from '../../core/objects/helm-values';
import { parseYamlDocuments } from '../../core/objects/yaml';
import { Encoder, toJsonText } from '../core/encoder';
import { plain } from '../core/plain';
import { concerning } from '../errors';
import { refuseCustomConfig } from '../objects';
import type { ResourceOptions } from '../options';
import { K8sResource, type Rendered } from '../resource';
import type { SecretSource } from '../secret-source';
import { allowPull, localChart, remoteChart, type ChartLocation } from './chart';
import { names, type Names, refuseUnknownProps, RESOURCE_OPTIONS } from './known-props';
import { checkName } from './names';

export interface K8sHelmReleaseProps extends ResourceOptions {
  /** `name` or `repo/name` in a repository, or an `oci://`, `https://` or `s3://` URL. */
  readonly chart?: string;
  /** In place of `chart`: a local chart's folder or archive. Its dependencies must be in `charts/` already. */
  readonly chartPath?: string;
  /** @default - looked up by the `repo` of `repo/name`, for a few well-known repositories */
  readonly repository?: string;
  /** Required for a chart in a repository. */
  readonly version?: string;
  /**
   * An object, YAML text, or a list of those where later ones win. `null` removes a default of the chart.
   * @default - the chart's own
   */
  readonly values?: object | string | readonly (object | string)[];
  /**
   * The login for a private repository or registry. ECR needs none.
   * @default - none
   */
  readonly credentials?: SecretSource;
  /**
   * What to do with the chart's `crds/`: keep them up to date, only create them, or leave them out.
   * @default 'Apply'
   */
  readonly crds?: 'Apply' | 'Create' | 'Skip';
  /** A chart is configured by `values`. */
  readonly customConfig?: never;
}

// prettier-ignore
const PROPS: Names<K8sHelmReleaseProps> = { ...RESOURCE_OPTIONS, ...names(
  'chart', 'chartPath', 'repository', 'version', 'values', 'credentials', 'crds', 'customConfig',
) };

const TYPE = {
  name: HELM_RESOURCE_TYPE,
  schema: helmProperties,
  propertyNames: ['Name', 'Chart', 'Repository', 'Version', 'Values', 'Credentials', 'Crds'],
};

/** A Helm release, installed by Helm itself. */
export class K8sHelmRelease extends K8sResource {
  readonly name: string;
  private readonly location: ChartLocation;
  private readonly values: Mapping[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: K8sHelmReleaseProps,
  ) {
    super(scope, id, TYPE, props);
    refuseUnknownProps(this, 'HelmRelease', props, PROPS);
    refuseCustomConfig(this, props, 'Use values.');
    this.name = props.name;
    concerning(this.node.path, () => checkName('HelmRelease', props.name));
    this.location = concerning(this.node.path, () => locate(this, props));
    this.values = concerning(`${this.node.path}: values`, () => layersOf(props.values));
    allowPull(this._grants, this.location);
    props.credentials?._grantRead(this._grants);
    this.cluster.provider._requireHelm();
  }

  /** The release's revision, as a token. */
  get revision(): string {
    return this._attribute('Revision');
  }

  /** The version of the chart that was installed, as a token. */
  get chartVersion(): string {
    return this._attribute('ChartVersion');
  }

  /** @internal */
  protected _onlyEntry(): undefined {
    return undefined;
  }

  /** @internal */
  protected _render(encoder: Encoder): Rendered {
    const { name, version, credentials, crds, chart, chartPath } = this.props;
    const layers = concerning('values', () => this.values.map((layer) => encoder.encode(layer)));
    // Its own encoder, so that the tokens here add no parameters to the resource.
    const { metadata, spec } = new Encoder(this).encode(
      plain({
        metadata: { name, namespace: this.namespace },
        spec: { chart: chart ?? chartPath, repository: this.location.Repository, version },
      }),
    );
    return {
      properties: {
        Name: name,
        ...this.location,
        Version: version,
        Values: layers.length > 0 ? layers.map(toJsonText) : undefined,
        Credentials: credentials?._reference,
        Crds: crds,
      },
      objects: [
        {
          apiVersion: 'cfn-kubernetes/v1',
          kind: 'HelmRelease',
          metadata,
          spec: { ...spec, values: mergeHelmValues(layers) },
        },
      ],
    };
  }
}

function locate(scope: Construct, { chart, chartPath, repository, version }: K8sHelmReleaseProps): ChartLocation {
  if (chart && !chartPath) return remoteChart(chart, repository, version);
  if (chartPath && !chart && !repository && !version) return localChart(scope, chartPath);
  throw new Failure('The chart is not given in one way', {
    remedy: 'Give chart, with its repository and version, or chartPath alone.',
  });
}

/** Text is parsed here, so that a token in it stays inside its own value. */
function layersOf(values: K8sHelmReleaseProps['values']): Mapping[] {
  const layers = [values ?? []]
    .flat()
    .flatMap((one) => (typeof one === 'string' ? parseYamlDocuments(one) : plain(one)));
  if (layers.every(isMapping)) return layers;
  throw new Failure('must be an object or a YAML mapping', { remedy: 'A token can be a value, but not all of them.' });
}
