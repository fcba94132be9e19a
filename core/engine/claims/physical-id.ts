import { digest } from '../../basics/digest';
import type { Request } from './request';

/** `cfnk8s-1-<key>[-<key that it replaced>][-unclaimed]` */
export interface PhysicalId {
  readonly key: string;
  /** Leads a reverse Update back to the earlier claim, even in another cluster. */
  readonly replaced?: string;
  /** The Create failed before it wrote anything. */
  readonly unclaimed?: boolean;
}

export function formatPhysicalId({ key, replaced, unclaimed }: PhysicalId): string {
  return ['cfnk8s-1', key, replaced, unclaimed && 'unclaimed'].filter(Boolean).join('-');
}

/** Undefined for an id that this provider never issued. */
export function parsePhysicalId(id: string | undefined): PhysicalId | undefined {
  const [, key, replaced, unclaimed] =
    /^cfnk8s-1-([0-9a-f]{20})(?:-([0-9a-f]{20}))?(-unclaimed)?$/.exec(id ?? '') ?? [];
  return key === undefined ? undefined : { key, replaced, unclaimed: unclaimed !== undefined };
}

/**
 * `<id that the stack held>-unwritten-<key>-<digest>`, the answer of an Update that never reached its cluster. Only an
 * id comes back with the events of the rollback, which therefore need no cluster either.
 */
export interface UnwrittenId {
  readonly held: string;
  /** The key that the Update would have started a claim under. */
  readonly key: string;
  /** Of the properties that the Update came from. */
  readonly oldDigest: string;
}

export function formatUnwrittenId({ held, key, oldDigest }: UnwrittenId): string {
  return [held, 'unwritten', key, oldDigest].join('-');
}

export function parseUnwrittenId(id: string | undefined): UnwrittenId | undefined {
  const [, held, key = '', oldDigest = ''] = /^(.+)-unwritten-([0-9a-f]{20})-([0-9a-f]{20})$/.exec(id ?? '') ?? [];
  return held === undefined ? undefined : { held, key, oldDigest };
}

/** The key of a claim that this request would start. Its shape is fixed, so the cluster is hashed into its last digits. */
export function keyOf({ stackId, logicalId, id, home }: Omit<Request, 'order' | 'startedAt'>): string {
  const key = digest([stackId, logicalId, id]);
  return home === undefined ? key : withHome(key, home);
}

/** Whether the key was made for a cluster of another name. */
export function isFromElsewhere(key: string, home: string | undefined): boolean {
  const here = withHome(key, home ?? '');
  return key.slice(0, 16) === here.slice(0, 16) && key !== here;
}

/** 12 digits of the request, 4 that show the key to have a cluster, and 4 of that cluster. */
function withHome(key: string, home: string): string {
  const start = key.slice(0, 12);
  return start + digest(start, 4) + digest([start, home], 4);
}
