import { hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { about, Failure } from '../../contract/failure';
import { LIMITS } from '../../contract/limits';
import { isMapping } from '../../contract/schema';
import type { ApiRequest, KubeClient } from '../../kube/client';
import { isRecordName, type RecordName } from '../../kube/deletion';
import { hasCode, ignoreNotFound } from '../../kube/errors';
import { accept } from '../../kube/objects';
import { retry } from '../../net/retry';
import { identity } from '../../objects/identity';
import { FIELD_MANAGER } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import type { Claim, Head } from './claim';
import { CLAIM_FORMAT, fromStored, type StoredBody, toStored } from './format1';
import { type Listed, listingOf, overlapping } from './listing';
import { describeOwner, type Owner, ownerKey, sameOwner } from './request';
import { sieveLabelsOf } from './sieve';

const CLAIM_LABEL = 'cfn-kubernetes/claim';
const OWNER_LABEL = 'cfn-kubernetes/owner';
const HEAD_ANNOTATION = 'cfn-kubernetes/head';
// Leaves room for the head within a Secret's 1 MiB.
const CHUNK_BYTES = 700_000;
// No claim comes near these, as it holds two revisions of content at most. A damaged one may say anything.
const MAX_BODY_BYTES = 4 * LIMITS.contentBytes;
const MAX_CHUNKS = Math.ceil(MAX_BODY_BYTES / CHUNK_BYTES);

const headName = (key: string): RecordName => `claim-${key}`;

function chunkNames({ key, revision, chunks }: Listed): string[] {
  const length = Number.isInteger(chunks) && chunks <= MAX_CHUNKS ? chunks : 1;
  return Array.from({ length }, (_, n) => (n === 0 ? headName(key) : `${headName(key)}-${revision}-${n}`));
}

const TEXT_FIELDS = ['key', 'physicalId', 'stackId', 'logicalId', 'state', 'order', 'objectPrints', 'needPrints'];

/** Undefined for a further chunk, and for a head that someone has damaged: that must not stop other resources. */
function headOf(secret: KubeObject): Listed | undefined {
  try {
    const head = JSON.parse(secret.metadata.annotations?.[HEAD_ANNOTATION] ?? 'null') as Listed;
    const { impliedPrint = '' } = head;
    const texts = [...TEXT_FIELDS.map((name) => field(head, name)), impliedPrint];
    return texts.every((text) => typeof text === 'string') ? head : undefined;
  } catch {
    return undefined;
  }
}

function claimIn(head: Head, parts: readonly (string | undefined)[]): Claim | undefined {
  try {
    const packed = Buffer.concat(parts.map((part) => Buffer.from(part as string, 'base64')));
    const body = JSON.parse(gunzipSync(packed, { maxOutputLength: MAX_BODY_BYTES }).toString()) as StoredBody;
    const isSound = body.items.every(({ address }) => identity(address)) && Array.isArray(body.needs);
    return isSound && isMapping(body.outputs) && isMapping(body.secrets) ? fromStored({ ...head, ...body }) : undefined;
  } catch {
    return undefined;
  }
}

export class DamagedClaim extends Failure {}

/** What the engine may do with claims other than through the ledger. */
export type ClaimReader = Pick<ClaimStore, 'list' | 'listOwn' | 'load' | 'loadMentioning' | 'loadAll'>;

/** Claims, kept as Secrets. */
export class ClaimStore {
  private readonly path: string;
  /** The Secrets after a claim's first, by name, as last seen. */
  private readonly chunks = new Map<string, Readonly<Record<string, string>>>();
  private readonly saves: { last: Promise<unknown> } = { last: Promise.resolve() };

  constructor(
    private readonly client: KubeClient,
    private readonly namespace: string,
  ) {
    this.path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets`;
  }

  /** The cluster's claims, in one consistent read. Those that the terms of a selector rule out may be missing. */
  async list(terms: readonly string[] = []): Promise<Listed[]> {
    const { items } = await this.call<{ items: KubeObject[] | null }>({
      path: this.path,
      query: { labelSelector: [CLAIM_LABEL, ...terms].join() },
      accept: accept('metadata', 'List'),
    });
    const secrets = (items ?? []).map((secret) => ({ head: headOf(secret), ...secret.metadata }));
    this.chunks.clear();
    for (const { head, name, labels = {} } of secrets) {
      if (!head && name !== headName(labels[CLAIM_LABEL] ?? '')) this.chunks.set(name, labels);
    }
    return secrets.flatMap(({ head }) => head ?? []);
  }

  async listOwn(owner: Owner): Promise<Listed[]> {
    return (await this.list([`${OWNER_LABEL}=${ownerKey(owner)}`])).filter((head) => sameOwner(head, owner));
  }

  /** Undefined if it was dropped meanwhile. */
  async load(key: string): Promise<Claim | undefined> {
    return retry(this.client.deadline, async () => {
      const first = await this.read(headName(key));
      const listed = first && headOf(first);
      if (!listed) return undefined;
      const { format, objectPrints, needPrints, impliedPrint, listsMembers, revision, chunks, ...head } = listed;
      const subject = `The claim of ${describeOwner(head)}`;
      if (format > CLAIM_FORMAT) {
        throw new Failure(`${subject} was written by a newer cfn-kubernetes`, { remedy: 'Upgrade the provider.' });
      }
      const rest = await Promise.all(chunkNames(listed).map(async (name, n) => (n === 0 ? first : this.read(name))));
      const parts = rest.map((secret) => field<string>(secret, 'data', 'claim'));
      const claim = claimIn(head, parts);
      if (claim) return claim;
      const isPartial = parts.slice(1).includes(undefined);
      throw new DamagedClaim(`${subject} ${isPartial ? 'lacks some of its Secrets' : 'is damaged'}`, {
        remedy: `Restore it, or delete Secret ${this.namespace}/${headName(key)} to give up its objects.`,
        // The claim's owner may be rewriting it.
        retryForMs: isPartial ? 3000 : 0,
      });
    });
  }

  /** The claims that list any of these names. */
  async loadMentioning(listing: readonly Listed[], names: readonly string[]): Promise<Claim[]> {
    return this.loadAll(overlapping(listing, names));
  }

  /** Damaged claims are left out. */
  async loadAll(heads: readonly Listed[]): Promise<Claim[]> {
    const claims: Claim[] = [];
    await this.client.each(heads, async ({ key }) => {
      const claim = await this.load(key).catch((error: unknown) => {
        if (!(error instanceof DamagedClaim)) throw error;
      });
      if (claim) claims.push(claim);
    });
    return claims;
  }

  /** Saves run one after another, so an older state never overwrites a newer one. */
  async save(claim: Claim): Promise<void> {
    const saved = this.saves.last.then(() => this.write(claim));
    this.saves.last = saved.catch(() => undefined);
    await saved;
  }

  async remove(key: string): Promise<void> {
    await this.delete(headName(key));
    await this.removeChunks((labels) => labels[CLAIM_LABEL] === key, []);
  }

  /** Removes what a killed save or removal left behind. */
  async removeStrayChunks(owner: Owner, own: readonly Listed[]): Promise<void> {
    const key = ownerKey(owner);
    await this.removeChunks((labels) => labels[OWNER_LABEL] === key, own.flatMap(chunkNames));
  }

  private async write(claim: Claim): Promise<void> {
    const { head, body } = toStored(claim);
    const packed = gzipSync(JSON.stringify(body));
    const listed: Listed = {
      format: CLAIM_FORMAT,
      ...head,
      ...listingOf(claim),
      revision: hash('sha256', packed).slice(0, 10),
      chunks: Math.ceil(packed.length / CHUNK_BYTES),
    };
    const labels = { [CLAIM_LABEL]: claim.key, [OWNER_LABEL]: ownerKey(claim) };
    const first = {
      labels: { ...labels, ...sieveLabelsOf(claim) },
      annotations: { [HEAD_ANNOTATION]: JSON.stringify(listed) },
    };
    const names = chunkNames(listed);
    // The head goes last: until it is written, readers get the previous revision whole.
    for (const [n, name] of [...names.entries()].reverse()) {
      if (n > 0) this.chunks.set(name, labels);
      await this.call({
        method: 'PATCH',
        path: `${this.path}/${name}`,
        query: { fieldManager: FIELD_MANAGER, force: 'true' },
        contentType: 'application/apply-patch+yaml',
        accept: accept('metadata'),
        body: {
          apiVersion: 'v1',
          kind: 'Secret',
          type: CLAIM_LABEL,
          metadata: { name, ...(n === 0 ? first : { labels }) },
          data: { claim: packed.toString('base64', n * CHUNK_BYTES, (n + 1) * CHUNK_BYTES) },
        },
      });
    }
    await this.removeChunks((other) => other[CLAIM_LABEL] === claim.key, names);
  }

  private async removeChunks(matches: (labels: Record<string, string>) => boolean, keep: string[]): Promise<void> {
    for (const [name, labels] of this.chunks) {
      if (!isRecordName(name) || !matches(labels) || keep.includes(name)) continue;
      await this.delete(name);
      this.chunks.delete(name);
    }
  }

  private async read(name: string): Promise<KubeObject | undefined> {
    return this.call<KubeObject>({ path: `${this.path}/${name}` }).catch(ignoreNotFound);
  }

  private async delete(name: RecordName): Promise<void> {
    await this.naming(this.client.deleteRecord(this.namespace, name).catch(ignoreNotFound));
  }

  private async call<T>(request: ApiRequest): Promise<T> {
    return this.naming(this.client.json<T>(request));
  }

  private naming<T>(call: Promise<T>): Promise<T> {
    return call.catch((error) => {
      throw hasCode(error, 400, 403, 413, 422) ? about(`Claims in namespace ${this.namespace}`, error) : error;
    });
  }
}
