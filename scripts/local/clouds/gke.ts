import { randomBytes } from 'node:crypto';
import type { container_v1 as gke } from '@googleapis/container';
import type { ControlPlane } from '../control-plane/control-plane';
import { type Answer, json } from '../network/loopback';
import { GOOGLE_ACCOUNT, googleError } from './google-identity';
import { type Backlog, type CloudRequest, type Refused, resolveVersion, upgradesFrom } from './service';

const VERSIONS = ['1.34.1-gke.900', '1.34.3-gke.1200', '1.35.0-gke.300', '1.35.2-gke.1100', '1.36.0-gke.100'];
const ROUTE =
  /^\/v1\/(projects\/([^/]+)\/locations\/[^/]+)\/(clusters|operations)(?:\/([^/:]+))?(\/nodePools)?(?:\/([^/:]+))?(:\w+)?$/;

type Cluster = gke.Schema$Cluster & { nodePools: gke.Schema$NodePool[] };

const invalid = (message: string): Refused => googleError(400, 'INVALID_ARGUMENT', message);
const missing = (path: string): Refused => googleError(404, 'NOT_FOUND', `Not found: ${path}.`);

/** container.googleapis.com. Every cluster is the local control plane. */
export class Gke {
  readonly project = GOOGLE_ACCOUNT.Project;
  /** By `projects/P/locations/L/clusters/N`. */
  readonly clusters = new Map<string, Cluster>();
  /** Nodes by pool. As on GKE, no answer tells them. */
  readonly sizes = new Map<gke.Schema$NodePool, number>();
  /** As on GKE, it is the operation that fails on a quota, not the request. */
  maxPoolSize = 10;
  private readonly operations = new Map<string, gke.Schema$Operation>();
  private readonly running = new Map<Cluster, gke.Schema$Operation>();

  constructor(
    private readonly plane: ControlPlane,
    private readonly backlog: Backlog,
  ) {}

  handle({ method, url, body }: CloudRequest): Answer {
    const [, parent, project, kind, name, pools = '', poolName, verb = ''] = ROUTE.exec(url.pathname) ?? [];
    if (!parent) throw missing(url.pathname);
    if (project !== this.project) {
      throw googleError(403, 'PERMISSION_DENIED', `Required "container.clusters.get" permission(s) for "${parent}".`);
    }
    const input = JSON.parse(body || '{}');
    const path = `${parent}/${kind}/${name}`;
    if (kind === 'clusters' && !name && method === 'POST') return json(this.create(parent, input));
    const found = kind === 'operations' ? this.operations.get(path) : this.clusters.get(path);
    if (!found) throw missing(path);
    // Google's JSON leaves out false and zero.
    if (method === 'GET') return json(JSON.parse(JSON.stringify(found, (_, value) => value || undefined)));

    const cluster = found as Cluster;
    const busyWith = this.running.get(cluster)?.name;
    if (busyWith)
      throw googleError(400, 'FAILED_PRECONDITION', `Cluster is running incompatible operation ${busyWith}.`);
    const pool = cluster.nodePools.find((one) => one.name === poolName)!;
    if (poolName && !pool) throw missing(url.pathname);
    const actions: Record<string, () => () => void> = {
      'PUT ': () => this.update(cluster, input),
      'DELETE ': () => this.remove(cluster, path),
      'POST /nodePools': () => this.addPool(cluster, (input as gke.Schema$CreateNodePoolRequest).nodePool),
      'PUT /nodePools/*': () => this.upgradePool(cluster, pool, input),
      'POST /nodePools/*:setSize': () => () =>
        this.resize(pool, (input as gke.Schema$SetNodePoolSizeRequest).nodeCount),
      'POST /nodePools/*:setAutoscaling': () => () => {
        pool.autoscaling = (input as gke.Schema$SetNodePoolAutoscalingRequest).autoscaling;
      },
      'DELETE /nodePools/*': () => () => cluster.nodePools.splice(cluster.nodePools.indexOf(pool), 1),
    };
    const action = actions[`${method} ${pools}${poolName ? '/*' : ''}${verb}`];
    if (!action) throw missing(url.pathname);
    return json(this.operate(parent, cluster, action()));
  }

