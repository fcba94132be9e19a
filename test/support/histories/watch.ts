import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeAdmin } from '../../../scripts/local/control-plane/admin';

export interface Seen {
  apiVersion: string;
  kind: string;
  metadata;
  [field: string];
}

/** One kind in one namespace, or one object of a kind that has no namespace. */
export interface Scope {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
}

export interface Change {
  object: Seen;
  /** The API server's revision, which orders changes of all kinds however late a watch delivers them. */
  revision: number;
  /** The object has gone, or only waits for its finalizers. */
  isDeletion: boolean;
}

/** Follows a scope on the API server, also while its CRD comes and goes. */
export class Watch {
  private readonly known = new Map<string, Seen>();
  private isFollowing = false;

  constructor(
    private readonly kube: KubeAdmin,
    private readonly scope: Scope,
    private readonly report: (change: Change) => void,
  ) {}

  /** Gives what is there, once every change to it has been reported. */
  async catchUp(): Promise<Seen[]> {
    for (;;) {
      const { items, revision, path } = await this.list();
      if (!this.isFollowing) {
        const gone = [...this.known].filter(([uid]) => !items.some(({ metadata }) => metadata.uid === uid));
        for (const [, object] of gone) this.see(object, revision, true);
        for (const object of items) this.see(object, Number(object.metadata.resourceVersion), false);
        if (path) await this.follow(`${path}&watch=true&resourceVersion=${revision}`);
        return items;
      }
      const isKnown = ({ metadata }) =>
        this.known.get(metadata.uid)?.metadata.resourceVersion === metadata.resourceVersion;
      if (items.length === this.known.size && items.every(isKnown)) return items;
      await sleep(20);
    }
  }

  private async list(): Promise<{ items: Seen[]; revision: number; path?: string }> {
    const { apiVersion, kind, namespace, name } = this.scope;
    try {
      const query = new URLSearchParams({ fieldSelector: name ? `metadata.name=${name}` : '' });
      const path = `${await this.kube.path(apiVersion, kind, namespace)}?${query}`;
      const { items, metadata } = await this.kube.request('GET', path);
      const revision = Number(metadata.resourceVersion);
      return { items: items.map((item) => ({ ...item, apiVersion, kind })), revision, path };
    } catch (error) {
      const { status } = error as { status?: number };
      if (status === 404) return { items: [], revision: await currentRevision(this.kube) };
      // The server refuses a new CRD's objects until its cache is filled.
      if (status !== 429) throw error;
      return sleep(100).then(() => this.list());
    }
  }

  /** A watch that is refused or breaks off is no loss: the next `catchUp` reports what has gone since. */
  private async follow(path: string) {
    const response = await this.kube.open('GET', path).catch(() => undefined);
    if (!response) return;
    this.isFollowing = true;
    response.on('close', () => (this.isFollowing = false));
    createInterface(response)
      .on('error', () => undefined)
      .on('line', (line) => {
        const { type, object } = JSON.parse(line);
        if (type !== 'ERROR') this.see(object, Number(object.metadata.resourceVersion), type === 'DELETED');
      });
  }

  private see(object: Seen, revision: number, isGone: boolean) {
    const { uid, deletionTimestamp } = object.metadata;
    const wasDeleted = this.known.get(uid)?.metadata.deletionTimestamp;
    if (isGone) this.known.delete(uid);
    else this.known.set(uid, object);
    if (!wasDeleted) this.report({ object, revision, isDeletion: isGone || deletionTimestamp !== undefined });
  }
}

export async function currentRevision(kube: KubeAdmin): Promise<number> {
  const { metadata } = await kube.request('GET', '/api/v1/namespaces/default/limitranges?limit=1');
  return Number(metadata.resourceVersion);
}
