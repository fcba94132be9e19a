import { Annotations, AspectPriority, Aspects, CustomResource, Lazy, Stack, type CfnResource } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import type { GenericSchema } from 'valibot';
import type { OutputDeclaration } from '../core/contract/common';
import type { Mapping } from '../core/contract/schema';
import { KubernetesCluster } from './cluster/cluster';
import { differ } from './cluster/eks';
import { checkProperties } from './core/check-properties';
import { findCycle } from './core/cycles';
import { Dependencies, findDependency } from './core/dependencies';
import { Encoder } from './core/encoder';
import { Grants } from './core/grants';
import { shortHash } from './core/hash';
import { withoutUndefined } from './core/plain';
import { violationsOf, type CheckedObject } from './cue/constraints';
import { concerning, invalid } from './errors';
import type { LiveValue, ObjectAddress, ResourceOptions } from './options';

/** @internal */
export interface ResourceType {
  readonly name: string;
  readonly schema: GenericSchema;
  readonly propertyNames: readonly string[];
}

/** @internal */
export interface Rendered {
  readonly properties: Mapping;
  /** What CUE constraints see. */
  readonly objects: readonly CheckedObject[];
}

const COMMON_PROPERTIES = 'Cluster Namespace CreateNamespace Wait Adopt Reconcile Outputs Secrets Parameters'.split(
  ' ',
);

/** What every `K8s...` construct is: one custom resource, served by its cluster's provider. */
export abstract class K8sResource extends Construct {
  readonly cluster: KubernetesCluster;
  readonly namespace: string;
  /** @internal */
  protected readonly _dependencies: Dependencies;
  /** @internal */
  protected readonly _grants: Grants;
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
    const { name, namespace = 'default' } = options;
    if (typeof name !== 'string' || !name) throw invalid(this, 'name is required', 'Give it as text.');
    this.cluster = KubernetesCluster._of(this, options.cluster);
    this.namespace = typeof namespace === 'string' ? namespace : namespace.name;
    this.outputs = new Map(Object.entries(options.outputs ?? {}));
    this._dependencies = new Dependencies(this);
    if (options.namespace) this._dependencies.need(['Namespace', this.namespace]);
    this._grants = new Grants(this, 'Reads', this.cluster.provider.role);
    this.resource = this.createResource();
    this.node.defaultChild = this.resource.node.defaultChild;
    if (typeof namespace !== 'string') this._follow(namespace);

    // At synth, after the aspects that change things, so that constructs may be defined in any order.
    const prepare = { visit: (node: Construct): void => void (node === this && this.prepare()) };
    Aspects.of(this).add(prepare, { priority: AspectPriority.READONLY - 1 });
    this.node.addValidation({ validate: () => this.validate() });
  }

  /**
   * A field of a live object, as a token. The deployment waits until the field is set.
   * @param jsonPath in kubectl's syntax, such as `{.spec.clusterIP}`
   * @param object needed unless the resource has exactly one object
   */
  output(jsonPath: string, object?: ObjectAddress | string): string {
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

  /**
   * The entry that an output means when it names no object.
   * @internal
   */
  protected abstract _onlyEntry(): string | undefined;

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
      Lazy.uncachedAny({ produce: () => this.rendered?.properties[name] }),
    ];
    // CloudFormation refuses a new ServiceToken. With the provider in the id, it sees a rename, which loses nothing.
    const resource = new CustomResource(this, `Via${provider._fingerprint(stack)}`, {
      resourceType: this.type.name,
      serviceToken: provider.handler.functionArn,
      removalPolicy: this.options.removalPolicy,
      serviceTimeout: this.options.timeout,
      properties: Object.fromEntries([...COMMON_PROPERTIES, ...this.type.propertyNames].map(property)),
    });
    resource.node.addDependency(provider.ready, this._grants);
    return resource;
  }

  private prepare(): void {
    if (this.rendered) return;
    const { dependsOn = [], inferDependencies = true, reconcile } = this.options;
    this.resource.node.addDependency(
      ...dependsOn.map((target) => findDependency(this, target)),
      ...(inferDependencies ? this._dependencies.infer() : []),
    );
    this.rendered = concerning(this.node.path, () => this.render());
    if (reconcile && !this.cluster._reconciles) {
      const message = `reconcile has no effect until ${this.cluster.node.path} is given reconcileEvery.`;
      Annotations.of(this).addWarningV2('cfn-kubernetes:noSchedule', message);
    }
  }

  private render(): Rendered {
    const { createNamespace, wait, adopt, reconcile, parameters, secrets } = this.options;
    const encoder = new Encoder(this, parameters, secrets);
    const { properties: own, objects } = this._render(encoder);
    for (const source of encoder.secrets.values()) source._grantRead(this._grants);
    const properties = withoutUndefined({
      Cluster: this.cluster._binding.reference,
      Namespace: this.options.namespace && this.namespace,
      CreateNamespace: createNamespace,
      Wait: wait,
      Adopt: adopt,
      Reconcile: reconcile,
      Outputs: mappingOf(this.outputs, (value) => this.declareOutput(value)),
      Secrets: mappingOf(encoder.secrets, (source) => source._reference),
      Parameters: mappingOf(encoder.parameters, (value) => value),
      ...own,
    });
    checkProperties(this.type.schema, properties);
    return { properties, objects };
  }

  private declareOutput({ jsonPath, object = this._onlyEntry() }: LiveValue): OutputDeclaration {
    if (!object) {
      throw invalid(this, `the output ${jsonPath} does not say which object`, 'Add { apiVersion, kind, name }.');
    }
    if (typeof object === 'string') return { Object: object, JsonPath: jsonPath };
    const { apiVersion, kind, name, namespace } = object;
    return { Object: { ApiVersion: apiVersion, Kind: kind, Name: name, Namespace: namespace }, JsonPath: jsonPath };
  }

  private validate(): string[] {
    if (!this.rendered) return ['The construct was added too late in synthesis. Create it outside aspects.'];
    const cycle = findCycle(this.node.defaultChild as CfnResource);
    const remedy = 'Remove one link: a dependsOn, a live value, or an inferred one with inferDependencies: false.';
    return [...(cycle ? [`Dependency cycle: ${cycle}. ${remedy}`] : []), ...violationsOf(this, this.rendered.objects)];
  }
}

/** A typed resource is an address too, but has more than these fields. */
function addressOf({ apiVersion, kind, name, namespace }: ObjectAddress): ObjectAddress {
  return { apiVersion, kind, name, namespace };
}

function mappingOf<T>(values: Map<string, T>, convert: (value: T) => unknown): Mapping | undefined {
  return values.size > 0 ? Object.fromEntries([...values].map(([name, value]) => [name, convert(value)])) : undefined;
}
