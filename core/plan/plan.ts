import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../basics/group-by';
import { messageOf } from '../contract/failure';
import { type Applied, outputValuesOf } from '../engine/apply/apply';
import { check } from '../engine/apply/check';
import { setLeavingAside } from '../engine/apply/dropped-members';
import { type Application, prepare } from '../engine/apply/prepare';
import { type Claim, type Item, withMembers } from '../engine/claims/claim';
import { holdingsIn } from '../engine/claims/holdings';
import { parsePhysicalId } from '../engine/claims/physical-id';
import { beginDropping, dropClaims } from '../engine/delete/drop';
import { comparable } from '../engine/drift/preview';
import { directionOf } from '../engine/rules/direction';
import { producerOf } from '../engine/rules/references';
import { configurationItems } from '../engine/rules/restarts';
import { prunedKeyOf, unanswered } from '../engine/rules/succession';
import type { Write } from '../engine/session/driver';
import { loadWithMembers } from '../engine/session/lookup';
import type { Session } from '../engine/session/session';
import { readOutput } from '../engine/wait/outputs';
import { setPatch } from '../engine/write/patch';
import { readValues, render, type Values } from '../engine/write/render';
import { type Address, identity } from '../objects/identity';
import { STACK_ANNOTATION } from '../objects/marks';
import type { KubeObject } from '../objects/object';
import { inRanks, stageOf } from '../objects/order';
import { substitute } from '../secrets/placeholders';
import { UnknownKind } from './discovery';
import type { PlannedObject } from './objects';
import type { Member } from './releases';
import { dryRunOf, type DryRunSession } from './session';

/** `keep` leaves the stack but stays in the cluster. `unknown` may or may not change. `fail` is refused. */
export type PlannedAction = 'create' | 'update' | 'replace' | 'delete' | 'keep' | 'unchanged' | 'unknown' | 'fail';

export interface PlannedChange {
  readonly logicalId: string;
  readonly action: PlannedAction;
  readonly address: Address;
  /** The Helm release that the object belongs to. */
  readonly release?: Address;
  readonly before?: KubeObject;
  readonly after?: KubeObject;
  readonly why?: string;
  /** The values that it uses and that are not known yet. */
  readonly unknown?: readonly string[];
}

/** Text that stands in for values that only a deployment will bring. */
export interface StandIns {
  valueOf(name: string): string;
  namesIn(value: unknown): string[];
}

type Entry = Omit<PlannedChange, 'action' | 'before' | 'after'> & { action?: PlannedAction };

/** What a series of requests would do, found by running the engine's own steps as a dry run. Writes nothing. */
export class Plan {
  /** Every claim that was looked at, old and new. */
  readonly claims: Claim[] = [];
  private readonly session: DryRunSession;
  private readonly wanted = new Map<string, Entry>();
  private readonly leaving = new Map<string, Entry>();
  private readonly kept = new Map<string, Entry>();
  private readonly done = new Set<Item>();

  constructor(
    session: Session,
    private readonly standIns: StandIns,
  ) {
    this.session = dryRunOf(session);
  }

  /** A resource that gets no request. */
  leave(claim: Claim): void {
    this.claims.push(claim);
    for (const item of claim.items.filter(({ role }) => role !== 'kept')) this.want(claim, item, {});
  }