  create(parent: string, { cluster: wanted = {} }: gke.Schema$CreateClusterRequest): gke.Schema$Operation {
    const path = `${parent}/clusters/${wanted.name}`;
    if (this.clusters.has(path)) throw googleError(409, 'ALREADY_EXISTS', `Already exists: ${path}.`);
    if (!/^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/.test(wanted.name ?? '')) throw invalid('Cluster.name is not valid.');
    if (!wanted.nodePools?.length) throw invalid('Cluster.initial_node_count must be greater than zero.');
    const labels = Object.entries(wanted.resourceLabels ?? {}).flat();
    if (labels.some((text) => !/^[a-z0-9_-]{0,63}$/.test(text))) throw invalid('Invalid resource label.');
    const cluster: Cluster = {
      ...wanted,
      id: randomBytes(32).toString('hex'),
      createTime: new Date().toISOString(),
      currentMasterVersion: this.version(wanted.initialClusterVersion ?? ''),
      releaseChannel: wanted.releaseChannel ?? { channel: 'STABLE' },
      status: 'PROVISIONING',
      nodePools: [],
    };
    const pools = wanted.nodePools.map((pool) => this.addPool(cluster, pool));
    this.clusters.set(path, cluster);
    return this.operate(parent, cluster, () => {
      pools.forEach((finish) => finish());
      cluster.endpoint = new URL(this.plane.url).host;
      cluster.masterAuth = { clusterCaCertificate: btoa(this.plane.tls.ca) };
    });
  }

  private operate(parent: string, cluster: Cluster, finish: () => void): gke.Schema$Operation {
    const operation: gke.Schema$Operation = { name: `operation-${randomBytes(6).toString('hex')}`, status: 'RUNNING' };
    this.operations.set(`${parent}/operations/${operation.name}`, operation);
    this.running.set(cluster, operation);
    this.backlog.add(() => {
      try {
        finish();
      } catch (error) {
        operation.error = { code: 8, message: (error as Error).message };
      }
      const stillborn = operation.error && cluster.status === 'PROVISIONING';
      cluster.status = stillborn ? 'ERROR' : 'RUNNING';
      cluster.conditions = stillborn ? [{ message: operation.error?.message }] : undefined;
      operation.status = 'DONE';
      this.running.delete(cluster);
    });
    return operation;
  }

  private version(alias: string): string {
    const version = resolveVersion(VERSIONS, alias);
    if (!version) throw invalid(`No valid versions with the prefix "${alias}" found.`);
    return version;
  }

  private update(cluster: Cluster, { update = {} }: gke.Schema$UpdateClusterRequest): () => void {
    if (Object.keys(update).length !== 1) throw invalid('Exactly one field of the update must be specified.');
    if (update.desiredReleaseChannel) return () => (cluster.releaseChannel = update.desiredReleaseChannel);
    const version = this.version(update.desiredMasterVersion ?? '');
    if (!upgradesFrom(VERSIONS, cluster.currentMasterVersion!).includes(version)) {
      throw invalid(`Master cannot be upgraded to "${version}": it must be newer, by one minor version at most.`);
    }
    cluster.status = 'RECONCILING';
    return () => (cluster.currentMasterVersion = version);
  }

  private remove(cluster: Cluster, path: string): () => void {
    cluster.status = 'STOPPING';
    return () => this.clusters.delete(path);
  }

  private addPool(cluster: Cluster, wanted: gke.Schema$NodePool = {}): () => void {
    if (cluster.nodePools.some(({ name }) => name === wanted.name)) {
      throw googleError(409, 'ALREADY_EXISTS', `Already exists: ${wanted.name}.`);
    }
    const pool = { ...wanted, version: cluster.currentMasterVersion, status: 'PROVISIONING' };
    pool.config = { imageType: 'COS_CONTAINERD', ...wanted.config };
    cluster.nodePools.push(pool);
    return () => {
      pool.status = 'ERROR';
      this.resize(pool, pool.initialNodeCount ?? 0);
      pool.status = 'RUNNING';
    };
  }

  private upgradePool(
    cluster: Cluster,
    pool: gke.Schema$NodePool,
    input: gke.Schema$UpdateNodePoolRequest,
  ): () => void {
    if (!input.nodeVersion || !input.imageType) throw invalid('nodeVersion and imageType are required.');
    const master = cluster.currentMasterVersion!;
    const version = input.nodeVersion === '-' ? master : this.version(input.nodeVersion);
    if (VERSIONS.indexOf(version) > VERSIONS.indexOf(master)) throw invalid('Nodes cannot be newer than the master.');
    cluster.status = 'RECONCILING';
    return () => (pool.version = version);
  }

  private resize(pool: gke.Schema$NodePool, count?: number | null): void {
    if (Number(count) > this.maxPoolSize)
      throw new Error(`Insufficient quota to satisfy the request: resource "CPUS".`);
    this.sizes.set(pool, Number(count));
  }
}
