import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { AccessEntry, ClusterOptions, EksCluster } from '../../scripts/local/aws/eks';
import type { PolicyDocument } from '../../scripts/local/aws/policy';
import { type LocalCloud, startLocalCloud } from '../../scripts/local/cloud';
import type { SendOptions } from '../../scripts/local/cloudformation/custom-resources';
import type { Properties, ResourceEvent } from '../../scripts/local/cloudformation/event';
import { KubeAdmin } from '../../scripts/local/control-plane/admin';
import { startCluster } from '../../scripts/local/cluster/cluster';
import type { FunctionOptions, LocalFunction } from '../../scripts/local/lambda/function';
import { startConnectProxy } from '../../scripts/local/network/connect-proxy';
import { FaultProxy } from '../../scripts/local/network/fault-proxy';
import { startFileServer } from '../../scripts/local/network/file-server';
import { run } from '../../scripts/tools/run';
import { PROJECT_ROOT, toolPath } from '../../scripts/tools/tools';
import { removeClaims } from './claims';
import { Resource, type ResourceOptions } from './resource';
import { SimulatedStack } from './simulated-stack';

export const BUNDLE = join(PROJECT_ROOT, 'dist/lambda/index.js');

// Compiling and collecting garbage on other threads costs a short-lived process more than it gains.
const NODE_FLAGS = ['--single-threaded'];

export interface WorldOptions {
  /** A control plane for this file alone. Needed for whatever affects a whole cluster: webhooks, APIServices. */
  privateCluster?: boolean;
  /** A private cluster whose pods really run. Use it inside `realNodeDescribe`. */
  realNode?: boolean;
  /** A private cluster that calls no admission webhook, as none has a pod to answer. */
  withoutWebhooks?: boolean;
  region?: string;
  /** Settings of the default function. */
  function?: TestFunctionOptions;
}

export interface TestFunctionOptions extends Partial<Omit<FunctionOptions, 'env'>> {
  /** Added to CLUSTER_NAME and HELM_BINARY. Undefined removes a variable. */
  env?: Record<string, string | undefined>;
  /** With `policies` or `access`, the function gets a role of its own. */
  policies?: PolicyDocument[];
  /** Its access entry in the default cluster, or false for none. */
  access?: AccessEntry | false;
}

export interface EventOptions extends ResourceOptions {
  logicalId?: string;
  properties?: Properties;
  oldProperties?: Properties;
  physicalId?: string;
  ageMs?: number;
}

/** A test file's own AWS account and function, in front of a real API server. */
export class World {
  cloud!: LocalCloud;
  /** The cluster that CLUSTER_NAME names. */
  cluster!: EksCluster;
  /** The default function's role. It may do anything in AWS, and administers every cluster made here. */
  roleArn!: string;
  defaultFunction!: LocalFunction;
  private readonly stackIds = new Map<string, string>();
  private readonly simulations = new Map<string, SimulatedStack>();
  private readonly running: { stop(): unknown }[] = [];

  async start({ privateCluster, realNode, withoutWebhooks, region, function: settings }: WorldOptions = {}) {
    const isPrivate = privateCluster || realNode || withoutWebhooks;
    const controlPlane = isPrivate
      ? this.own(await startCluster({ realNode, withoutWebhooks }))
      : JSON.parse(process.env.SHARED_CONTROL_PLANE!);
    this.cloud = this.own(await startLocalCloud({ region, controlPlane, nodeFlags: NODE_FLAGS }));
    this.roleArn = this.cloud.iam.createRole('provider').arn;
    this.cluster = this.addCluster('main');
    this.defaultFunction = this.function({ name: 'provider', ...settings });
  }

  async stop() {
    await this.cloud?.lambda.stop();
    try {
      // Every event lists the claims of the whole cluster, so those left behind would slow each later file.
      if (this.cloud) await removeClaims(this, this.cloud.cloudFormation.stackIds);
    } finally {
      for (const server of this.running.reverse()) await server.stop();
    }
  }

  /** Has a server stopped when the test file ends. */
  own<T extends { stop(): unknown }>(server: T): T {
    this.running.push(server);
    return server;
  }

  get kube(): KubeAdmin {
    return this.cloud.kube;
  }

  /** Runs as the administrator, and gives `{code, stdout, stderr}`. */
  kubectl(args: string[], stdin?: string) {
    return run(toolPath('kubectl'), args, { stdin, env: this.adminEnv() });
  }