  /** A Create or Update. It does not wait, so an output that no object holds yet is a stand-in. */
  async apply(application: Application): Promise<Applied> {
    const { session } = this;
    const { request, desired, physicalId } = application;
    const held = parsePhysicalId(physicalId);
    const own = await session.claims.listOwn(request);
    const prepared = await prepare(session, application, own);
    const { claim, pruned, earlier } = prepared;
    const { Adopt: adopt, Prune: prune } = desired.properties;
    const terms = { adopt, direction: directionOf(claim), application: { prune } };
    const values = await readValues(session, claim);
    const { live } = await check(session, prepared, adopt);
    this.claims.push(claim, ...earlier);
    const abandoned = unanswered(own, held).filter(({ key }) => key !== claim.key);
    await beginDropping(session, abandoned);
    if (pruned) await session.claims.save(pruned);
    await session.claims.save(claim);

    const items = claim.items.filter(({ role }) => role !== 'kept');
    for (const rank of inRanks(items, rankOf)) {
      await this.readOutputs(claim, values);
      rank.forEach((item) => this.want(claim, item, {}));
      await session.client.each(rank, (item) =>
        this.dryRun(claim, item, values, live.get(identity(item.address)), terms),
      );
      rank.forEach((item) => this.done.add(item));
    }
    await this.readOutputs(claim, values);
    this.noteNewlyKept(claim, earlier);
    const prunes = (await setLeavingAside(session, claim)) || pruned;
    await session.claims.save(Object.assign(claim, { state: 'applied' }));
    const unfinished = own.filter(({ state }) => state === 'releasing');
    for (const { key } of [...(prunes ? [{ key: prunedKeyOf(request, request.id) }] : []), ...abandoned, ...unfinished])
      await this.drop(key);
    return { physicalId: claim.physicalId, outputs: outputValuesOf(claim) };
  }

  /** A Delete. With `retain` the stack merely forgets the claim. */
  async drop(key: string, retain = false): Promise<void> {
    const { session } = this;
    const claim = await loadWithMembers(session, key);
    if (!claim) return;
    this.claims.push(claim);
    const { logicalId } = claim;
    const seen = session.changes.length;
    const holdingsOf = holdingsIn([claim]);
    if (!retain) await dropClaims(session, [claim]);
    for (const { address } of retain ? claim.items.filter(({ mode }) => mode !== 'Read') : []) {
      this.leaving.set(identity(address), { logicalId, address, action: 'keep', why: 'its resource is retained' });
    }
    for (const { action, address, why } of session.changes.slice(seen)) {
      const release = holdingsOf({ address })[0]?.item.memberOf;
      this.leaving.set(identity(address), {
        logicalId,
        address,
        release,
        why,
        action: action === 'kept' ? 'keep' : undefined,
      });
    }
  }

  changes(): PlannedChange[] {
    const removed = [...new Map([...this.leaving, ...this.kept])].filter(
      ([id]) => !this.wanted.has(id) && !this.session.releases.members.has(id),
    );
    const entries = new Map([...this.wanted, ...removed]);
    const members = [...this.session.releases.members].filter(([id]) => !entries.has(id));
    const ofRelease = groupBy(
      members.map(([, member]) => member),
      ({ release }) => identity(release),
    );
    return [...entries].flatMap(([id, entry]) => [
      this.changeOf(entry),
      ...(ofRelease.get(id) ?? []).flatMap((member) => this.changeOfMember(member, entry)),
    ]);
  }

  private changeOf(entry: Entry): PlannedChange {
    const id = identity(entry.address);
    const outcome = this.session.objects.outcomes.get(id);
    const from = (this.kept.get(id) ?? this.leaving.get(id))?.logicalId ?? entry.logicalId;
    const found = actionOf(outcome);
    const isOpen = entry.unknown !== undefined && found !== 'create';
    const notes = [
      entry.why,
      from !== entry.logicalId && `moves from ${from}`,
      found === 'update' && isTakenOver(outcome) && 'the stack takes it over',
      outcome?.unchecked && `not checked by the server, as ${outcome.unchecked}`,
    ];
    const action = entry.action ?? (isOpen ? 'unknown' : found);
    const { before, after } = outcome ?? {};
    return { ...entry, action, before, after, why: notes.filter(Boolean).join('; ') || undefined };
  }

  /** A release lists only the objects that it changes. Where it uses an unknown value, they may not change at all. */
  private changeOfMember({ address, release, refusal }: Member, { logicalId, unknown }: Entry): PlannedChange[] {
    const change = this.changeOf({ logicalId, address, release, why: refusal?.message });
    if (refusal) return [{ ...change, action: refusal.isFinal && !unknown ? 'fail' : 'unknown' }];
    if (change.action === 'unchanged') return [];
    return [unknown && change.action === 'update' ? { ...change, action: 'unknown', unknown } : change];
  }

