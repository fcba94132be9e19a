import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubeObject } from '../../../core/objects/object';
import type { Certificates } from '../network/certificates';

/** The group that stands for AmazonEKSClusterAdminPolicy. Unlike system:masters, it is subject to rate limits. */
export const ADMIN_GROUP = 'eks:cluster-admins';

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The namespace is ignored for a kind that has none. */
type Address = [apiVersion: string, kind: string, namespace: string | undefined, name: string];

interface ApiServer {
  readonly url: string;
  readonly adminToken: string;
  readonly tls: Certificates;
}

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

const MERGE_PATCH = 'application/merge-patch+json';

function unlessMissing(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  throw error;
}

/** An administrator's client. It shares no code with the handler's, so it can judge what that one did. */
export class KubeAdmin {
  private readonly agent: Agent;
  private readonly resources = new Map<string, ApiResource>();

  constructor(private readonly plane: ApiServer) {
    this.agent = new Agent({ ca: plane.tls.ca, keepAlive: true, maxSockets: 32 });
  }

  /** Undefined when the object or its kind does not exist. */
  get(...address: Address): Promise<KubeObject | undefined> {
    return this.path(...address)
      .then((path) => this.request('GET', path))
      .catch(unlessMissing);
  }

  /** Without a namespace, lists them all. */
  async list(apiVersion: string, kind: string, namespace?: string, labelSelector = ''): Promise<KubeObject[]> {
    const path = `${await this.path(apiVersion, kind, namespace)}?${new URLSearchParams({ labelSelector })}`;
    const { items } = await this.request<{ items: KubeObject[] }>('GET', path);
    return items.map((item) => ({ ...item, apiVersion, kind }));
  }

  async create(object: KubeObject): Promise<KubeObject> {
    const { apiVersion, kind, metadata } = object;
    return this.request('POST', await this.path(apiVersion, kind, metadata.namespace ?? 'default'), object);
  }

  /** A forced server-side apply. */
  async apply(object: KubeObject, fieldManager = 'admin'): Promise<KubeObject> {
    const { apiVersion, kind, metadata } = object;
    const path = await this.path(apiVersion, kind, metadata.namespace ?? 'default', metadata.name);
    const query = new URLSearchParams({ fieldManager, force: 'true' });
    return this.request('PATCH', `${path}?${query}`, object, 'application/apply-patch+yaml');
  }

  /** A JSON merge patch. */
  async patch(...[apiVersion, kind, namespace, name, patch]: [...Address, patch: object]): Promise<KubeObject> {
    return this.request('PATCH', await this.path(apiVersion, kind, namespace, name), patch, MERGE_PATCH);
  }

  /** Merges into the status subresource, as the controller of this very object would. */
  async setStatus(object: KubeObject, status: object): Promise<KubeObject> {
    const patch = { metadata: { uid: object.metadata.uid }, status };
    return this.request('PATCH', `${await this.pathOf(object)}/status`, patch, MERGE_PATCH);
  }

  /** Does not wait for finalizers. Deleting what is not there succeeds. */
  async delete(...address: Address): Promise<void> {
    await this.path(...address)
      .then((path) => this.request('DELETE', path, { propagationPolicy: 'Background' }))
      .catch(unlessMissing);
  }

  pathOf({ apiVersion, kind, metadata }: KubeObject): Promise<string> {
    return this.path(apiVersion, kind, metadata.namespace, metadata.name);
  }

  async path(apiVersion: string, kind: string, namespace?: string, name?: string): Promise<string> {
    const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    if (!this.resources.has(`${root} ${kind}`)) {
      const { resources } = await this.request<{ resources: ApiResource[] }>('GET', root);
      for (const found of resources) if (!found.name.includes('/')) this.resources.set(`${root} ${found.kind}`, found);
    }
    const resource = this.resources.get(`${root} ${kind}`);
    if (!resource) throw new KubeError(404, `${apiVersion} has no kind ${kind}`);
    const scope = resource.namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${root}${scope}/${resource.name}${name ? `/${encodeURIComponent(name)}` : ''}`;
  }

  async request<T = KubeObject>(...call: Parameters<KubeAdmin['open']>): Promise<T> {
    const response = await this.open(...call);
    const body = await text(response);
    return (response.headers['content-type']?.includes('json') ? JSON.parse(body) : body) as T;
  }

  /** Gives a successful response unread, for watches. */
  async open(method: string, path: string, body?: object, contentType = 'application/json'): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${this.plane.adminToken}`,
      'content-type': contentType,
      'content-length': Buffer.byteLength(payload),
      'user-agent': 'admin',
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.plane.url, { method, path, headers, agent: this.agent }, resolve).on('error', reject).end(payload);
    });
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new KubeError(statusCode, `${method} ${path}: ${statusCode} ${await text(response)}`);
    return response;
  }

  close(): void {
    this.agent.destroy();
  }
}
