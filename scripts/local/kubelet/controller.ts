import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../../core/objects/object';
import { type KubeAdmin, KubeError } from '../control-plane/admin';
import { delayOf } from './behaviour';

const RETRY_MS = 200;

/** Watches one kind and calls `reconcile` with each object's newest state, never twice at once for one object. */
export class Controller {
  /** By UID. `since` is when it appeared, or was deleted. */
  private readonly objects = new Map<string, { object: KubeObject; since: number }>();
  private readonly running = new Set<string>();
  private readonly stale = new Set<string>();

  constructor(
    private readonly kube: KubeAdmin,
    private readonly signal: AbortSignal,
    private readonly reconcile: (object: KubeObject, again: (ms: number) => void) => Promise<unknown>,
  ) {}

  watch(apiVersion: string, kind: string): this {
    void (async () => {
      while (!this.signal.aborted) {
        // A watch from version 0 starts with all that exists, so one that breaks is simply begun again.
        await this.follow(apiVersion, kind).catch(() => sleep(RETRY_MS));
      }
    })();
    return this;
  }

  /** Looks again at objects whose fate depends on something else that has changed. */
  revisit(matches: (object: KubeObject) => boolean): void {
    for (const [uid, { object }] of this.objects) if (matches(object)) void this.visit(uid);
  }

  private async follow(apiVersion: string, kind: string): Promise<void> {
    const input = await this.kube.open('GET', `${await this.kube.path(apiVersion, kind)}?watch=true&resourceVersion=0`);
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line) as { type: string; object: KubeObject };
      const { uid = '' } = object.metadata;
      if (type === 'DELETED') this.objects.delete(uid);
      if (type !== 'ADDED' && type !== 'MODIFIED') continue;
      const known = this.objects.get(uid);
      const goesOn = known && !known.object.metadata.deletionTimestamp === !object.metadata.deletionTimestamp;
      this.objects.set(uid, { object, since: goesOn ? known.since : Date.now() });
      void this.visit(uid);
    }
  }

  private async visit(uid: string): Promise<void> {
    const known = this.objects.get(uid);
    if (!known || this.signal.aborted) return;
    if (this.running.has(uid)) return void this.stale.add(uid);
    const { object, since } = known;
    const later = (ms: number): void => void setTimeout(() => void this.visit(uid), ms).unref();
    const delay = since + delayOf(object) - Date.now();
    if (delay > 0) return later(delay);

    this.running.add(uid);
    try {
      await this.reconcile(object, later);
    } catch (error) {
      if (error instanceof KubeError && error.status === 404 && !(await this.exists(object))) this.objects.delete(uid);
      later(RETRY_MS);
    }
    this.running.delete(uid);
    if (this.stale.delete(uid)) await this.visit(uid);
  }

  private exists({ apiVersion, kind, metadata }: KubeObject): Promise<boolean> {
    return this.kube.get(apiVersion, kind, metadata.namespace, metadata.name).then(Boolean, () => true);
  }
}
