import { gunzipSync, gzipSync } from 'node:zlib';
import { digest } from '../../core/basics/digest';
import type { StackState } from '../../core/cloudformation/stack/state';
import { Failure } from '../../core/contract/failure';
import type { Session } from '../../core/engine/session/session';
import { field, type KubeObject } from '../../core/objects/object';

const RECORD_FORMAT = 1;
const RECORD_LABEL = 'cfn-kubernetes/record';
const PART_BYTES = 700_000;
const SECRET = { apiVersion: 'v1', kind: 'Secret' };

/** What CloudFormation would remember of a stack. Claims lack the order of resources, their policies and properties. */
export interface StackRecord {
  readonly state: StackState;
  /** The id of each resource's last request, which leads to the claim of a Create that never answered. */
  readonly requests: Record<string, string>;
  /** When the last request was issued. The next is later, whatever another machine's clock says. */
  clock: number;
  /** The NoEcho values in the resources' properties. Absent where an older version applied some of them. */
  noEcho?: string[];
  /** Absent where only older versions have applied the stack. */
  provenance?: Provenance;
  /** What a rollback returns to. It counts only while `state.baseline` is present. */
  lastGood?: Inputs;
}

/** Where a run's template and values came from. */
export interface Provenance {
  readonly place: Place;
  /** The parameters whose values came from a command line, and not from a default. */
  readonly given: readonly string[];
  /** The clusters that the applied resources name. */
  readonly clusters: readonly string[];
}

/** Where a template is kept. */
export interface Place {
  /** A hash of the machine's name and the file's path. */
  readonly file: string;
  /** In a git checkout with an origin: a hash of that address, and the file's path in the repository. */
  readonly repository?: string;
  readonly path?: string;
}

/** What the record remembers of one run, for the next. */
export interface Inputs {
  readonly parameters: Readonly<Record<string, string>>;
  readonly provenance?: Provenance;
}

/**
 * One stack's record, in Secrets beside the claims. It is saved before every request, so the properties, which are
 * large and seldom change, are in Secrets of their own, named after their content.
 */
export class RecordStore {
  private readonly key: string;
  private stored = new Map<string, KubeObject>();
  private readonly partsOf = new WeakMap<object, Map<string, Buffer>>();
  private saving: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly session: Session,
    private readonly stackName: string,
  ) {
    this.key = digest(stackName);
  }

  async load(): Promise<StackRecord | undefined> {
    const { objects, options } = this.session;
    const labelSelector = `${RECORD_LABEL}=${this.key}`;
    const secrets = await objects.list(SECRET, { namespace: options.stateNamespace, labelSelector });
    this.stored = new Map(secrets.map((secret) => [secret.metadata.name, secret]));
    if (!this.stored.has(this.headName)) return undefined;
    const { format, ...record } = JSON.parse(this.unpack([this.headName])) as StackRecord & { format: number };
    if (format > RECORD_FORMAT) {
      throw new Failure(`Stack ${this.stackName} was applied by a newer cfn-kubernetes`, {
        remedy: 'Upgrade this one.',
      });
    }
    const withProperties = (_key: string, value: unknown): unknown => {
      const parts = field<string[]>(value, 'properties');
      return Array.isArray(parts) ? { ...(value as object), properties: JSON.parse(this.unpack(parts)) } : value;
    };
    return JSON.parse(JSON.stringify(record), withProperties) as StackRecord;
  }

  /** Saves are queued, and each writes the record as it stands when that save's turn comes. */
  async save(record: StackRecord): Promise<void> {
    const saved = this.saving.then(() => this.write(record));
    this.saving = saved.catch(() => undefined);
    await saved;
  }

  async remove(): Promise<void> {
    await this.keepOnly(new Set([...this.stored.keys()].filter((name) => name !== this.headName)));
    await this.keepOnly(new Set());
  }

  private get headName(): string {
    return `stack-${this.key}`;
  }

  private async write(record: StackRecord): Promise<void> {
    const wanted = new Map<string, Buffer>();
    const head = JSON.stringify({ format: RECORD_FORMAT, ...record }, (_key, value: unknown) => {
      const properties = field<object>(value, 'properties');
      if (typeof properties !== 'object') return value;
      const parts = this.split(properties);
      parts.forEach((bytes, name) => wanted.set(name, bytes));
      return { ...(value as object), properties: [...parts.keys()] };
    });
    for (const [name, bytes] of wanted) if (!this.stored.has(name)) await this.put(name, bytes);
    // The head goes last: until it is written, readers get the previous record whole.
    await this.put(this.headName, gzipSync(head));
    await this.keepOnly(new Set([this.headName, ...wanted.keys()]));
  }

  private split(properties: object): Map<string, Buffer> {
    const known = this.partsOf.get(properties);
    if (known) return known;
    const packed = gzipSync(JSON.stringify(properties));
    const prefix = `${this.headName}-${digest(packed.toString('base64'))}`;
    const parts = new Map<string, Buffer>();
    for (let at = 0; at < packed.length; at += PART_BYTES) {
      parts.set(`${prefix}-${parts.size}`, packed.subarray(at, at + PART_BYTES));
    }
    this.partsOf.set(properties, parts);
    return parts;
  }

  private unpack(names: readonly string[]): string {
    const parts = names.map((name) => {
      const data = field<string>(this.stored.get(name), 'data', 'record');
      if (data !== undefined) return Buffer.from(data, 'base64');
      throw new Failure(`The record of stack ${this.stackName} lacks Secret ${name}`, { remedy: 'Restore it.' });
    });
    return gunzipSync(Buffer.concat(parts)).toString();
  }

  private async put(name: string, bytes: Buffer): Promise<void> {
    const metadata = { name, namespace: this.session.options.stateNamespace, labels: { [RECORD_LABEL]: this.key } };
    const secret = { ...SECRET, type: RECORD_LABEL, metadata, data: { record: bytes.toString('base64') } };
    this.stored.set(name, await this.session.objects.apply(secret as unknown as KubeObject, { detail: 'metadata' }));
  }

  private async keepOnly(names: ReadonlySet<string>): Promise<void> {
    for (const [name, secret] of this.stored) {
      if (names.has(name)) continue;
      await this.session.objects.removeRecord(secret);
      this.stored.delete(name);
    }
  }
}
