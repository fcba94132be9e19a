import { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { randomFaults } from '../../../scripts/local/network/fault-proxy';
import { claimsOf, removeClaims } from '../claims';
import {
  ANNEX,
  DATABASE,
  FOREIGN,
  objectOf,
  ORDINARY,
  RETAINED,
  scopesOf,
  SPACE,
  TOKEN,
  VAULT,
  WIDGETS,
} from './catalogue';
import { Courier } from './courier';
import { Deployer, FAILURES, type Habits, type Plan } from './deployer';
import { type Design, listedIn, type Setting, versionsIn } from './design';
import { Dice } from './dice';
import { Editor } from './edits';
import { Expectations, type Operation } from './expectations';
import { bringAbout, type HAZARDS, hazardsWith } from './hazards';
import { Neighbours } from './neighbours';
import { Observer } from './observer';
import { lookAtRest } from './rest';
import type { Provider, Stage } from './stage';
import { Tenant } from './tenant';

const MOST_EDITS = 12;
const MOST_DEEDS = 6;

export interface HistoryOptions {
  updates: number;
  /** Another bundle than today's. */
  code?: string;
}

/** The life of a stack and its namesakes, from a seed: random updates, each observed and compared with the templates. */
export class History {
  private readonly counts = { updates: 0, edits: 0, rollbacks: 0, retries: 0, deletions: 0, reconciles: 0, deeds: 0 };
  private readonly story: string[] = [];
  private readonly observerClient: KubeAdmin;
  private readonly observer: Observer;
  private readonly courier: Courier;
  private readonly deployer: Deployer;
  private readonly expected: Expectations;
  private readonly neighbours: Neighbours;
  private readonly tenant: Tenant;

  private constructor(
    private readonly stage: Stage,
    private readonly provider: Provider,
    private readonly seed: string,
    private readonly setting: Setting,
    private readonly habits: Habits,
  ) {
    const { world } = stage;
    this.observerClient = new KubeAdmin(world.cloud.controlPlane);
    this.observer = new Observer(this.observerClient, scopesOf(setting));
    this.courier = new Courier(world, provider, stage.stateNamespace);
    this.deployer = new Deployer(world, provider.function, this.courier, setting, habits);
    this.expected = new Expectations(setting, habits.canAsk);
    this.neighbours = new Neighbours(world.kube, this.observer, setting);
    this.tenant = new Tenant(world, setting.Namespace, provider.function, this.observer);
  }

  /** Ends with the stack's deletion, and gives what it counted. A failure tells the story so far. */
  static run(stage: Stage, seed: number, { updates, code }: HistoryOptions) {
    return stage.withProvider(code, async (provider) => {
      const { world, operatorGroup, chart: Chart } = stage;
      const dice = new Dice(`seed ${seed}`);
      const CreateNamespace = dice.oneIn(4);
      const habits = { canAsk: !dice.oneIn(3), nested: dice.oneIn(3), rollbackOffOneIn: dice.pick([1, 3, 10, 10]) };
      const Namespace = CreateNamespace ? world.uniqueName() : await world.namespace();
      if (dice.oneIn(4)) provider.reset(randomFaults(dice.below(2 ** 30), 0.1, [500, 'reset', 'lose-response']));
      const hasAnnex = !CreateNamespace && dice.oneIn(3);
      const secret = `/histories/${Namespace}`;
      world.cloud.parameters.put(secret, 'correct-horse');
      const setting = { secret, Namespace, CreateNamespace, hasAnnex, operatorGroup, Chart, publish: provider.publish };
      const history = new History(stage, provider, `seed ${seed}`, setting, habits);
      try {
        await history.unfold(dice, updates);
        return { ...history.counts, ...history.courier.counts };
      } catch (error) {
        const where = `In update ${history.counts.updates} of seed ${seed}, ${JSON.stringify({ CreateNamespace, ...habits })}`;
        const story = [...history.story, ...history.courier.log].join('\n');
        throw new Error(`${(error as Error).message}\n\n${where}:\n${story}`, { cause: error });
      } finally {
        await history.tidy();
      }
    });
  }

  private async unfold(dice: Dice, updates: number) {
    const { CreateNamespace, hasAnnex } = this.setting;
    if (!CreateNamespace) await this.neighbours.arrive();
    await this.check();
    const lasting = !CreateNamespace || dice.oneIn(2) ? [RETAINED, VAULT] : [];
    const shared = CreateNamespace ? [SPACE] : [...FOREIGN, ...(hasAnnex ? [ANNEX, WIDGETS] : [])];
    const editor = new Editor(dice, [...ORDINARY, ...lasting, ...shared], dice.oneIn(2));
    let draft: Design = {};
    while (this.counts.updates++ < updates) {
      const next = structuredClone(draft);
      const edits = Array.from({ length: (this.deployer.exists ? 1 : 6) + dice.below(MOST_EDITS) }, () =>
        editor.edit(next),
      );
      this.counts.edits += edits.length;
      await this.update(next, edits, new Dice(`${this.seed}/${this.counts.updates}`));
      draft = this.expected.design;
      await this.meanwhile(new Dice(`${this.seed}/${this.counts.updates}/meanwhile`));
      if (dice.oneIn(10) && this.counts.updates < updates) await this.deleteStack();
    }
    this.counts.updates = updates;
    await this.deleteStack();
    if (await this.tenant.comeOrGo({})) await this.check();
  }

  private async update(next: Design, edits: string[], dice: Dice) {
    const { deployer, expected } = this;
    this.addAdopt(next);
    if (expected.mayNeedImmediate(next))
      for (const part of Object.values(next)) if (DATABASE in part.objects) part.immediate = true;
    const isRefused = expected.isRefused(next);
    const plan: Plan = {
      failure: dice.oneIn(2) ? dice.pick(FAILURES) : undefined,
      rollbackOff: dice.oneIn(this.habits.rollbackOffOneIn) && !isRefused && !expected.scalesDown(next),
    };
    this.begin(`${edits.join(', ')}; ${JSON.stringify(plan)}; ${JSON.stringify(next)}`);
    const isCreation = !deployer.exists;
    const hazard =
      plan.failure && !plan.rollbackOff && !isCreation && dice.oneIn(2)
        ? dice.pick(hazardsWith(plan.failure))
        : undefined;
    const committed = await this.operate(next, plan, dice, isRefused, hazard);
    if (committed) return;
    this.counts.rollbacks++;
    if (isRefused || !(isCreation || dice.oneIn(3))) return;
    this.courier.log.push('  the same template again');
    this.counts.retries++;
    this.addAdopt(next);
    await this.operate(next, { rollbackOff: plan.rollbackOff }, dice, false);
  }

  /** Sets Adopt where a user would have to, or where the outcome would depend on the order of events. */
  private addAdopt(next: Design) {
    // A stack whose creation is refused cannot be updated.
    const needsIt = (name) =>
      this.expected.mayNeedAdopt(name, next) || (!this.deployer.exists && FOREIGN.includes(name));
    for (const part of Object.values(next)) {
      if (this.deployer.hasAnotherName || Object.keys(part.objects).some(needsIt)) part.adopt ||= true;
    }
  }

  private async operate(next: Design, plan: Plan, dice: Dice, isRefused: boolean, hazard?: (typeof HAZARDS)[number]) {
    const { observer, expected, setting } = this;
    const template = listedIn(next, setting);
    const consented = listedIn(expected.design, setting).filter(({ name }) => expected.isConsented(name, next));
    await observer.attempt(
      template,
      consented.map(({ object }) => object),
    );
    const onCommit = () => observer.commit('stack', template);
    const { stage, provider } = this;
    if (hazard) this.courier.log.push(`  while ${hazard}`);
    const lift =
      hazard && (await bringAbout(hazard, { world: stage.world, provider, setting, live: expected.live, dice }));
    this.courier.isSpared = !!hazard && hazard !== 'an app is down' && hazard !== 'the secret is gone';
    const { committed, retried, failures } = await this.deployer.deploy(expected.design, next, plan, dice, onCommit);
    this.courier.isSpared = false;
    await lift?.();
    if (retried) this.counts.retries++;
    if (dice.oneIn(6)) await this.courier.echo(dice);
    const succeeds = retried || !(plan.failure || isRefused);
    // The observer speaks first, as a loss explains more than the failure that follows from it.
    if (committed !== succeeds) await observer.look();
    expect({ committed, failures }).toEqual({ committed: succeeds, failures: succeeds ? [] : failures });
    await this.check({ attempted: next, committed, rollbackOff: plan.rollbackOff && this.habits.canAsk });
    return committed;
  }

  /** What happens between two operations of the stack. */
  private async meanwhile(dice: Dice) {
    const { design, live } = this.expected;
    const offered = versionsIn(design);
    const listed = Object.fromEntries(Object.entries(live).filter(([name]) => name in offered));
    for (let tries = dice.below(MOST_DEEDS + 1); tries > 0; tries--) {
      const deed = await this.neighbours.act(dice, listed);
      if (deed) this.counts.deeds++;
      if (deed) this.courier.log.push(`then ${deed}`);
    }
    const isScheduled = dice.oneIn(8);
    if (isScheduled) {
      // A scheduled run must find nothing to change.
      this.counts.reconciles++;
      this.courier.log.push('then a scheduled run');
      await this.provider.function.start({ Reconcile: {} }).report;
    }
    const hasMoved = dice.oneIn(2) && (await this.tenant.comeOrGo(offered));
    if (hasMoved) {
      this.counts.deeds++;
      this.courier.log.push(`then the tenant ${this.tenant.needs.length > 0 ? 'comes' : 'goes'}`);
    }
    if (isScheduled || hasMoved) await this.check();
  }

  private async deleteStack() {
    this.counts.deletions++;
    this.begin('delete the stack');
    await this.observer.attempt([]);
    await this.observer.commit('stack', []);
    await this.deployer.delete();
    await this.check({ attempted: {}, committed: true });
  }

  private begin(title: string) {
    // Only the last two operations are told in full.
    const brief = this.story.splice(0).filter((line) => !line.startsWith(' '));
    this.story.push(...brief, ...this.courier.log);
    this.courier.begin(`${this.seed}/${this.counts.updates}`);
    this.courier.log.push(title);
    this.provider.requests = [];
  }

  /** Promise 3, once an operation is over, or when there was none. */
  private async check(operation: Operation = { attempted: this.expected.design, committed: false }) {
    const { courier, deployer, expected, neighbours, stage, tenant } = this;
    const objects = await lookAtRest(this.observer);
    expect(deployer.failedDeletes).toEqual([]);
    expected.check(objects, { ...operation, ...courier.takeReport() }, [...tenant.needs, ...neighbours.needs]);
    const { uid, data } = neighbours.token ?? {};
    if (uid && expected.live[TOKEN]?.metadata.uid === uid) expect(expected.live[TOKEN].data).toMatchObject(data!);

    const claims = await claimsOf(stage.world, deployer.stackIds, stage.stateNamespace);
    const mayLinger = deployer.exists || tenant.needs.length > 0 || expected.hasLeftovers;
    const counted = claims.filter(({ state }) => state !== 'lingering' || !mayLinger);
    const held = deployer.physicalIds.map((physicalId) => `${physicalId} applied`);
    expect(counted.map(({ physicalId, state }) => `${physicalId} ${state}`).sort()).toEqual(held.sort());
  }

  /** Whatever stays keeps the cluster's controllers busy, and so would slow every later history. */
  private async tidy() {
    const { world, stateNamespace } = this.stage;
    await this.courier.settle();
    this.observerClient.close();
    await removeClaims(world, this.deployer.stackIds, stateNamespace);
    for (const name of [SPACE, ANNEX, WIDGETS]) {
      const { apiVersion, kind, metadata } = objectOf(name, 0, this.setting);
      await world.kube.delete(apiVersion, kind, undefined, metadata.name);
    }
  }
}
