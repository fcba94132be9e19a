import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../contract/failure';
import { newItem } from '../engine/claims/item';
import { comparable, type Preview, preview } from '../engine/drift/preview';
import type { Session } from '../engine/session/session';
import { excludedFields } from '../fields/exclusive-fields';
import type { KubeClient } from '../kube/client';
import type { DeletionPermit } from '../kube/deletion';
import { hasCode, hasStaleManagers, isMissingNamespace, isOvertaken, isSchemaMismatch } from '../kube/errors';
import { type Detail, type ListOptions, type LiveObjects, Objects, type ServerApplyOptions } from '../kube/objects';
import {
  type Address,
  addressOf,
  CRD,
  groupKind,
  identity,
  type Kind,
  kindDefinedBy,
  namespaceAddress,
} from '../objects/identity';
import { FIELD_MANAGER } from '../objects/marks';
import { field, type KubeObject } from '../objects/object';
import type { DryRunDiscovery } from './discovery';
import { afterChange, appliedBy, appliedOver, merged, removeAt } from './local-apply';

/** One object as it is, and as it would be. */
export interface PlannedObject {
  readonly address: Address;
  readonly before?: KubeObject;
  after?: KubeObject;
  /** Why the server could not judge it. */
  unchecked?: string;
}

const NEW_MANAGER = `${FIELD_MANAGER}-plan`;

const isInvalid = (error: unknown): boolean => isSchemaMismatch(error) || hasCode(error, 400, 422);
const isNew = ({ before, after }: PlannedObject): boolean =>
  after !== undefined && after.metadata.uid !== before?.metadata.uid;

/** The cluster's objects, with the results of dry runs laid over them. */
export class DryRunObjects extends Objects {
  readonly outcomes = new Map<string, PlannedObject>();

  constructor(
    private readonly real: Session,
    client: KubeClient,
    private readonly kinds: DryRunDiscovery,
  ) {
    super(client, kinds);
  }

  override async read(address: Address, detail?: Detail): Promise<KubeObject | undefined> {
    const outcome = this.outcomes.get(identity(address));
    if (outcome) return outcome.after;
    const live = await super.read(address, detail);
    // A deployment waits until it is gone.
    return live?.metadata.deletionTimestamp ? undefined : live;
  }

  override async readMany(addresses: readonly Address[], detail?: Detail, listFrom?: number): Promise<LiveObjects> {
    const live = await super.readMany(addresses, detail, listFrom);
    for (const id of addresses.map(identity)) {
      const object = this.outcomes.has(id) ? this.outcomes.get(id)?.after : live.get(id);
      if (object && !object.metadata.deletionTimestamp) live.set(id, object);
      else live.delete(id);
    }
    return live;
  }

  override async list(kind: Kind, options: ListOptions): Promise<KubeObject[]> {
    const { namespace, labelSelector } = options;
    const [label, value] = labelSelector?.split('=') ?? [];
    const planned = [...this.outcomes.values()]
      .flatMap(({ after }) => after ?? [])
      .filter((one) => groupKind(one) === groupKind(kind) && (!namespace || one.metadata.namespace === namespace))
      .filter((one) => label === undefined || one.metadata.labels?.[label] === value);
    const untouched = (await super.list(kind, options)).filter((one) => !this.outcomes.has(identity(addressOf(one))));
    const hasLeft = ({ metadata }: KubeObject): boolean => {
      const home = metadata.namespace && this.outcomes.get(identity(namespaceAddress(metadata.namespace)));
      return !!home && !home.after;
    };
    return [...untouched, ...planned].filter((one) => !hasLeft(one));
  }

  override async apply(object: KubeObject, options: ServerApplyOptions = {}): Promise<KubeObject> {
    const { manager = FIELD_MANAGER, dryRun } = options;
    const address = addressOf(object);
    const earlier = this.outcomes.get(identity(address));
    const before = earlier ? earlier.before : await this.read(address);
    const outcome = earlier ?? { address, before, after: before };
    let result: Partial<PlannedObject>;
    if (!outcome.after) result = await this.create(object, before !== undefined);
    else if (isNew(outcome)) result = { after: merged(outcome.after, object) };
    else result = await this.change(object, outcome, manager);
    if (!dryRun) this.outcomes.set(identity(address), { ...outcome, ...result });
    if (!dryRun) this.kinds.learn(object);
    return result.after as KubeObject;
  }

  override async merge(live: KubeObject, patch: object): Promise<KubeObject> {
    const outcome = await this.outcomeOf(live);
    return (outcome.after = merged(outcome.after ?? live, patch));
  }

  /** The server can patch only the stored object, so an object that an earlier step has changed stays as that left it. */
  override async patch(address: Address, body: unknown, contentType: string, manager: string): Promise<KubeObject> {
    const planned = this.isPlanned(address) ? await this.read(address) : undefined;
    if (planned) return planned;
    const patched = await super.patch(address, body, contentType, manager);
    const outcome = await this.outcomeOf(patched);
    return (outcome.after = outcome.after === outcome.before ? patched : (outcome.after as KubeObject));
  }

  override async replace(live: KubeObject): Promise<KubeObject> {
    const outcome = await this.outcomeOf(live);
    return (outcome.after = afterChange(outcome.after ?? live, live));
  }

  override async remove({ live }: DeletionPermit): Promise<boolean> {
    (await this.outcomeOf(live)).after = undefined;
    return true;
  }

