import { digest } from '../../../core/basics/digest';
import type { DeployOptions } from '../../../core/cloudformation/stack/stack';
import type { KubeObject } from '../../../core/objects/object';
import { randomFaults } from '../../../scripts/local/network/fault-proxy';
import { inlineChart } from '../charts';
import { claimsOf } from '../claims';
import { localStack } from '../stack';
import type { World } from '../world';
import { Courier, FAILING_TYPE } from './courier';
import {
  ANNEX,
  CHARTED,
  chartedIn,
  type Design,
  FOREIGN,
  FROZEN,
  holdsData,
  isRelease,
  KINDS,
  labelsOf,
  objectOf,
  ORDINARY,
  releaseOf,
  resourcesOf,
  RETAINED,
  SECRET,
  type Setting,
  SPACE,
  versionsIn,
  WIDGETS,
} from './design';
import { Dice } from './dice';
import { Editor } from './edits';
import { Tenant } from './tenant';

const FAILURES = ['a later resource fails', 'a sibling fails', 'it fails half way', 'it never answers'] as const;
type Failure = (typeof FAILURES)[number];

const historyOf = (name: string) => `latest revision of ${releaseOf(name)}`;

type Live = Record<string, KubeObject>;

/** One stack's life, from a seed: random updates, each compared with what the templates say must be there. */
export class History {
  readonly counts = { updates: 0, edits: 0, rollbacks: 0, retries: 0, reconciles: 0, tenancies: 0 };
  private readonly story: string[] = [];
  private design: Design = {};
  private live: Live = {};
  private readonly tenant: Tenant;

  private constructor(
    private readonly world: World,
    private readonly seed: string,
    private readonly setting: Setting,
    private readonly stateNamespace: string,
    readonly courier: Courier,
    private readonly stack: ReturnType<typeof localStack>,
    private readonly proxy: Awaited<ReturnType<World['faultProxy']>>,
  ) {
    this.tenant = new Tenant(world, setting.Namespace, proxy.function);
  }

  /** Ends with the stack's deletion. A failure tells the story so far. */
  static async run(world: World, seed: string, updates: number, stateNamespace: string) {
    const dice = new Dice(seed);
    const CreateNamespace = dice.oneIn(4);
    const Namespace = CreateNamespace ? world.uniqueName() : await world.namespace();
    const files = await world.fileServer();
    world.cloud.parameters.put(SECRET, 'correct-horse');
    const proxy = await world.faultProxy({ env: { STATE_NAMESPACE: stateNamespace, ...files.env } });
    if (dice.oneIn(4)) proxy.reset(randomFaults(dice.below(2 ** 30), 0.1, [500, 'reset', 'lose-response']));
    const setting = {
      Namespace,
      CreateNamespace,
      Chart: await inlineChart(world),
      publish: (text) => files.put(`/${digest(text)}`, text),
    };
    const courier = new Courier(world, proxy, stateNamespace);
    const intercept = courier.deliver.bind(courier);
    const stack = localStack(world, { Resources: {} }, { function: proxy.function, intercept });
    const history = new History(world, seed, setting, stateNamespace, courier, stack, proxy);
    // Half of the stacks cannot be asked for their status.
    const { stacks } = world.cloud.stackDescriptions;
    const describe = stacks.get(stack.state.stackId)!;
    if (dice.oneIn(2)) stacks.delete(stack.state.stackId);
    else stacks.set(stack.state.stackId, () => ({ ...describe(), disableRollback: false }));
    try {
      await history.unfold(dice, updates);
      return { ...history.counts, ...courier.counts };
    } catch (error) {
      const story = [...history.story.slice(-2), ...courier.log].join('\n');
      throw new Error(`${(error as Error).message}\n\nIn update ${history.counts.updates} of ${seed}:\n${story}`, {
        cause: error,
      });
    } finally {
      await proxy.function.kill();
      proxy.reset();
    }
  }

