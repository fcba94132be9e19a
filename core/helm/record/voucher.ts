import { digest } from '../../basics/digest';
import type { Item, Ownership } from '../../engine/claims/item';
import type { Session } from '../../engine/session/session';
import { type Address, addressOf, groupKind, groupOf } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { renderedObjects } from './members';
import type { ReleaseRecord } from './storage';

// Whoever may edit a release's namespace can write Helm's record. So from a record the function writes only what such
// a person could write themselves, and what the claim vouches for.

/** What Kubernetes' role `edit` may write. It may start any pod, so a hook's Job gives it nothing new. */
const EDITABLE = new Set([
  ...['Pod', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount', 'PersistentVolumeClaim', 'ReplicationController'].map(
    (kind) => `/${kind}`,
  ),
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => `apps/${kind}`),
  ...['batch/Job', 'batch/CronJob', 'autoscaling/HorizontalPodAutoscaler', 'policy/PodDisruptionBudget'],
  ...['networking.k8s.io/Ingress', 'networking.k8s.io/NetworkPolicy'],
]);

/** The content that is deployed, and the latest attempts to change it. */
const CONTENTS_REMEMBERED = 4;

/** Whether an editor of the release's namespace could write this object. */
export function isEditable(release: Address, object: Address): boolean {
  return object.namespace === release.namespace && EDITABLE.has(groupKind(object));
}

/** The version is left out, as a record gets another where the cluster has lost one. */
function sealOf({ apiVersion, ...rest }: KubeObject): string {
  return digest([groupOf(apiVersion), rest]);
}

/** A release's `vouched`, with these objects as all that the content with this fingerprint comes to. */
export function vouchingFor(release: Item, fingerprint: string, objects: readonly KubeObject[]): Ownership['vouched'] {
  const seals = objects.filter((one) => !isEditable(release.address, addressOf(one))).map(sealOf);
  return withNewest(release.ownership.vouched, fingerprint, [...new Set(seals)].sort());
}

/** The same, with this content as the last that will be forgotten. */
export function withNewest(
  vouched: Ownership['vouched'] = {},
  fingerprint = '',
  seals: readonly string[] | undefined = vouched[fingerprint],
): Ownership['vouched'] {
  const others = Object.entries(vouched).filter(([key]) => key !== fingerprint);
  return seals ? Object.fromEntries([...others, [fingerprint, seals] as const].slice(-CONTENTS_REMEMBERED)) : vouched;
}

/** Says which objects of a record may be written, for the content with one fingerprint or else for any. */
export class Voucher {
  private readonly seals: ReadonlySet<string>;
  /** Given if the function has rendered that very content. */
  private readonly rendered?: readonly string[];

  constructor(
    private readonly release: Item,
    fingerprint?: string,
    /** What the chart has just been rendered to. */
    alsoTrusted: readonly KubeObject[] = [],
  ) {
    const { vouched = {} } = release.ownership;
    this.rendered = fingerprint === undefined ? undefined : vouched[fingerprint];
    const stored = fingerprint === undefined ? Object.values(vouched).flat() : (this.rendered ?? []);
    this.seals = new Set([...stored, ...alsoTrusted.map(sealOf)]);
  }

  covers(object: KubeObject): boolean {
    return isEditable(this.release.address, addressOf(object)) || this.seals.has(sealOf(object));
  }

  /** Whether none of the objects that the function rendered has been taken out. Undefined if it has not rendered them. */
  isComplete(objects: readonly KubeObject[]): boolean | undefined {
    const present = new Set(objects.map(sealOf));
    return this.rendered?.every((seal) => present.has(seal));
  }
}

/** The objects of a record's hooks for a command, or for any. */
export function hookObjectsOf(
  session: Session,
  { hooks }: Pick<ReleaseRecord, 'hooks'>,
  release: Address,
  command = '',
): Promise<KubeObject[]> {
  const due = hooks.filter(({ events }) => events.some((event) => event.endsWith(command)));
  return renderedObjects(
    session,
    due.map(({ manifest }) => `---\n${manifest}\n`).join(''),
    release.namespace as string,
  );
}
