import { gunzipSync, gzipSync } from 'node:zlib';
import { Failure } from '../../contract/failure';
import type { Mapping } from '../../contract/schema';
import type { Session } from '../../engine/session';
import type { Detail } from '../../kube/objects';
import { type Address, addressOf } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';

// Helm keeps each revision in a Secret. Reading those needs no Helm, and shows what its commands do not.

/** Our labels on a revision. Helm copies them to the next one, whoever makes it, so some name their revision. */
export const LABELS = {
  content: 'cfn-kubernetes/content',
  typing: 'cfn-kubernetes/typing',
  owner: 'cfn-kubernetes/written-by',
  revision: 'cfn-kubernetes/revision',
  uninstall: 'cfn-kubernetes/uninstall',
} as const;

export interface Revision {
  readonly number: number;
  readonly status: string;
  readonly labels: Readonly<Record<string, string>>;
  /** Its metadata only, unless the history was read whole. */
  readonly secret: KubeObject;
}

export interface Hook {
  readonly kind: string;
  readonly name: string;
  readonly manifest: string;
  events?: readonly string[];
  readonly last_run?: { readonly started_at?: string; readonly phase?: string };
}

/** The part of Helm's record of a revision that we use. */
export interface ReleaseRecord {
  info: { status: string; description?: string; first_deployed?: string; deleted?: string };
  readonly chart?: {
    readonly metadata?: { readonly name?: string; readonly version?: string };
    readonly files?: readonly { readonly name: string; readonly data?: string }[];
  };
  readonly config?: Mapping;
  /** Helm leaves it out where the chart rendered nothing. */
  manifest?: string;
  readonly hooks?: readonly Hook[];
  readonly apply_method?: 'ssa' | 'csa';
}

/** Newest first. */
export async function historyOf(
  session: Session,
  { name, namespace }: Address,
  detail: Detail = 'metadata',
): Promise<Revision[]> {
  const secrets = await session.objects.list(
    { apiVersion: 'v1', kind: 'Secret' },
    { namespace, labelSelector: `owner=helm,name=${name}`, detail },
  );
  return secrets
    .map((secret) => {
      const { labels = {} } = secret.metadata;
      return { number: Number(labels.version), status: String(labels.status), labels, secret };
    })
    .sort((a, b) => b.number - a.number);
}

/** Whether this provider made the revision, as opposed to someone who ran Helm by hand. */
export function isOurs({ number, status, labels }: Revision): boolean {
  const numbers = labels[status.startsWith('uninstall') ? LABELS.uninstall : LABELS.revision];
  return numbers?.split('.').includes(String(number)) ?? false;
}

export function isUnfinished({ status }: Revision): boolean {
  return status.startsWith('pending-') || status === 'uninstalling';
}

export function hasSucceeded({ status }: Revision): boolean {
  return status === 'deployed' || status === 'superseded';
}

/** Undefined if the revision has gone since it was listed. */
export async function recordOf(session: Session, revision: Revision): Promise<ReleaseRecord | undefined> {
  const secret = revision.secret.data ? revision.secret : await session.objects.read(addressOf(revision.secret));
  return secret && decode(secret);
}

export async function setLabels(
  session: Session,
  { secret }: Revision,
  labels: Readonly<Record<string, string | null>>,
): Promise<void> {
  await session.objects.merge(secret, { metadata: { labels } });
}

/** Edits a record, where no command of Helm's can. */
export async function rewrite(
  session: Session,
  revision: Revision,
  edit: (record: ReleaseRecord) => void,
): Promise<void> {
  const secret = await session.objects.read(addressOf(revision.secret));
  if (!secret) return;
  const record = decode(secret);
  edit(record);
  const labels = { ...secret.metadata.labels, status: record.info.status };
  const release = btoa(gzipSync(JSON.stringify(record)).toString('base64'));
  // Without a version, a repeat after a lost answer does not conflict with itself.
  const metadata = { ...secret.metadata, labels, resourceVersion: undefined };
  await session.objects.replace({ ...secret, metadata, data: { release } });
}

/** The record in a Secret that Helm sends. It sends protobuf, in which the record stands as base64 text of gzip. */
export function recordIn(body: Buffer): ReleaseRecord {
  const text = body.toString('latin1');
  const release = text.startsWith('{')
    ? field<string>(JSON.parse(text), 'data', 'release')
    : btoa(/H4sI[A-Za-z0-9+/=]{32,}/.exec(text)?.[0] ?? '');
  return decode({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'that Helm sends' }, data: { release } });
}

export async function removeHistory(session: Session, address: Address): Promise<void> {
  for (const { secret } of (await historyOf(session, address)).reverse()) await session.objects.remove(secret);
}

function decode(secret: KubeObject): ReleaseRecord {
  try {
    const packed = Buffer.from(atob(field<string>(secret, 'data', 'release') ?? ''), 'base64');
    return JSON.parse(gunzipSync(packed).toString()) as ReleaseRecord;
  } catch {
    throw new Failure(`Secret ${secret.metadata.name} is labelled as one of its revisions, but holds none`, {
      remedy: 'Restore that Secret, or delete it.',
    });
  }
}
