import { randomBytes, randomUUID } from 'node:crypto';
import type { ControlPlane } from '../control-plane/control-plane';
import { type Answer, json } from '../network/loopback';
import { type Backlog, bearerOf, type CloudRequest, Refused, resolveVersion, upgradesFrom } from './service';
import type { Tokens } from './tokens';

const VERSIONS = ['1.34.1-do.0', '1.34.3-do.1', '1.35.1-do.0', '1.35.1-do.2', '1.36.0-do.0'];
const WEEK_SECONDS = 7 * 24 * 3600;

const CLUSTERS = '/v2/kubernetes/clusters';
const CLUSTER = `${CLUSTERS}/$K8S_CLUSTER_ID`;
const POOL = `${CLUSTER}/node_pools/$NODE_POOL_ID`;

/** By the names of DigitalOcean's OpenAPI files: the method, the path and the token's scope. */
export const DOKS_OPERATIONS = {
  list_clusters: ['GET', CLUSTERS, 'kubernetes:read'],
  create_cluster: ['POST', CLUSTERS, 'kubernetes:create'],
  get_cluster: ['GET', CLUSTER, 'kubernetes:read'],
  update_cluster: ['PUT', CLUSTER, 'kubernetes:update'],
  delete_cluster: ['DELETE', CLUSTER, 'kubernetes:delete'],
  get_credentials: ['GET', `${CLUSTER}/credentials`, 'kubernetes:access_cluster'],
  get_availableUpgrades: ['GET', `${CLUSTER}/upgrades`, 'kubernetes:read'],
  upgrade_cluster: ['POST', `${CLUSTER}/upgrade`, 'kubernetes:update'],
  add_nodePool: ['POST', `${CLUSTER}/node_pools`, 'kubernetes:update'],
  update_nodePool: ['PUT', POOL, 'kubernetes:update'],
  delete_nodePool: ['DELETE', POOL, 'kubernetes:update'],
} as const;

type Operation = keyof typeof DOKS_OPERATIONS;

export function doksOperationOf({ method, url }: CloudRequest): Operation | undefined {
  return (Object.keys(DOKS_OPERATIONS) as Operation[]).find((name) => {
    const [verb, path] = DOKS_OPERATIONS[name];
    return verb === method && new RegExp(`^${path.replace(/\$\w+/g, '[^/]+')}$`).test(url.pathname);
  });
}

interface PoolInput {
  name: string;
  size: string;
  count: number;
  tags?: string[];
}

interface Pool extends PoolInput {
  id: string;
  nodes: { id: string; status: { state: string } }[];
}

interface ClusterInput {
  name: string;
  region: string;
  version: string;
  ha?: boolean;
  tags?: string[];
  node_pools: PoolInput[];
}

interface Cluster extends ClusterInput {
  id: string;
  endpoint: string;
  created_at: string;
  status: { state: string; message?: string };
  node_pools: Pool[];
}

const refuse = (status: number, id: string, message: string): Refused => new Refused(json({ id, message }, status));
const unprocessable = (message: string): Refused => refuse(422, 'unprocessable_entity', message);
const missing = (): Refused => refuse(404, 'not_found', 'The resource you requested could not be found.');

/** api.digitalocean.com. Every cluster is the local control plane. */
export class Doks {
  readonly token = `dop_v1_${randomBytes(32).toString('hex')}`;
  /** By id. */
  readonly clusters = new Map<string, Cluster>();
  readonly missingScopes = new Set<string>();
  rateLimits = [
    { requests: 250, perMs: 60_000 },
    { requests: 5000, perMs: 3_600_000 },
  ];
  maxPoolSize = 10;
  /** The specification says neither that names are unique nor that they are not. */
  uniqueNames = true;
  private readonly arrivals: number[] = [];

  constructor(
    private readonly plane: ControlPlane,
    private readonly backlog: Backlog,
    private readonly tokens: Tokens,
  ) {}

  handle(request: CloudRequest): Answer {
    if (bearerOf(request) !== this.token) throw refuse(401, 'unauthorized', 'Unable to authenticate you.');
    this.countRequest();
    const operation = doksOperationOf(request);
    if (!operation) throw missing();
    if (this.missingScopes.has(DOKS_OPERATIONS[operation][2])) {
      throw refuse(403, 'forbidden', 'You are not authorized to perform this operation.');
    }
    const input = JSON.parse(request.body || '{}');
    if (operation === 'list_clusters') return this.list(request.url);
    if (operation === 'create_cluster') return json({ kubernetes_cluster: this.create(input) }, 201);

    const [id = '', , poolId] = request.url.pathname.split('/').slice(4);
    const cluster = this.clusters.get(id);
    const pool = cluster?.node_pools.find((one) => one.id === poolId);
    if (!cluster || (poolId && !pool)) throw missing();
    const upgrades = upgradesOf(cluster);
    switch (operation) {
      case 'get_cluster':
        return json({ kubernetes_cluster: this.shown(cluster) });
      case 'get_credentials':
        return this.credentials(Number(request.url.searchParams.get('expiry_seconds')) || WEEK_SECONDS);
      case 'get_availableUpgrades':
        return json({ available_upgrade_versions: upgrades.length > 0 ? upgrades.map((slug) => ({ slug })) : null });
      case 'update_cluster':
        if (!input.name) throw unprocessable('name is required');
        if (cluster.ha && input.ha === false) throw unprocessable('high availability cannot be disabled');
        Object.assign(cluster, { name: input.name, ha: input.ha ?? cluster.ha, tags: tagsOf(id, input.tags) });
        return json({ kubernetes_cluster: cluster }, 202);
      case 'upgrade_cluster':
        if (cluster.status.state !== 'running') throw unprocessable('the cluster is not running');
        if (!upgrades.includes(input.version)) throw unprocessable('invalid upgrade path');
        // The answer promises only that the request is accepted, so the state follows later.
        this.backlog.add(() => this.pass(cluster, 'upgrading', () => (cluster.version = input.version)));
        return { status: 202 };
      case 'delete_cluster':
        this.pass(cluster, 'deleting', () => this.clusters.delete(id));
        return { status: 204 };
      case 'add_nodePool':
        if (cluster.node_pools.some(({ name }) => name === input.name)) throw unprocessable('the pool exists');
        cluster.node_pools.push(this.newPool(id, input));
        return json({ node_pool: cluster.node_pools.at(-1) }, 201);
      case 'update_nodePool':
        return json({ node_pool: this.setPool(id, pool!, input) }, 202);
      case 'delete_nodePool':
        if (cluster.node_pools.length === 1) throw unprocessable('a cluster needs a node pool');
        this.backlog.add(() => (cluster.node_pools = cluster.node_pools.filter((one) => one !== pool)));
        return { status: 204 };
    }
  }

