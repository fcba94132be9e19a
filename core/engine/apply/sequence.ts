import { Failure } from '../../contract/failure';
import { CRD, groupKind, identity } from '../../objects/identity';
import { accountOf, inRanks, stageOf } from '../../objects/order';
import { findPlaceholders } from '../../secrets/placeholders';
import { type Claim, isUndo } from '../claims/claim';
import { type Item, needsOf } from '../claims/item';
import { providersAmong } from '../rules/references';
import { configurationIn } from '../rules/restarts';

/** The order in which a claim's items are written: by stage, and each once what it depends on is there. */
export class Sequence {
  readonly items: readonly Item[];
  private readonly providers: ReadonlyMap<string | undefined, Item>;
  private readonly outputsUsed: ReadonlyMap<Item, string[]>;
  private readonly configurationOf: (workload: Item) => Item[];

  constructor(private readonly claim: Claim) {
    this.items = claim.items.filter(({ wanted }) => wanted.role !== 'kept');
    this.providers = providersAmong(this.items);
    this.configurationOf = configurationIn(this.items);
    const users = Object.keys(claim.outputs).length > 0 ? this.items : [];
    this.outputsUsed = new Map(users.map((item) => [item, [...findPlaceholders(item.wanted.content).outputs]]));
  }

  /** The names of the outputs that objects have placeholders for. */
  get usedOutputs(): Set<string> {
    return new Set([...this.outputsUsed.values()].flat());
  }

  /** Whether the claim also has the CRD of this item's kind. */
  hasCrdOf({ address }: Item): boolean {
    return this.providers.has(groupKind(address));
  }

  /** The unwritten items that wait for nothing. An item that `isSettled` holds up no other. */
  startable(isSettled: (item: Item) => boolean): Item[] {
    const { claim, providers } = this;
    const unsettled = this.items.filter((item) => !isSettled(item));
    const isNewKind = ({ address, ownership, progress }: Item): boolean =>
      groupKind(address) === CRD && !!ownership.uid && !!progress.writtenAt;
    if (unsettled.some(isNewKind)) return [];

    const unwritten = unsettled.filter(({ progress }) => !progress.writtenAt);
    const unwrittenIds = new Set(unwritten.map(({ address }) => identity(address)));
    const unsettledEntries = new Set(unsettled.map(({ wanted }) => wanted.entry));
    const lacksAccount = ({ wanted, address }: Item): boolean => {
      const account = !isUndo(claim.direction) && accountOf(wanted.content, address.namespace);
      return !!account && unwrittenIds.has(identity(account));
    };
    return unwritten.filter(
      (item) =>
        !lacksAccount(item) &&
        !item.wanted.dependsOn?.some((entry) => unsettledEntries.has(entry)) &&
        needsOf(item).every((need) => !providers.has(need) || isSettled(providers.get(need) as Item)) &&
        this.configurationOf(item).every((source) => source.progress.writtenAt || isSettled(source)) &&
        (this.outputsUsed.get(item) ?? []).every((name) => claim.outputs[name]?.value !== undefined),
    );
  }
}

/** Those of the items whose stage comes first. */
export function firstStage(items: readonly Item[], goesLast: (item: Item) => boolean = () => false): Item[] {
  return inRanks(items, (item) => (goesLast(item) ? Infinity : stageOf(item.address).apply))[0] ?? [];
}

/** The entries wait for each other in a way that no check beforehand could see. */
export class Deadlock extends Failure {
  constructor() {
    super('The entries wait for each other, so none of them can start.');
  }
}
