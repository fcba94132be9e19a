import { Annotations, AspectPriority, Aspects, CfnResource, CustomResource, Lazy, Stack, Token } from 'aws-cdk-lib';
import { Construct, type IConstruct } from 'constructs';
import type { GenericSchema } from 'valibot';
import { mapStrings } from '../core/basics/tree';
import type { OutputDeclaration } from '../core/contract/common';
import type { Mapping } from '../core/contract/schema';
import type { Kind } from '../core/objects/identity';
import { refuseSecretOutput } from '../core/secrets/outputs';
import { hasPodIdentity } from './cluster/accounts';
import { KubernetesCluster } from './cluster/cluster';
import { differ } from './cluster/eks';
import { checkPaths } from './core/check-paths';
import { checkProperties } from './core/check-properties';
import { noteOf } from './core/construct-note';
import { perConstruct, recognizeAcrossCopies } from './core/copies';
import { describeCycleFrom } from './core/cycles';
import { Encoder } from './core/encoder';
import { type Foundation, followUnlessCyclic } from './core/foundations';
import { Grants } from './core/grants';
import { shortHash } from './core/hash';
import { inLines } from './core/json-text';
import { noEchoParametersOf } from './core/no-echo';
import { plain } from './core/plain';
import { keepWithinIamLimits } from './core/policy-limits';
import { refuseUnknownProps, type Shape } from './core/shapes';
import { type CheckedObject, violationsOf } from './cue/constraints';
import { Dependencies, findDependency } from './dependencies';
import { concerning, invalid, requireKind } from './errors';
import { OBJECT_ADDRESS } from './option-shapes';
import type { KubernetesObject, LiveValue, ObjectAddress, ResourceOptions } from './options';

/** @internal */
export interface ResourceType {
  readonly name: string;
  readonly schema: GenericSchema;
  readonly propertyNames: readonly string[];
  /** The construct, as messages name it, and the props that it takes. */
  readonly title: string;
  readonly shape: Shape;
}

/** @internal */
export interface Rendered {
  readonly properties: Mapping;
  /** The objects that CUE constraints are checked against. */
  readonly objects: readonly CheckedObject[];
  /** The JSON texts among the properties. */
  readonly texts: readonly string[];
}

// prettier-ignore
const COMMON_PROPERTIES = [
  'Cluster', 'Namespace', 'CreateNamespace', 'Wait', 'Adopt', 'Reconcile', 'Outputs', 'Secrets', 'Parameters', 'ImageMirror',
  'PodIdentities',
];

/**
 * A stack with more JSON than this gets compact text. Splitting JSON into lines takes up to twice the room, and could
 * pass a template's size limit.
 */
const LINES_UP_TO_BYTES = 256 * 1024;

const jsonIn = perConstruct('JSON', () => ({ bytes: 0 }));

/** What every `K8s...` construct is: one custom resource, served by its cluster's provider. */
export abstract class K8sResource extends Construct {
  static {
    recognizeAcrossCopies(this, 'K8sResource');
  }

  /** The `objects` of every construct at or below a scope, such as a stack. */
  static objectsIn(scope: IConstruct): KubernetesObject[] {
    return scope.node.findAll().flatMap((one) => (one instanceof K8sResource ? one.objects : []));
  }

  readonly cluster: KubernetesCluster;
  readonly namespace: string;
  /** @internal */
  protected readonly _dependencies: Dependencies;
  /** @internal */
  protected readonly _grants: Grants;
  /**
   * The other constructs that were made for this resource.
   * @internal
   */
  protected readonly _companions: IConstruct[] = [];
  private readonly resource: CustomResource;
  private readonly outputs: Map<string, LiveValue>;
  private rendered?: Rendered;

  /** @internal */
  protected constructor(
    scope: Construct,
    id: string,
    private readonly type: ResourceType,
    private readonly options: ResourceOptions,
  ) {
    super(scope, id);
    refuseUnknownProps(this, type.title, options, type.shape);
    const { name, namespace = 'default' } = options;
    if (typeof name !== 'string' || !name) throw invalid(this, 'name is required', 'Give it as text.');
    if (typeof Reflect.get(options, 'prune') === 'boolean') {
      throw invalid(this, 'prune is a choice', "Remove prune: true, and write prune: false as prune: 'Never'.");
    }
    this.cluster = KubernetesCluster._of(this, options.cluster);
    if (typeof namespace !== 'string') requireKind(this, namespace, ['Namespace']);
    this.namespace = typeof namespace === 'string' ? namespace : namespace.name;
    this.outputs = new Map(Object.entries(options.outputs ?? {}));
    this._dependencies = new Dependencies(this);
    if (options.namespace) this._dependencies.need(['Namespace', this.namespace]);
    this._grants = new Grants(this, 'Reads', this.cluster.provider.role);
    this.resource = this.createResource();
    this.node.defaultChild = this.resource.node.defaultChild;
    if (typeof namespace !== 'string') this._follow(namespace);
    this._companions.push(this._grants);

    const resource = this.node.defaultChild as CfnResource;
    const settlePolicies = keepWithinIamLimits(this._grants, resource);
    const settleOrder = followUnlessCyclic(resource, () => this.foundations());
    // At synth, after the aspects that change things, so that constructs may be defined in any order.
    const visit = (node: IConstruct): void => {
      if (node === this) this.prepare();
      this.shareCondition(resource);
      if (node !== resource) return;
      settlePolicies();
      settleOrder();
    };
    Aspects.of(this).add({ visit }, { priority: AspectPriority.READONLY - 1 });
    this.node.addValidation({ validate: () => this.validate() });
  }