  create(input: ClusterInput): Cluster {
    const version = resolveVersion(VERSIONS, input.version);
    if (!version) throw unprocessable('validation error: invalid version slug');
    if (this.uniqueNames && [...this.clusters.values()].some(({ name }) => name === input.name)) {
      throw unprocessable('a cluster with this name already exists');
    }
    const id = randomUUID();
    const cluster: Cluster = {
      ...input,
      id,
      version,
      ha: input.ha ?? version >= '1.36',
      tags: tagsOf(id, input.tags),
      node_pools: input.node_pools.map((pool) => this.newPool(id, pool)),
      endpoint: '',
      created_at: new Date().toISOString().replace(/\.\d+/, ''),
      status: { state: 'provisioning' },
    };
    this.clusters.set(id, cluster);
    this.pass(cluster, 'provisioning', () => (cluster.endpoint = this.plane.url));
    return cluster;
  }

  private pass(cluster: Cluster, state: string, finish: () => unknown): void {
    cluster.status = { state };
    this.backlog.add(() => {
      finish();
      if (cluster.status.state === state) cluster.status = { state: 'running' };
    });
  }

  private newPool(clusterId: string, input: PoolInput): Pool {
    return this.setPool(clusterId, { ...input, id: randomUUID(), nodes: [] }, input);
  }

  /** What a request leaves out is reset, which is the stricter reading of PUT. */
  private setPool(clusterId: string, pool: Pool, input: PoolInput): Pool {
    if (input.count > this.maxPoolSize) throw unprocessable('creating these nodes would exceed your droplet limit');
    const nodes = Array.from(
      { length: input.count },
      (_, index) => pool.nodes[index] ?? { id: randomUUID(), status: { state: 'provisioning' } },
    );
    this.backlog.add(() => nodes.forEach((node) => (node.status.state = 'running')));
    const tags = ['k8s-worker', ...tagsOf(clusterId, input.tags)];
    return Object.assign(pool, { labels: null, taints: [] }, input, { size: pool.size, tags, nodes });
  }

  private list(url: URL): Answer {
    const size = Math.min(Number(url.searchParams.get('per_page') ?? 20), 200);
    const page = Number(url.searchParams.get('page') ?? 1);
    const all = [...this.clusters.values()];
    const next = `${url.origin}${CLUSTERS}?page=${page + 1}&per_page=${size}`;
    return json({
      kubernetes_clusters: all.slice((page - 1) * size, page * size).map((cluster) => this.shown(cluster)),
      links: page * size < all.length ? { pages: { next } } : {},
      meta: { total: all.length },
    });
  }

  private shown(cluster: Cluster): Cluster {
    return this.missingScopes.has('tag:read') ? { ...cluster, tags: [] } : cluster;
  }

  private credentials(seconds: number): Answer {
    return json({
      server: this.plane.url,
      certificate_authority_data: btoa(this.plane.tls.ca),
      token: this.tokens.issue({ user: 'digitalocean-user', seconds, opensClusters: true }),
      expires_at: new Date(Date.now() + 1000 * seconds).toISOString(),
    });
  }

  private countRequest(): void {
    const now = Date.now();
    for (const { requests, perMs } of this.rateLimits) {
      const freeAt = (this.arrivals.at(-requests) ?? -Infinity) + perMs;
      if (freeAt <= now) continue;
      const headers = { 'ratelimit-remaining': '0', 'ratelimit-reset': String(Math.ceil(freeAt / 1000)) };
      throw new Refused(json({ id: 'too_many_requests', message: 'API rate limit exceeded.' }, 429, headers));
    }
    this.arrivals.push(now);
  }
}

/** The next minor version is offered only from the newest patch. */
function upgradesOf({ version }: Cluster): string[] {
  const later = upgradesFrom(VERSIONS, version);
  const patches = later.filter((other) => other.split('.')[1] === version.split('.')[1]);
  return patches.length > 0 ? patches : later;
}

function tagsOf(clusterId: string, tags: string[] = []): string[] {
  if (tags.some((tag) => !/^[\w:-]{1,255}$/.test(tag))) throw unprocessable('a tag is not valid');
  return ['k8s', `k8s:${clusterId}`, ...tags];
}