  helm(args: string[], stdin?: string) {
    return run(toolPath('helm'), args, { stdin, env: this.adminEnv() });
  }

  uniqueName(prefix = 'test') {
    return `${prefix}-${randomBytes(4).toString('hex')}`;
  }

  /** Creates a namespace that no stack owns, and gives its name. */
  async namespace(prefix?: string) {
    const name = this.uniqueName(prefix);
    await this.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return name;
  }

  function({ policies, access, env, ...options }: TestFunctionOptions = {}): LocalFunction {
    const name = options.name ?? this.uniqueName('function');
    const special = policies !== undefined || access !== undefined;
    const roleArn = special ? this.cloud.iam.createRole(`${name}-role`, policies).arn : this.roleArn;
    if (access !== false) this.cluster.grant(roleArn, access);
    const variables = { CLUSTER_NAME: this.cluster.name, HELM_BINARY: toolPath('helm'), ...env };
    return this.cloud.lambda.createFunction({ name, roleArn, code: BUNDLE, env: variables, ...options });
  }

  /** Another EKS name, by default for the same API server. */
  addCluster(name = this.uniqueName('cluster'), options?: ClusterOptions): EksCluster {
    const cluster = this.cloud.eks.addCluster(name, options);
    cluster.grant(this.roleArn);
    return cluster;
  }

  /** An EKS cluster with an API server of its own, which takes several seconds to start. */
  async secondCluster(name?: string, options?: ClusterOptions) {
    const controlPlane = this.own(await startCluster());
    const kube = new KubeAdmin(controlPlane);
    this.own({ stop: () => kube.close() });
    return Object.assign(this.addCluster(name, { ...options, controlPlane }), { kube });
  }

  /** Reach it with `Cluster: proxy.cluster.name`, or use `proxy.function`, whose default cluster it is. */
  async faultProxy(options: TestFunctionOptions = {}) {
    const proxy = this.own(await FaultProxy.start(this.cloud.controlPlane));
    const cluster = this.addCluster(this.uniqueName('proxied'), { endpoint: proxy.url });
    const proxied = this.function({ ...options, env: { CLUSTER_NAME: cluster.name, ...options.env } });
    cluster.grant(proxied.options.roleArn);
    return Object.assign(proxy, { cluster, function: proxied });
  }

  /** A function trusts it when given its `env`. */
  async fileServer() {
    return this.own(await startFileServer(this.cloud.controlPlane.tls));
  }

  async connectProxy(options?: { login?: string }) {
    return this.own(await startConnectProxy(options));
  }

  stackId(name = 'stack') {
    if (!this.stackIds.has(name)) this.stackIds.set(name, this.cloud.cloudFormation.stackId(name));
    return this.stackIds.get(name)!;
  }

  /** The status and events of the stack of this name. A `described` resource keeps them in step with its own. */
  simulatedStack(name = 'stack') {
    if (!this.simulations.has(name)) this.simulations.set(name, new SimulatedStack(this, name));
    return this.simulations.get(name)!;
  }

  resource(logicalId = this.uniqueName('Resource').replace('-', ''), options: ResourceOptions = {}): Resource {
    return new Resource(this, logicalId, options);
  }

  /** ServiceToken is filled in, and ServiceTimeout is 60 unless the properties say otherwise. */
  event(type: ResourceEvent['RequestType'], options: EventOptions = {}): ResourceEvent {
    const always = { ServiceToken: (options.function ?? this.defaultFunction).arn, ServiceTimeout: 60 };
    const request = {
      RequestType: type,
      StackId: this.stackId(options.stack),
      LogicalResourceId: options.logicalId ?? 'Resource',
      ResourceType: options.type ?? 'Custom::Kubernetes',
      PhysicalResourceId: options.physicalId,
      ResourceProperties: { ...always, ...options.properties },
      OldResourceProperties: options.oldProperties && { ...always, ...options.oldProperties },
    };
    return this.cloud.cloudFormation.event(request, options);
  }

  send(event: ResourceEvent, options?: SendOptions) {
    return this.cloud.cloudFormation.send(event, options);
  }

  private adminEnv() {
    const { folder, controlPlane } = this.cloud;
    return { PATH: process.env.PATH, HOME: folder, KUBECONFIG: controlPlane.kubeconfig };
  }
}

/** Call it at the top of a test file or a `describe`. The world is ready inside tests and later hooks. */
export function useWorld(options?: WorldOptions): World {
  const world = new World();
  beforeAll(() => world.start(options));
  afterAll(() => world.stop());
  return world;
}