  private async outcomeOf(live: KubeObject): Promise<PlannedObject> {
    const address = addressOf(live);
    if (!this.outcomes.has(identity(address))) {
      const before = await this.read(address);
      this.outcomes.set(identity(address), { address, before, after: before });
    }
    return this.outcomes.get(identity(address)) as PlannedObject;
  }

  private async create(object: KubeObject, isRecreation: boolean): Promise<Partial<PlannedObject>> {
    const { resourceVersion: _precondition, ...metadata } = object.metadata;
    const unchecked = isRecreation ? undefined : await this.validate({ ...object, metadata });
    // What the server would allocate in a dry run, such as an address, is not what it will allocate later.
    return { after: { ...object, metadata: { ...metadata, uid: randomUUID() } }, unchecked };
  }

  /** Throws what the server would refuse, or says why it cannot tell yet. */
  private async validate(object: KubeObject): Promise<string | undefined> {
    await this.kinds.require(object);
    if (!(await this.kinds.isServed(object))) return 'its kind is not installed yet';
    const { namespace } = object.metadata;
    const account = field<string>(object, 'spec', 'serviceAccountName');
    if (
      object.kind === 'Pod' &&
      account &&
      this.isPlanned({ ...addressOf(object), kind: 'ServiceAccount', name: account })
    ) {
      return 'its service account does not exist yet';
    }
    try {
      return void (await super.apply(object, { dryRun: true, detail: 'metadata' }));
    } catch (error) {
      if (isInvalid(error) && this.isSchemaChanging(object)) return 'its CRD changes first';
      if (isMissingNamespace(error) && this.isPlanned(namespaceAddress(namespace as string))) {
        // Another namespace has other policies, but the same idea of a valid object.
        await this.validateAsNew({ ...object, metadata: { ...object.metadata, namespace: 'default' } }).catch(
          (other) => {
            if (isInvalid(other) && !this.isSchemaChanging(object)) throw other;
          },
        );
        return undefined;
      }
      const [, quoted, bare] = /"([^"]+)" not found|with name (\S+) was found/.exec(messageOf(error)) ?? [];
      const awaited = [...this.outcomes.values()].find((one) => isNew(one) && one.address.name === (quoted ?? bare));
      if (awaited && !isMissingNamespace(error))
        return `${awaited.address.kind} ${awaited.address.name} does not exist yet`;
      throw error;
    }
  }

  private async change(object: KubeObject, outcome: PlannedObject, manager: string): Promise<Partial<PlannedObject>> {
    const now = outcome.after as KubeObject;
    if (!(await this.kinds.isServed(object)) && this.isSchemaChanging(object)) {
      return { after: merged(now, object), unchecked: 'its version is not served yet' };
    }
    try {
      if (now !== outcome.before) return await this.changeAgain(object, outcome, manager);
      const { live, result } = await this.dryRun(object, outcome, manager);
      return { before: live, after: result };
    } catch (error) {
      if (hasStaleManagers(error))
        return { after: merged(now, object), unchecked: 'its managedFields are repaired first' };
      if (!isInvalid(error) || !this.isSchemaChanging(object)) throw error;
      return { after: merged(now, object), unchecked: 'its CRD changes first' };
    }
  }

  /** The server knows nothing of the earlier steps. It only says which fields the apply sets, and judges the result. */
  private async changeAgain(
    object: KubeObject,
    outcome: PlannedObject,
    manager: string,
  ): Promise<Partial<PlannedObject>> {
    const now = outcome.after as KubeObject;
    // The stored object may need a field that the manager gives up. A new manager gives up none.
    for (const as of [manager, NEW_MANAGER]) {
      const found = await this.dryRun(object, outcome, as).catch((error) => {
        if (!hasCode(error, 422)) throw error;
      });
      if (!found) continue;
      const fields = appliedBy(found.result, as)?.fieldsV1 ?? {};
      return { after: await this.judged(appliedOver(now, manager, fields, found.result)) };
    }
    const cleared = structuredClone(now);
    excludedFields(object, now).forEach((path) => removeAt(cleared, path));
    return {
      after: await this.judged(merged(cleared, object)),
      unchecked: 'another tool set fields that must go first',
    };
  }

  private dryRun(object: KubeObject, { address, before }: PlannedObject, manager: string): Promise<Preview> {
    const item = newItem(address, { entry: '', mode: 'Apply' });
    return preview(this.real, item, () => object, before as KubeObject, manager).catch((error: unknown) => {
      // The object has gone, so the step that tries again must not be given what was read of it.
      if (isOvertaken(error)) this.outcomes.delete(identity(address));
      throw error;
    });
  }

  /** The object as the server would store it, with its defaults. A conflict is retried by the step that asked. */
  private async judged(object: KubeObject): Promise<KubeObject> {
    const { managedFields, ...metadata } = object.metadata;
    const resourceVersion = (await this.real.objects.read(addressOf(object), 'metadata'))?.metadata.resourceVersion;
    const stored = await super.replace({ ...object, metadata: { ...metadata, resourceVersion } });
    return { ...stored, metadata: { ...stored.metadata, managedFields } };
  }

  private isPlanned(address: Address): boolean {
    const outcome = this.outcomes.get(identity(address));
    return outcome !== undefined && isNew(outcome);
  }

  private isSchemaChanging(kind: Kind): boolean {
    return [...this.outcomes.values()].some(
      ({ address, before, after }) =>
        groupKind(address) === CRD &&
        after &&
        kindDefinedBy(after) === groupKind(kind) &&
        !(before && isDeepStrictEqual(comparable(before), comparable(after))),
    );
  }
}