  private async unfold(dice: Dice, updates: number) {
    const { Namespace, CreateNamespace } = this.setting;
    if (!CreateNamespace) {
      await this.world.kube.create({ ...objectOf(FOREIGN, 0), metadata: { name: FOREIGN, namespace: Namespace } });
    }
    this.live = await this.look();
    const special = CreateNamespace ? [SPACE] : [FOREIGN, RETAINED, ...(dice.oneIn(3) ? [ANNEX, WIDGETS] : [])];
    const editor = new Editor(dice, [...ORDINARY, ...special], dice.oneIn(2));
    while (this.counts.updates < updates) {
      const isFirst = this.counts.updates++ === 0;
      const next = structuredClone(this.design);
      const edits = Array.from({ length: 1 + dice.below(8) }, () => editor.edit(next));
      // A stack whose creation fails cannot be updated.
      if (isFirst) for (const part of Object.values(next)) part.adopt = true;
      // Under Prune: Immediate a giver that runs first lets go of this, so its taker must adopt it.
      for (const name of [FOREIGN].filter((one) => this.mayBeRecreated(one, next))) {
        for (const part of Object.values(next)) if (name in part.objects) part.adopt = true;
      }
      const failure = !isFirst && dice.oneIn(2) ? dice.pick(FAILURES) : undefined;
      this.counts.edits += edits.length;
      this.begin(`${edits.join(', ')}; ${failure ?? 'no failure'}; ${JSON.stringify(next)}`);
      await this.update(next, failure, new Dice(`${this.seed}/${this.counts.updates}`));
      if (dice.oneIn(8)) await this.reconcile();
      if (dice.oneIn(2) && (await this.tenant.comeOrGo(versionsIn(this.design)))) {
        this.counts.tenancies++;
        await this.check(this.design, this.design);
      }
    }

    this.begin('delete the stack');
    expect(await this.stack.delete()).toMatchObject({ status: 'DELETE_COMPLETE' });
    await this.check({}, {});
    await this.tenant.comeOrGo({});
    await this.check({}, {});
  }

  /** A scheduled run must find nothing to change. */
  private async reconcile() {
    this.counts.reconciles++;
    await this.proxy.function.start({ Reconcile: {} }).report;
    await this.check(this.design, this.design);
  }

  private begin(title: string) {
    this.story.push([...this.story.splice(-1), ...this.courier.log].join('\n'), title);
    this.courier.begin(`${this.seed}/${this.counts.updates}`);
  }

  private async update(next: Design, failure: Failure | undefined, dice: Dice) {
    const replacementRollback = dice.pick(['DeleteOnly', 'ReverseUpdate'] as const);
    const needsAdopt = this.isRefused(next);
    const triesAgain = failure !== undefined && !needsAdopt && dice.oneIn(5);
    const options = { replacementRollback, disableRollback: triesAgain };
    this.courier.log.push(`  ${JSON.stringify(options)}`);
    let outcome = await (failure ? this.fail(next, failure, dice, options) : this.deploy(next, options));
    this.courier.victim = undefined;
    if (triesAgain) outcome = await this.deploy(next, {});
    await this.courier.settle();
    if (dice.oneIn(6)) await this.courier.echo(dice);

    const succeeds = triesAgain || !(failure || this.isRefused(next));
    expect(outcome.status).toMatch(succeeds ? /^(CREATE|UPDATE)_COMPLETE$/ : /^UPDATE_ROLLBACK_COMPLETE$/);
    if (!succeeds) this.counts.rollbacks++;
    await this.check(succeeds ? next : this.design, next);
    if (triesAgain) this.counts.retries++;
    if (succeeds || this.isRefused(next) || !dice.oneIn(3)) return;

    this.counts.retries++;
    this.courier.log.push('  the same update again');
    expect(await this.deploy(next, {})).toMatchObject({ status: 'UPDATE_COMPLETE' });
    await this.check(next, next);
  }

  private fail(next: Design, failure: Failure, dice: Dice, options: DeployOptions) {
    const design = structuredClone(next);
    const ids = Object.keys(design);
    const changed = ids.filter((id) => JSON.stringify(design[id].objects) !== JSON.stringify(this.design[id]?.objects));
    const target = dice.pick(changed.length > 0 ? changed : ids);
    if (failure === 'it fails half way') design[target].broken = dice.pick(['object', 'addition'] as const);
    if (failure === 'it never answers') this.courier.victim = target;
    const isSibling = failure === 'a sibling fails';
    const Failing = { Type: FAILING_TYPE, DependsOn: isSibling ? [] : ids };
    return this.deploy(design, { ...options, abandonCreates: isSibling }, { Failing });
  }

  private deploy(design: Design, options: DeployOptions, others = {}) {
    return this.stack.update({ Resources: { ...resourcesOf(design, this.setting), ...others } }, options);
  }

  /** It names an object that exists outside the stack, without Adopt. */
  private isRefused(next: Design) {
    const held = versionsIn(this.design);
    return Object.values(next).some(({ objects, adopt }) => !adopt && FOREIGN in objects && !(FOREIGN in held));
  }

