import { about, messageOf } from '../../contract/failure';
import { hasCode } from '../../kube/errors';
import { displayName, identity, namespaceAddress } from '../../objects/identity';
import { isRetained, RETAINED_LABEL, STACK_ANNOTATION, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import { type Claim, isLive, isWhole, type Item, needsOf } from '../claims/claim';
import { type Holding, holdingsIn, isRecorded } from '../claims/holdings';
import { among, type Listed, listedPrints, namesOf } from '../claims/listing';
import { describeOwner, sameOwner } from '../request';
import { decideDeletion } from '../rules/deletion';
import type { Session } from '../session';
import type { Doomed } from './remove';
import { Restorer } from './restore';

/**
 * Gives each object of a dropped claim to the claim that still wants it, or leaves it to its owner.
 * Returns those that are left over. It deletes nothing itself.
 */
export async function handOver(session: Session, claim: Claim): Promise<{ doomed: Doomed[]; listing: Listed[] }> {
  const restorer = new Restorer(session, claim);
  const items = claim.items.filter(({ mode }) => mode !== 'Read');
  for (;;) {
    const [listing, live] = await Promise.all([
      session.claims.list(),
      session.readMany(
        items.filter(isWhole).map(({ address }) => address),
        'metadata',
      ),
    ]);
    const others = listing.filter(({ key }) => key !== claim.key);
    const holdingsOf = holdingsIn(await session.claims.loadMentioning(others, namesOf(items)));
    const pass = new Pass(session, claim, restorer, among(listing.map(listedPrints)));
    const writesBefore = restorer.writes;
    for (const stage of inRanks(items, ({ address }) => stageOf(address).apply)) {
      await session.client.each(stage, (item) =>
        pass.decide(item, live.get(identity(item.address)), holdingsOf(item)).catch((error) => {
          throw about(displayName(item.address), error);
        }),
      );
    }
    // A claim that got an object back may have been dropped meanwhile, without seeing what we did.
    if (restorer.writes > writesBefore) continue;
    pass.kept.forEach((why, { address }) => session.record('kept', address, why));
    return { doomed: pass.doomed, listing };
  }
}

class Pass {
  readonly doomed: Doomed[] = [];
  readonly kept = new Map<Item, string>();

  constructor(
    private readonly session: Session,
    private readonly claim: Claim,
    private readonly restorer: Restorer,
    private readonly isListed: (name: string) => boolean,
  ) {}

  async decide(item: Item, live: KubeObject | undefined, holdings: readonly Holding[]): Promise<void> {
    const { claim } = this;
    // CreateNamespace holds only a namespace that its stack created, and would not go on retaining it.
    const wanted = holdings.filter(
      (one) => isLive(one.claim) && (one.item.role !== 'implied' || (one.item.origin === 'created' && !item.retain)),
    );
    if (item.mode === 'Patch') {
      const patches = wanted.filter((one) => one.item.mode === 'Patch');
      const stays = item.retain && !patches.some((one) => sameOwner(one.claim, claim));
      return stays ? void this.kept.set(item, 'the patch is retained') : this.restorer.undoPatch(item, patches);
    }

    // Another stack's claim counts only if it has this very object, and not merely its name.
    const heirs = wanted.filter(
      (one) => isWhole(one.item) && (one.claim.stackId === claim.stackId || (live && isRecorded(one, live))),
    );
    if (!live) return item.recreate ? this.restorer.handOver(item, undefined, heirs) : undefined;
    const retained = isRetained(live) || [item, ...holdings.map((one) => one.item)].some(({ retain }) => retain);
    const origin = isRecorded({ claim, item }, live) ? item.origin : undefined;
    const { action, why } = decideDeletion({
      origin,
      heir: heirs[0] && describeOwner(heirs[0].claim),
      retained,
      stillUsed: wanted.some((one) => sameOwner(one.claim, claim)),
      holdsClaims: identity(item.address) === identity(namespaceAddress(this.session.options.stateNamespace)),
    });
    if (action === 'delete') return void this.doomed.push({ item, live });
    if (action === 'keep' && origin && item.role === 'implied') return;
    this.kept.set(item, why);
    if (action === 'hand over') return this.restorer.handOver(item, live, heirs);
    if (!origin) return;
    if (item.origin === 'system' && !retained) return this.withdrawFields(live);
    // The label keeps its Namespace and CRD from being deleted, so it is needed only where a claim lists those.
    await disown(this.session, live, retained || needsOf(item).some(this.isListed));
  }

  private async withdrawFields({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject): Promise<void> {
    await this.session.objects.apply({ apiVersion, kind, metadata: { name, namespace, uid } }).catch(ignoreReplaced);
  }
}

/** Leaves an object as it is, without the stack's mark. */
export async function disown(session: Session, live: KubeObject, protect: boolean): Promise<void> {
  const annotations = { [STACK_ANNOTATION]: null, [UID_ANNOTATION]: null };
  const labels = protect ? { [RETAINED_LABEL]: 'true' } : undefined;
  await (await session.driverOf(live)).mark(live, { annotations, labels }).catch(ignoreReplaced);
}

function ignoreReplaced(error: unknown): void {
  if (!hasCode(error, 404, 409) && !/metadata\.uid/.test(messageOf(error))) throw error;
}