  /**
   * A copy of the objects, for tests and aspects. What is known only at deployment is a token, and a secret is a
   * placeholder. A release gives one object of kind `HelmRelease`, and a `source` URL gives none.
   */
  get objects(): KubernetesObject[] {
    const encoder = new Encoder(this, { secrets: this.options.secrets, keepTokens: true });
    return concerning(this.node.path, () => this._objects(encoder));
  }

  /**
   * A field of a live object, as a token. The deployment waits until the field is set.
   * @param jsonPath in kubectl's syntax, such as `{.spec.clusterIP}`
   * @param object needed unless the resource has exactly one object
   */
  output(jsonPath: string, object?: ObjectAddress | string): string {
    refuseUnknownProps(this, 'output()', { object }, { object: OBJECT_ADDRESS });
    const value = { jsonPath, object: typeof object === 'object' ? addressOf(object) : object };
    const name = `Live${shortHash(JSON.stringify(Stack.of(this).resolve(value)))}`;
    if (this.rendered && !this.outputs.has(name)) {
      throw invalid(this, 'output() was called during synthesis, too late', 'Call it outside Lazy values and aspects.');
    }
    this.outputs.set(name, value);
    return this.attribute(name);
  }

  /** One of the `outputs` prop's values, as a token. */
  attribute(name: string): string {
    if (this.outputs.has(name)) return this._attribute(name);
    throw invalid(this, `there is no output named '${name}'`, 'Add it to the outputs prop, or call output().');
  }

  /** @internal */
  protected abstract _render(encoder: Encoder): Rendered;

  /** @internal */
  protected abstract _objects(encoder: Encoder): CheckedObject[];

  /**
   * The constructs to deploy before this resource, whatever `inferDependencies` says. Called at synth.
   * @internal
   */
  protected _prerequisites(): IConstruct[] {
    return [];
  }

  /**
   * The entry that an output means when it names no object.
   * @internal
   */
  protected abstract _onlyEntry(): string | undefined;

  /**
   * The kind of an entry's first object, if that is known at synth.
   * @internal
   */
  protected _kindOfEntry?(name: string): Kind | undefined;

  /**
   * The accounts whose Pod Identity association this resource waits for. Called at synth.
   * @internal
   */
  protected _podIdentities(): string[] {
    const foreign = this._dependencies.foreignAccounts().filter(hasPodIdentity);
    const here = foreign.filter(({ serviceAccountNamespace }) => serviceAccountNamespace === this.namespace);
    return [...(this.options.podIdentities ?? []), ...here.map(({ serviceAccountName }) => serviceAccountName)];
  }

  /** @internal */
  protected _attribute(name: string): string {
    return this.resource.getAttString(name);
  }

  /**
   * Records a reference by object, which must be to the same cluster.
   * @internal
   */
  protected _follow(other: K8sResource): void {
    if (other.cluster._binding.key !== this.cluster._binding.key) {
      throw invalid(this, `${other.node.path} is in another cluster`, 'Give both the same cluster.');
    }
    if (this.options.inferDependencies !== false) this.resource.node.addDependency(other.resource);
  }

  private createResource(): CustomResource {
    const { provider } = this.cluster;
    const [home, stack] = [Stack.of(provider), Stack.of(this)];
    if (differ(home.region, stack.region) || differ(home.account, stack.account)) {
      throw invalid(
        this,
        `${this.cluster.node.path} belongs to a stack in another region or account`,
        'Use KubernetesCluster.fromClusterName() in this stack.',
      );
    }
    const property = (name: string): [string, unknown] => [
      name,
      Lazy.uncachedAny({ produce: () => this.written(name) }),
    ];
    const note = Lazy.uncachedAny({ produce: (context) => noteOf(this, this.rendered?.properties ?? {}, context) });
    // CloudFormation refuses to change a ServiceToken. With the provider's fingerprint in the logical id, a new
    // provider renames the resource instead, and a rename loses nothing.
    const resource = new CustomResource(this, `Via${provider._fingerprint(stack)}`, {
      resourceType: this.type.name,
      serviceToken: provider.handler.functionArn,
      removalPolicy: this.options.removalPolicy,
      serviceTimeout: this.options.timeout,
      properties: {
        ...Object.fromEntries([...COMMON_PROPERTIES, ...this.type.propertyNames].map(property)),
        NoEcho: Lazy.uncachedAny({
          produce: (context) => noEchoParametersOf(this, this.rendered?.properties ?? {}, context),
        }),
        Construct: note,
      },
    });
    resource.node.addDependency(provider.ready, this._grants);
    return resource;
  }