  private async dryRun(
    claim: Claim,
    item: Item,
    values: Values,
    live: KubeObject | undefined,
    terms: Pick<Write, 'adopt' | 'direction' | 'application'>,
  ): Promise<void> {
    const { session } = this;
    if (item.mode === 'Read' || item.writtenAt) return;
    const contents = [item, ...configurationItems(item, claim.items)].map(({ content }) => content);
    const filled = substitute(contents, (kind, name) =>
      String(kind === 'secret' ? values.secrets.get(name) : values.outputs[name]?.value),
    );
    const names = live && item.mode === 'CreateOnly' ? [] : this.standIns.namesIn(filled);
    const unknown = names.length > 0 ? names : undefined;
    try {
      const driver = await session.driverOf(item.address);
      const object = await render(session, item, values);
      if (item.mode !== 'Patch') await driver.write({ claim, item, object, live, ...terms });
      else if (!(await setPatch(session, { claim, item, owner: claim }, object))) {
        return this.want(claim, item, { action: 'unknown', why: 'it is patched once it exists' });
      }
      this.want(claim, item, { unknown });
    } catch (error) {
      // What an entry waits for may install a kind, and a stand-in may be what the server objects to.
      const isExcused = unknown !== undefined || (error instanceof UnknownKind && item.scopeUnknown);
      const excused = live || item.mode === 'Patch' ? 'unknown' : 'create';
      const why = isExcused ? 'not checked by the server' : messageOf(error);
      this.want(claim, item, { action: isExcused ? excused : 'fail', why, unknown });
    }
  }

  private async readOutputs(claim: Claim, values: Values): Promise<void> {
    for (const [name, output] of Object.entries(claim.outputs)) {
      const producer = producerOf(output, claim.items);
      if (output.value !== undefined || (producer && !this.done.has(producer))) continue;
      const object = await this.session.read(producer?.address ?? output.address);
      const outcome = this.session.objects.outcomes.get(identity(producer?.address ?? output.address));
      const isNew = outcome && outcome.before?.metadata.uid !== object?.metadata.uid;
      const visible = object && isNew ? { ...object, metadata: { ...object.metadata, uid: undefined } } : object;
      output.value = visible && readOutput(values, name, output, visible);
      output.value ??= this.standIns.valueOf(`${claim.logicalId}.${name}`);
    }
  }

  private want({ logicalId }: Claim, { address, mode, role }: Item, details: Partial<Entry>): void {
    const known = this.wanted.get(identity(address));
    // An object is listed once, under the resource that has the whole of it.
    const isSecondary = known && known.logicalId !== logicalId && (mode === 'Patch' || role === 'implied');
    if (mode === 'Read' || (isSecondary && !details.action && !details.unknown)) return;
    this.wanted.set(identity(address), { logicalId, address, ...details });
  }

  private noteNewlyKept({ logicalId, items }: Claim, earlier: readonly Claim[]): void {
    const kept = (list: readonly Item[]): Address[] =>
      withMembers(list)
        .filter(({ role }) => role === 'kept')
        .map((i) => i.address);
    const already = new Set(kept(earlier.flatMap((claim) => claim.items)).map(identity));
    for (const address of kept(items).filter((one) => !already.has(identity(one)))) {
      this.kept.set(identity(address), { logicalId, address, action: 'keep', why: 'Prune is Never' });
    }
  }
}

/** A Namespace or CRD that waits for nothing comes before all else, as in a rollout. */
function rankOf({ provides, dependsOn, depth = 0, address }: Item): number {
  return provides && !dependsOn ? -1 : depth * 100 + stageOf(address).apply;
}

function isTakenOver(outcome: PlannedObject | undefined): boolean {
  const [before, after] = [outcome?.before, outcome?.after].map((one) => one?.metadata.annotations?.[STACK_ANNOTATION]);
  return after !== undefined && after !== before;
}

function actionOf(outcome: PlannedObject | undefined): PlannedAction {
  const { before, after } = outcome ?? {};
  if (!before) return after ? 'create' : 'unchanged';
  if (!after) return 'delete';
  if (before.metadata.uid !== after.metadata.uid) return 'replace';
  return isTakenOver(outcome) || !isDeepStrictEqual(comparable(before), comparable(after)) ? 'update' : 'unchanged';
}
