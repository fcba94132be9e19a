import type { Adoption } from '../../contract/common';
import { about, Failure } from '../../contract/failure';
import { WebhookDown } from '../../kube/client';
import type { LiveObjects } from '../../kube/objects';
import { OutOfTime } from '../../net/deadline';
import { type Address, CRD, displayName, groupKind, identity, JOB } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { accountOf, inRanks, stageOf } from '../../objects/order';
import { findPlaceholders } from '../../secrets/placeholders';
import { type Claim, type Item, needsOf } from '../claims/claim';
import { directionOf } from '../rules/direction';
import { producerOf, providersAmong } from '../rules/references';
import { configurationItems } from '../rules/restarts';
import type { ApplicationTerms } from '../session/driver';
import type { Unfinished } from '../session/report';
import type { Session } from '../session/session';
import { explain } from '../wait/explain';
import { isDue, type Reading, takeReading } from '../wait/outputs';
import { Watcher } from '../wait/watcher';
import { isRefusal, NotAllRestored } from '../write/not-restored';
import { setPatch } from '../write/patch';
import { render, type Values } from '../write/render';

export interface RolloutInput {
  readonly claim: Claim;
  readonly values: Values;
  /** The objects as the ownership check saw them. */
  readonly live: LiveObjects;
  readonly adopt: Adoption;
  readonly application?: ApplicationTerms;
}

const MAY_BE_OPERATORS = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'];

/** Writes each item once what it depends on is there, and waits for readiness and outputs. Progress is in the claim. */
export class Rollout {
  private readonly items: Item[];
  private readonly providers: ReadonlyMap<string | undefined, Item>;
  private readonly outputsUsed: ReadonlyMap<Item, string[]>;
  /** What is being waited for, by item or output name. */
  private readonly waiting = new Map<Item | string, Unfinished>();
  private readonly readings: Reading[];
  /** The entries that an item yet to be written depends on. */
  private readonly dependedOn: ReadonlySet<string>;
  /** The items that a webhook which is down has stopped. They go last, as one of the others may repair it. */
  private readonly blocked = new Set<Item>();
  /** What an undo could not put back. It goes on with the rest. */
  private readonly refused = new Map<Item, unknown>();
  /** When an awaited workload was last not ready. */
  private operatorsAt = 0;

  constructor(
    private readonly session: Session,
    private readonly input: RolloutInput,
  ) {
    this.items = input.claim.items.filter(({ role }) => role !== 'kept');
    this.providers = providersAmong(this.items);
    const anyOutputs = Object.keys(input.claim.outputs).length > 0;
    this.outputsUsed = new Map(anyOutputs ? this.items.map((i) => [i, [...findPlaceholders(i.content).outputs]]) : []);
    const used = new Set([...this.outputsUsed.values()].flat());
    this.readings = Object.entries(input.claim.outputs).map(([name, output]) => ({
      name,
      output,
      producer: producerOf(output, this.items),
      used: used.has(name),
    }));
    this.dependedOn = dependenciesOf(this.items.filter(({ writtenAt }) => !writtenAt));
  }

  async run(): Promise<void> {
    this.skipSpentReads();
    try {
      await Watcher.use(this.session, (watcher) => this.advance(watcher));
    } catch (error) {
      if (this.refused.size > 0 && isRefusal(error)) throw new NotAllRestored([...this.refused.values()]);
      if (!(error instanceof OutOfTime) || this.waiting.size === 0) throw error;
      throw new OutOfTime(
        await explain(this.session, [...this.waiting.values()], this.items, { since: this.input.claim.startedAt }),
      );
    }
  }

  private async advance(watcher: Watcher): Promise<void> {
    for (;;) {
      const [next] = inRanks(this.startable(), (item) =>
        this.blocked.has(item) ? Infinity : stageOf(item.address).apply,
      );
      if (next) await this.writeAll(next);
      else if (this.refused.size > 0 && this.items.every((item) => this.isSettled(item)))
        throw new NotAllRestored([...this.refused.values()]);
      else if (this.items.every(({ ready }) => ready) && this.dueOutputs().length === 0) return;
      if (next || (await this.poll())) watcher.restart();
      else if (!(await watcher.pause([...this.waiting.values()]))) throw new OutOfTime('Time ran out.');
    }
  }

