import { about, messageOf } from '../../contract/failure';
import { hasCode } from '../../kube/errors';
import { displayName, identity } from '../../objects/identity';
import { isRetained, RETAINED_LABEL, STACK_ANNOTATION, UID_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { inRanks, stageOf } from '../../objects/order';
import { type Claim, isLive, isWhole, type Item, needsOf } from '../claims/claim';
import { among, type Listed, listedPrints, namesOf } from '../claims/listing';
import { type Holding, holdingsIn, isRecorded } from '../rules/ownership';
import { Restorer } from './restore';
import { describeOwner, sameOwner } from '../request';
import type { Session } from '../session';

/** An object that this provider created and that nobody wants any more. */
export interface Doomed {
  readonly item: Item;
  readonly live: KubeObject;
}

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
      session.objects.readMany(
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
    if (!isRecorded({ claim, item }, live)) return void this.kept.set(item, 'it is not the object that the stack had');
    if (heirs[0]) {
      this.kept.set(item, `${describeOwner(heirs[0].claim)} wants it`);
      return this.restorer.handOver(item, live, heirs);
    }

    const retained = isRetained(live) || [item, ...holdings.map((one) => one.item)].some(({ retain }) => retain);
    // The template went from owning the object to patching or reading it.
    const stillUsed = wanted.some((one) => sameOwner(one.claim, claim));
    const isStateNamespace =
      item.address.kind === 'Namespace' && item.address.name === this.session.options.stateNamespace;
    if (item.origin === 'created' && !retained && !stillUsed && !isStateNamespace) {
      return void this.doomed.push({ item, live });
    }
    if (item.role === 'implied') return;
    this.kept.set(
      item,
      retained ? 'it is retained' : stillUsed ? 'the stack still uses it' : 'the stack did not create it',
    );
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
  await session.objects.merge(live, { metadata: { annotations, labels } }).catch(ignoreReplaced);
}

function ignoreReplaced(error: unknown): void {
  if (!hasCode(error, 404, 409) && !/metadata\.uid/.test(messageOf(error))) throw error;
}