  /** Promise 3, once the stack has tried `attempted` and settled on `settled`. */
  private async check(settled: Design, attempted: Design) {
    await this.courier.settle();
    const [before, now] = [this.live, await this.look()];
    const wanted = versionsIn(settled);
    const outlivesStack = (name: string) => name === FOREIGN || name === RETAINED;
    expect(this.stack.events.filter(({ status }) => status === 'DELETE_FAILED')).toEqual([]);

    const names = Object.keys(now).filter((name) => name in wanted || !outlivesStack(name));
    const expected = new Set(Object.keys(wanted));
    if (this.setting.CreateNamespace && Object.keys(settled).length > 0) expected.add(SPACE);
    for (const name of await this.tenant.checkedNeeds()) expected.add(name);
    for (const name of CHARTED.filter((one) => one in wanted)) expected.add(releaseOf(name)).add(historyOf(name));
    expect(names.sort()).toEqual([...expected].sort());

    for (const [name, version] of Object.entries(wanted)) {
      // Kubernetes, Helm and the provider add labels of their own, which have a prefix.
      const labels = Object.fromEntries(
        Object.entries(now[name].metadata.labels ?? {}).filter(([key]) => !key.includes('/')),
      );
      expect({ name, labels }).toEqual({ name, labels: labelsOf(version) });
    }
    for (const name of CHARTED.filter((one) => one in wanted)) {
      expect(now[historyOf(name)].metadata.labels).toMatchObject({ name: releaseOf(name), status: 'deployed' });
    }
    for (const name of Object.keys(before).filter((one) => !CHARTED.map(historyOf).includes(one))) {
      if (outlivesStack(name) || (now[name] && !this.mayBeRecreated(name, attempted))) {
        expect({ name, uid: now[name]?.metadata.uid }).toEqual({ name, uid: before[name].metadata.uid });
      }
    }

    const claims = await claimsOf(this.world, this.stack.state.stackId, this.stateNamespace);
    const counted = claims.filter(
      ({ state }) => state !== 'lingering' || (Object.keys(settled).length === 0 && !this.tenant.isIn),
    );
    const held = Object.values(this.stack.state.resources).map(({ physicalId }) => `${physicalId} applied`);
    expect(counted.map(({ physicalId, state }) => `${physicalId} ${state}`).sort()).toEqual(held.sort());
    [this.design, this.live] = [settled, now];
  }

  /** The template has asked for it: by `recreate`, by `Prune: Immediate`, or as a chart has dropped what holds no data. */
  private mayBeRecreated(name: string, attempted: Design) {
    if (name === SPACE) return false;
    const charted = CHARTED.find((one) => releaseOf(one) === name);
    if (charted) return this.mayBeRecreated(charted, attempted);
    if (name === FROZEN && versionsIn(this.design)[name] !== versionsIn(attempted)[name]) return true;
    return Object.entries(this.design).some(([id, part]) => {
      const upgraded = isRelease(id) && Object.values(attempted).find((other) => chartedIn(other) === chartedIn(part));
      const isDropped = upgraded && !(name in upgraded.objects) && (!holdsData(name) || upgraded.immediate);
      return name in part.objects && (isDropped || (attempted[id]?.immediate && !(name in attempted[id].objects)));
    });
  }

  private async look(): Promise<Live> {
    const { kube } = this.world;
    const { Namespace, CreateNamespace } = this.setting;
    const found = (await Promise.all(KINDS.map(([version, kind]) => kube.list(version, kind, Namespace)))).flat();
    const namespace = CreateNamespace && (await kube.get('v1', 'Namespace', undefined, Namespace));
    const live: Live = namespace ? { [SPACE]: namespace } : {};
    for (const name of [ANNEX, WIDGETS]) {
      const { apiVersion, kind, metadata } = objectOf(name, 0, Namespace);
      const object = await kube.get(apiVersion, kind, undefined, metadata.name);
      if (object) live[name] = object;
    }
    const revision = ({ metadata }: KubeObject) => Number(metadata.labels?.version) || 0;
    for (const object of found.sort((a, b) => revision(a) - revision(b))) {
      const { name, labels } = object.metadata;
      if (name !== 'kube-root-ca.crt')
        live[labels?.owner === 'helm' ? `latest revision of ${labels.name}` : name] = object;
    }
    return live;
  }
}