  private isSettled(item: Item): boolean {
    return !!item.ready || this.refused.has(item);
  }

  /** A backup that has been restored may expire, and that must not hold up later updates. */
  private skipSpentReads(): void {
    const served = dependenciesOf(this.items.filter(({ mode, ready }) => mode === 'CreateOnly' && ready));
    for (const item of this.items) {
      if (item.mode !== 'Read' || !served.has(item.entry) || this.dependedOn.has(item.entry)) continue;
      Object.assign(item, { writtenAt: Date.now(), ready: true });
    }
  }

  private startable(): Item[] {
    if (
      this.items.some((item) => groupKind(item.address) === CRD && item.uid && item.writtenAt && !this.isSettled(item))
    )
      return [];
    const unready = new Set(this.items.filter((item) => !this.isSettled(item)).map(({ entry }) => entry));
    const unwritten = new Set(
      this.items.filter((item) => !item.writtenAt && !this.isSettled(item)).map(({ address }) => identity(address)),
    );
    const lacksAccount = ({ content, address }: Item): boolean => {
      const account = !this.input.claim.rollback && accountOf(content, address.namespace);
      return !!account && unwritten.has(identity(account));
    };
    return this.items.filter(
      (item) =>
        !item.writtenAt &&
        !lacksAccount(item) &&
        !this.waiting.has(item) &&
        !this.refused.has(item) &&
        !item.dependsOn?.some((entry) => unready.has(entry)) &&
        needsOf(item).every((need) => !this.providers.has(need) || this.isSettled(this.providers.get(need) as Item)) &&
        configurationItems(item, this.items).every((source) => source.writtenAt || this.refused.has(source)) &&
        (this.outputsUsed.get(item) ?? []).every((name) => this.input.claim.outputs[name]?.value !== undefined),
    );
  }

  private async writeAll(items: readonly Item[]): Promise<void> {
    const written = new Map<Item, KubeObject | undefined>();
    const session = this.startable().length > items.length ? this.session.with({ impatient: true }) : this.session;
    await this.session.client.each(items, async (item) => {
      let object: KubeObject | undefined;
      try {
        object = await this.writeOne(session, item);
      } catch (error) {
        if (error instanceof WebhookDown) return void this.blocked.add(item);
        const named = about(displayName(item.address), error);
        if (this.input.claim.rollback && isRefusal(error)) return void this.refused.set(item, named);
        // What a write was retrying says more than what others are waiting for.
        this.waiting.clear();
        throw named;
      }
      if (item.mode === 'Patch' && !object) {
        this.track(item, { address: item.address, message: 'does not exist, so it cannot be patched' });
        return;
      }
      item.writtenAt = Date.now();
      if (groupKind(item.address) === JOB) item.resourceVersion = object?.metadata.resourceVersion;
      if (!item.ready && (item.waitFor || item.mode === 'Read')) written.set(item, object);
      else item.ready = true;
    });
    // A kill must not make these run a second time.
    if (items.some(({ mode }) => mode === 'CreateOnly')) await this.session.claims.save(this.input.claim);
    await this.judgeAll(written);
  }

  private async writeOne(session: Session, item: Item): Promise<KubeObject | undefined> {
    const { claim, values, adopt, application } = this.input;
    if (item.mode === 'Read') return session.objects.read(item.address);
    if (item.mode === 'Patch' && !(await session.objects.read(item.address, 'metadata'))) return undefined;
    if (item.scopeUnknown) await this.settleScope(item);
    const wanted = await render(session, item, values);
    if (item.mode === 'Patch') {
      const patched = await setPatch(session, { claim, item, owner: claim }, wanted);
      if (patched) session.record('patched', item.address);
      return patched;
    }
    const live = this.input.live.get(identity(item.address));
    const driver = await session.driverOf(item.address);
    const schemaIsFresh = this.providers.has(groupKind(item.address));
    const { object, action } = await driver.write({
      claim,
      item,
      object: wanted,
      live,
      adopt,
      schemaIsFresh,
      application,
      direction: directionOf(claim),
    });
    // What was left as it is has been named, and is not waited for.
    if (action === 'kept') item.ready = true;
    else session.record(action, item.address);
    // An object that was left alone has been read without its status.
    return item.waitFor && item.mode === 'CreateOnly' && live ? session.objects.read(item.address) : object;
  }

