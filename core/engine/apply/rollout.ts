import { about } from '../../contract/failure';
import { WebhookDown } from '../../kube/client';
import { displayName, groupKind, JOB } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { isUndo } from '../claims/claim';
import type { Item } from '../claims/item';
import { noteOutput, noteProgress } from '../claims/ledger';
import { producerOf } from '../rules/references';
import type { Session } from '../session/session';
import { isDue, type Reading, takeReading } from '../wait/outputs';
import { type Turn, Waiting } from '../wait/waiting';
import { isRefusal } from '../write/not-restored';
import { Deadlock, firstStage } from './sequence';
import { type RolloutInput, writeItem } from './write-item';

/** Writes each item once what it depends on is there, and waits for readiness and outputs. Progress is in the claim. */
export function rollOut(session: Session, input: RolloutInput): Promise<void> {
  return new Rollout(session, input).run();
}

class Rollout {
  private readonly items: readonly Item[];
  private readonly waiting: Waiting;
  private readonly readings: Reading[];
  /** The entries that an item yet to be written depends on. */
  private readonly dependedOn: ReadonlySet<string>;
  /** The items that a webhook which is down has stopped. They go last, as one of the others may repair the webhook. */
  private readonly blocked = new Set<Item>();

  constructor(
    private readonly session: Session,
    private readonly input: RolloutInput,
  ) {
    const { claim, sequence } = input;
    const { items, usedOutputs } = sequence;
    this.items = items;
    this.readings = Object.entries(claim.outputs).map(([name, output]) => ({
      name,
      output,
      producer: producerOf(output, items),
      used: usedOutputs.has(name),
    }));
    this.dependedOn = dependenciesOf(items.filter(({ progress }) => !progress.writtenAt));
    this.waiting = new Waiting(session, items, {
      isUndo: isUndo(claim.direction),
      since: claim.startedAt,
      dependedOn: this.dependedOn,
    });
  }

  async run(): Promise<void> {
    this.skipSpentReads();
    await this.waiting.until(() => this.step());
  }

  private async step(): Promise<Turn> {
    const { items, waiting } = this;
    const startable = this.input.sequence.startable(waiting.isSettled).filter((item) => !waiting.unfinished.has(item));
    const next = firstStage(startable, (item) => this.blocked.has(item));
    if (next.length > 0) {
      await this.writeAll(this.session.with({ impatient: startable.length > next.length }), next);
      return 'moved on';
    }
    const isDone = items.every(waiting.isSettled) && (waiting.refused.size > 0 || this.dueOutputs().length === 0);
    return isDone ? 'done' : this.poll();
  }

  /** Skips a Read entry once all its CreateOnly dependents have run: a backup that has been restored may expire. */
  private skipSpentReads(): void {
    const served = dependenciesOf(
      this.items.filter(({ wanted, progress }) => wanted.mode === 'CreateOnly' && progress.ready),
    );
    for (const item of this.items) {
      const { mode, entry } = item.wanted;
      if (mode === 'Read' && served.has(entry) && !this.dependedOn.has(entry))
        noteProgress(item, { writtenAt: Date.now(), ready: true });
    }
  }

  private async writeAll(session: Session, items: readonly Item[]): Promise<void> {
    const { input, waiting } = this;
    const written = new Map<Item, KubeObject | undefined>();
    await session.client.each(items, async (item) => {
      const { mode, waitFor } = item.wanted;
      let object: KubeObject | undefined;
      try {
        object = await writeItem(session, input, item);
      } catch (error) {
        if (error instanceof WebhookDown) return void this.blocked.add(item);
        const named = about(displayName(item.address), error);
        if (isUndo(input.claim.direction) && isRefusal(error)) return void waiting.refused.set(item, named);
        // What a write was retrying says more than what others are waiting for.
        waiting.unfinished.clear();
        throw named;
      }
      if (mode === 'Patch' && !object && !isUndo(input.claim.direction)) {
        return waiting.track(item, { address: item.address, message: 'does not exist, so it cannot be patched' });
      }
      const ready = item.progress.ready || !(waitFor || mode === 'Read') || (mode === 'Patch' && !object) || undefined;
      const resourceVersion = groupKind(item.address) === JOB ? object?.metadata.resourceVersion : undefined;
      noteProgress(item, { writtenAt: Date.now(), resourceVersion, ready });
      if (!ready) written.set(item, object);
    });
    // A kill must not make a CreateOnly object run a second time.
    if (items.some(({ wanted }) => wanted.mode === 'CreateOnly')) await this.session.ledger.checkpoint(input.claim);
    await waiting.judge(written);
  }

  /** Looks once at everything awaited. */
  private async poll(): Promise<Turn> {
    const { session, waiting } = this;
    const unready = this.items.filter(
      (item) => !waiting.isSettled(item) && (item.progress.writtenAt || waiting.unfinished.has(item)),
    );
    const outputs = this.dueOutputs();
    const addresses = [...unready, ...outputs.map(({ output }) => output)].map(({ address }) => address);
    if (addresses.length === 0) throw new Deadlock();
    const found = await waiting.look(addresses);

    const patchable = unready.filter((item) => !item.progress.writtenAt && found(item.address));
    patchable.forEach((item) => waiting.unfinished.delete(item));
    await waiting.judge(
      new Map(unready.filter((item) => item.progress.writtenAt).map((item) => [item, found(item.address)])),
    );
    await session.client.each(outputs, (reading) => this.read(reading, found(reading.output.address)));
    const anyRead = outputs.some(({ output }) => output.value !== undefined);
    return anyRead || patchable.length > 0 || unready.some(waiting.isSettled) ? 'moved on' : 'nothing new';
  }

  /** An undo answers with an output's earlier value, if the object cannot give one in time. */
  private async read(reading: Reading, live: KubeObject | undefined): Promise<void> {
    const { session, waiting } = this;
    const { name, output } = reading;
    const unfinished = await takeReading(session, reading, this.input.values, live).catch((error: unknown) => {
      if (output.earlier === undefined || !isRefusal(error)) throw error;
      return void noteOutput(output, output.earlier);
    });
    if (unfinished && output.earlier !== undefined && waiting.hasGivenUp) {
      noteOutput(output, output.earlier);
      session.notify(`Output ${name} keeps its earlier value, as ${displayName(output.address)} shows none.`);
    }
    waiting.track(name, output.value === undefined ? unfinished : undefined);
  }

  private dueOutputs(): Reading[] {
    const allReady = this.items.every(({ progress }) => progress.ready);
    return this.readings.filter((reading) => isDue(reading, allReady));
  }
}

function dependenciesOf(items: readonly Item[]): Set<string> {
  return new Set(items.flatMap(({ wanted }) => wanted.dependsOn ?? []));
}