  /** A property as the template has it. */
  private written(name: string): unknown {
    const { properties, texts = [] } = this.rendered ?? {};
    if (jsonIn(Stack.of(this)).bytes > LINES_UP_TO_BYTES) return properties?.[name];
    return mapStrings(properties?.[name], (text) => (texts.includes(text) ? inLines(text) : text));
  }

  private shareCondition({ cfnOptions: { condition } }: CfnResource): void {
    for (const one of condition ? this._companions.flatMap(({ node }) => node.findAll()) : []) {
      if (CfnResource.isCfnResource(one)) one.cfnOptions.condition ??= condition;
    }
  }

  private prepare(): void {
    if (this.rendered) return;
    const { dependsOn = [], inferDependencies = true, reconcile } = this.options;
    this.rendered = concerning(this.node.path, () => this.render());
    jsonIn(Stack.of(this)).bytes += this.rendered.texts.join('').length;
    this.resource.node.addDependency(
      ...dependsOn.map((target) => findDependency(this, target)),
      ...this._prerequisites(),
      ...(inferDependencies ? this._dependencies.infer() : []),
    );
    if (reconcile && !this.cluster._reconciles) {
      const message = `reconcile has no effect until ${this.cluster.node.path} is given reconcileEvery.`;
      Annotations.of(this).addWarningV2('cfn-kubernetes:noSchedule', message);
    }
  }

  private foundations(): Foundation[] {
    const ofCluster = this.cluster._binding.foundations?.(this) ?? [];
    if (this.options.inferDependencies === false) return ofCluster.filter(({ gives }) => gives === 'access');
    const named = [...this._dependencies.foreignAccounts(), ...this._dependencies.foreignNamespaces()];
    return [...ofCluster, ...named.map((construct): Foundation => ({ construct, gives: 'object' }))];
  }

  private render(): Rendered {
    const { createNamespace, wait, adopt, reconcile, parameters, secrets, imageMirror } = this.options;
    const encoder = new Encoder(this, { parameters, secrets });
    const { properties: own, ...rest } = this._render(encoder);
    for (const source of encoder.secrets.values()) source._grantRead(this._grants);
    const identities = [...new Set(this._podIdentities())];
    const properties = plain({
      Cluster: this.cluster._binding.reference,
      Namespace: this.options.namespace && this.namespace,
      CreateNamespace: createNamespace,
      Wait: wait,
      Adopt: adopt,
      Reconcile: reconcile,
      Outputs: mappingOf(this.outputs, (value) => this.declareOutput(value)),
      Secrets: mappingOf(encoder.secrets, (source) => source._reference),
      Parameters: mappingOf(encoder.parameters, (value) => value),
      ImageMirror: imageMirror,
      PodIdentities: identities.length > 0 ? identities : undefined,
      ...own,
    });
    checkProperties(this.type.schema, properties);
    checkPaths(properties);
    return { properties, ...rest };
  }

  private declareOutput({ jsonPath, object = this._onlyEntry() }: LiveValue): OutputDeclaration {
    if (!object) {
      throw invalid(this, `the output ${jsonPath} does not say which object`, 'Add { apiVersion, kind, name }.');
    }
    const target = typeof object === 'string' ? this._kindOfEntry?.(object) : object;
    if (target && !Token.isUnresolved(jsonPath)) refuseSecretOutput(target, jsonPath);
    if (typeof object === 'string') return { Object: object, JsonPath: jsonPath };
    const { apiVersion, kind, name, namespace } = object;
    return { Object: { ApiVersion: apiVersion, Kind: kind, Name: name, Namespace: namespace }, JsonPath: jsonPath };
  }

  private validate(): string[] {
    if (!this.rendered) return ['The construct was added too late in synthesis. Create it outside aspects.'];
    const cycle = describeCycleFrom(this.node.defaultChild as CfnResource);
    const remedy = 'Remove one link: a dependsOn, a live value, or an inferred one with inferDependencies: false.';
    return [...(cycle ? [`Dependency cycle: ${cycle}. ${remedy}`] : []), ...violationsOf(this, this.rendered.objects)];
  }
}

/** Copies only the address's fields, because a typed resource, which also serves as an address, has many more. */
function addressOf({ apiVersion, kind, name, namespace }: ObjectAddress): ObjectAddress {
  return { apiVersion, kind, name, namespace };
}

function mappingOf<T>(values: Map<string, T>, convert: (value: T) => unknown): Mapping | undefined {
  return values.size > 0 ? Object.fromEntries([...values].map(([name, value]) => [name, convert(value)])) : undefined;
}
