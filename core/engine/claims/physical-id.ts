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
