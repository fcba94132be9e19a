import { Failure } from '../../contract/failure';
import { OutOfTime } from '../../net/deadline';
import { type Address, CRD, displayName, groupKind, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { Item } from '../claims/item';
import { noteProgress } from '../claims/ledger';
import { Awaited } from '../session/driver';
import type { Unfinished } from '../session/report';
import type { Session } from '../session/session';
import { isRefusal, NotAllRestored } from '../write/not-restored';
import { explain } from './explain';
import { redacted } from './redacted';
import { Watcher } from './watcher';

const MAY_BE_OPERATORS = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'];

const UNDO_PATIENCE_MS = 5 * 60_000;

/** How long an undo waits for readiness, if it may use this share of the time that is left. */
export function patienceOfUndo(session: Session, share: number): number {
  return Math.min(UNDO_PATIENCE_MS, session.deadline.remainingMs() * share);
}

/** What one step of a wait has come to. */
export type Turn = 'done' | 'moved on' | 'nothing new';

interface WaitTerms {
  readonly isUndo: boolean;
  /** When the wait began, for the reason of a timeout. */
  readonly since: number;
  /** The entries that an item yet to be written depends on. */
  readonly dependedOn?: ReadonlySet<string>;
}

/** The wait for some items to become ready. It knows what is unfinished, and explains a failure or a timeout. */
export class Waiting {
  /** What is being waited for, by item or output name. */
  readonly unfinished = new Map<Item | string, Unfinished>();
  /** What an undo could not put back. It goes on with the rest. */
  readonly refused = new Map<Item, unknown>();
  private readonly awaited: ReadonlyMap<Item, Awaited>;
  /** When an awaited workload was last not ready. */
  private operatorsAt = 0;
  /** What an undo has stopped waiting for. It is named in the reply, and is no failure. */
  private readonly unready: Unfinished[] = [];
  private readonly givesUpAt: number;

  constructor(
    private readonly session: Session,
    private readonly items: readonly Item[],
    private readonly terms: WaitTerms,
  ) {
    this.awaited = new Map(items.map((item) => [item, new Awaited(item)]));
    this.givesUpAt = terms.isUndo ? Date.now() + patienceOfUndo(session, 0.5) : Infinity;
  }

  get hasGivenUp(): boolean {
    return Date.now() >= this.givesUpAt;
  }

  readonly isSettled = (item: Item): boolean => !!item.progress.ready || this.refused.has(item);

  /** Repeats `step` until it is done, with a pause whenever nothing is new. */
  async until(step: () => Promise<Turn>): Promise<void> {
    const { session, unfinished, refused } = this;
    await Watcher.use(session, async (watcher) => {
      for (let turn = await step(); turn !== 'done'; turn = await step()) {
        if (turn === 'moved on') watcher.restart();
        else if (!(await watcher.pause([...unfinished.values()]))) throw new OutOfTime('Time ran out.');
      }
    }).catch(async (error: unknown) => {
      if (refused.size > 0 && isRefusal(error)) return;
      if (!(error instanceof OutOfTime) || unfinished.size === 0) throw error;
      throw new OutOfTime(await explain(session, [...unfinished.values()], this.items, { since: this.terms.since }));
    });
    if (refused.size > 0) throw new NotAllRestored([...refused.values()]);
    if (this.unready.length > 0) session.notify(`Not ready: ${await explain(session, this.unready, this.items, {})}`);
  }

  /** Reads these objects, and gives a way to find each. */
  async look(addresses: readonly Address[]): Promise<(address: Address) => KubeObject | undefined> {
    const live = await this.session.readMany(addresses);
    // The kind of a missing object may be installed while we wait.
    for (const address of addresses) if (!live.has(identity(address))) this.session.discovery.forget(address);
    return (address) => live.get(identity(address));
  }

  /** Notes which of these written items are ready. One that has failed ends the wait, unless this is an undo. */
  async judge(objects: ReadonlyMap<Item, KubeObject | undefined>): Promise<void> {
    const { session, items, terms } = this;
    const failed: Unfinished[] = [];
    const starting = items.filter(({ wanted, progress }) => wanted.waitFor && !progress.ready);
    if (starting.some(({ address }) => MAY_BE_OPERATORS.includes(groupKind(address)))) this.operatorsAt = Date.now();
    await session.client.each(objects, async ([item, live]) => {
      // The resource's workloads may in turn be waiting for what depends on this item.
      const operatorsAt = terms.dependedOn?.has(item.wanted.entry) ? 0 : this.operatorsAt;
      const { address } = item;
      const driver = await session.driverOf(address);
      const awaited = this.awaited.get(item) as Awaited;
      const { state, ...seen } = await redacted(
        session,
        awaited,
        await driver.observe(awaited, live, operatorsAt),
        items,
      );
      // An undo does not wait for what it has not written.
      const isPatient = !this.hasGivenUp && !(terms.isUndo && item.progress.untouched);
      if (state === 'waiting' && isPatient) return this.track(item, { address, ...seen });
      if (state !== 'ready' && !terms.isUndo) return void failed.push({ address, ...seen });
      if (state !== 'ready') {
        this.unready.push({ address, ...seen });
        this.unfinished.delete(item);
      }
      noteProgress(item, { ready: true });
      this.track(item, undefined);
      if (groupKind(address) === CRD) session.discovery.forgetAll();
    });
    if (failed.length > 0)
      throw new Failure(await explain(session, failed, items, { also: [...this.unfinished.values()] }));
  }

  /** Notes what an item or output waits for, or that it no longer does, and logs each change. */
  track(key: Item | string, now: Unfinished | undefined): void {
    const before = this.unfinished.get(key);
    if (now) this.unfinished.set(key, now);
    else this.unfinished.delete(key);
    const address = (now ?? before)?.address;
    if (!address || now?.message === before?.message) return;
    this.session.options.log({ action: now ? 'waiting' : 'ready', object: displayName(address), why: now?.message });
  }
}

/** Waits for the items that a Delete has given their earlier content. */
export async function awaitRestored(session: Session, items: readonly Item[]): Promise<void> {
  const waiting = new Waiting(session, items, { isUndo: true, since: session.openedAt });
  await waiting.until(async () => {
    const unready = items.filter((item) => !waiting.isSettled(item));
    const found = await waiting.look(unready.map(({ address }) => address));
    await waiting.judge(new Map(unready.map((item) => [item, found(item.address)])));
    if (unready.every(waiting.isSettled)) return 'done';
    return unready.some(waiting.isSettled) ? 'moved on' : 'nothing new';
  });
}