  private async settleScope(item: Item): Promise<void> {
    const { namespaced } = await this.session.discovery.require(item.address);
    item.scopeUnknown = undefined;
    if (namespaced) return;
    item.address = { ...item.address, namespace: undefined };
    await this.session.claims.save(this.input.claim);
  }

  /** Looks once at everything awaited, and says whether anything has moved on. */
  private async poll(): Promise<boolean> {
    const unready = this.items.filter((item) => !this.isSettled(item) && (item.writtenAt || this.waiting.has(item)));
    const outputs = this.dueOutputs();
    const addresses = [...unready, ...outputs.map(({ output }) => output)].map(({ address }) => address);
    if (addresses.length === 0) throw new Failure('The entries wait for each other, so none of them can start.');
    const live = await this.session.readMany(addresses);
    const found = (address: Address): KubeObject | undefined => live.get(identity(address));
    // Its kind may be installed while we wait.
    addresses.filter((address) => !found(address)).forEach((address) => this.session.discovery.forget(address));

    const patchable = unready.filter((item) => !item.writtenAt && found(item.address));
    patchable.forEach((item) => this.waiting.delete(item));
    await this.judgeAll(new Map(unready.filter((item) => item.writtenAt).map((item) => [item, found(item.address)])));
    await this.session.client.each(outputs, async (reading) =>
      this.track(
        reading.name,
        await takeReading(this.session, reading, this.input.values, found(reading.output.address)),
      ),
    );
    const anyRead = outputs.some(({ output }) => output.value !== undefined);
    return anyRead || patchable.length > 0 || unready.some((item) => this.isSettled(item));
  }

  private async judgeAll(objects: ReadonlyMap<Item, KubeObject | undefined>): Promise<void> {
    const failed: Unfinished[] = [];
    const starting = this.items.filter(({ waitFor, ready }) => waitFor && !ready);
    if (starting.some(({ address }) => MAY_BE_OPERATORS.includes(groupKind(address)))) this.operatorsAt = Date.now();
    await this.session.client.each(objects, async ([item, live]) => {
      // Those workloads may in turn be waiting for what depends on this item.
      const operatorsAt = this.dependedOn.has(item.entry) ? 0 : this.operatorsAt;
      const { address } = item;
      const driver = await this.session.driverOf(address);
      const { state, ...seen } = await driver.observe(item, live, operatorsAt);
      if (state === 'failed' && this.input.claim.rollback) {
        this.refused.set(item, new Failure(await explain(this.session, [{ address, ...seen }], this.items, {})));
        this.waiting.delete(item);
      } else if (state === 'failed') failed.push({ address, ...seen });
      if (state === 'waiting') this.track(item, { address, ...seen });
      if (state !== 'ready') return;
      item.ready = true;
      this.track(item, undefined);
      if (groupKind(address) === CRD) this.session.discovery.forgetAll();
    });
    if (failed.length > 0)
      throw new Failure(await explain(this.session, failed, this.items, { also: [...this.waiting.values()] }));
  }

  /** Notes what something waits for, or that it no longer does, and logs each change. */
  private track(key: Item | string, now: Unfinished | undefined): void {
    const before = this.waiting.get(key);
    if (now) this.waiting.set(key, now);
    else this.waiting.delete(key);
    const address = (now ?? before)?.address;
    if (!address || now?.message === before?.message) return;
    this.session.options.log({ action: now ? 'waiting' : 'ready', object: displayName(address), why: now?.message });
  }

  private dueOutputs(): Reading[] {
    const allReady = this.items.every(({ ready }) => ready);
    return this.readings.filter((reading) => isDue(reading, allReady));
  }
}

function dependenciesOf(items: readonly Item[]): Set<string> {
  return new Set(items.flatMap(({ dependsOn = [] }) => dependsOn));
}
