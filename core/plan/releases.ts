import { randomUUID } from 'node:crypto';
import { messageOf } from '../contract/failure';
import { isImmutable } from '../engine/apply/recreate';
import type { Driver, Write, Written } from '../engine/driver';
import type { Session } from '../engine/session';
import { isAsWanted, previewRelease, type ReleaseState } from '../helm/compare';
import { whyCrdStays } from '../helm/crds';
import { driftOfMembers } from '../helm/drift';
import { releaseDriver } from '../helm/driver';
import { goesWith, HELM_MANAGER, membersOf } from '../helm/members';
import { specOf } from '../helm/spec';
import { type Address, addressOf, identity } from '../objects/identity';
import { normalize } from '../objects/normalize';
import { field, type KubeObject } from '../objects/object';
import { inRanks, stageOf } from '../objects/order';
import type { DryRunObjects } from './objects';

/** An object that Helm would write or delete. */
export interface Member {
  readonly address: Address;
  readonly release: Address;
  /** The server's objection. Only one to an immutable field is final: a hook may remove the cause of any other. */
  readonly refusal?: { readonly message: string; readonly isFinal: boolean };
}

/** Helm releases as they would be, by Helm's dry run. Their objects get a dry run like any others. */
export class DryRunReleases {
  readonly members = new Map<string, Member>();

  constructor(
    private readonly real: Session,
    private readonly objects: DryRunObjects,
  ) {}

  driver(): Driver {
    return {
      ...releaseDriver(this.real),
      read: async (addresses) => {
        const releases = await Promise.all(addresses.map((address) => this.read(address)));
        return new Map(releases.flatMap((live) => (live ? [[identity(addressOf(live)), live]] : [])));
      },
      write: (request) => this.write(request),
      mark: async () => undefined,
      delete: (live) => this.uninstall(live).then(() => true),
    };
  }

  private async read(address: Address): Promise<KubeObject | undefined> {
    const outcome = this.objects.outcomes.get(identity(address));
    return outcome ? outcome.after : this.real.read(address);
  }

  private async write(request: Write): Promise<Written> {
    const { claim, object } = request;
    const { address } = request.item;
    const earlier = this.objects.outcomes.get(identity(address));
    const live = await this.read(address);
    if (live && (earlier || isAsWanted(live, object, claim.stackId))) {
      const drifts = earlier ? [] : await driftOfMembers(this.real, request.item, live);
      await this.writeAll(
        address,
        drifts.map((drift) => drift.object),
      );
      return { object: live, action: 'unchanged' };
    }

    const { before, after, crds, unchecked } = await previewRelease(this.real, object, live);
    const spec = specOf(object);
    const present = await this.objects.readMany(crds.map(addressOf), 'metadata');
    const isWritten = (crd: KubeObject): boolean => {
      const existing = present.get(identity(addressOf(crd)));
      return !existing || !whyCrdStays(existing, crd, request);
    };
    await this.writeAll(address, crds.filter(isWritten));
    await this.writeAll(address, after?.objects ?? []);
    const stays = new Set((after ?? before)?.objects.map((one) => identity(addressOf(one))));
    if (live) await this.removeAll(live, before?.objects.filter((one) => !stays.has(identity(addressOf(one)))) ?? []);

    const revision = field<number>(live, 'status', 'revision') ?? 0;
    const next = after ?? { chart: before?.chart, version: spec.version ?? before?.version, values: spec.values };
    const planned = {
      ...object,
      ...live,
      metadata: live?.metadata ?? { ...object.metadata, uid: randomUUID() },
      spec: shown(next, revision + 1),
      status: { revision: revision + 1, chartVersion: after?.version },
    };
    const stored = live && before && { ...live, spec: shown(before, revision) };
    this.objects.outcomes.set(identity(address), {
      address,
      before: earlier?.before ?? stored,
      after: planned,
      unchecked,
    });
    return { object: planned, action: live ? 'configured' : 'created' };
  }

  private async uninstall(live: KubeObject): Promise<void> {
    await this.removeAll(live, await membersOf(this.real, live));
    const address = addressOf(live);
    const before = this.objects.outcomes.get(identity(address))?.before ?? live;
    this.objects.outcomes.set(identity(address), { address, before });
  }

  private async writeAll(release: Address, objects: readonly KubeObject[]): Promise<void> {
    for (const rank of inRanks(objects, (object) => stageOf(object).apply)) {
      for (const address of rank.map(addressOf)) this.members.set(identity(address), { address, release });
      await this.real.client.each(rank, (object) =>
        this.objects.apply(normalize(object), { manager: HELM_MANAGER }).catch((error: unknown) => {
          const address = addressOf(object);
          const refusal = { message: messageOf(error), isFinal: isImmutable(error) };
          this.members.set(identity(address), { address, release, refusal });
        }),
      );
    }
  }

  private async removeAll(release: KubeObject, objects: readonly KubeObject[]): Promise<void> {
    for (const [id, live] of await this.objects.readMany(objects.map(addressOf), 'metadata')) {
      if (!goesWith(release, live)) continue;
      await this.objects.remove(live);
      this.members.set(id, { address: addressOf(live), release: addressOf(release) });
    }
  }
}

function shown({ chart, version, values }: Omit<ReleaseState, 'objects'>, revision: number): object {
  return { revision, chart, version, values };
}
