import { isDeepStrictEqual } from 'node:util';
import { about, Failure } from '../../contract/failure';
import type { Mapping } from '../../contract/schema';
import { admitMembers, type Admitted, memberWrites } from '../../engine/apply/members';
import { noteWritten } from '../../engine/apply/write-item';
import { isUndo } from '../../engine/claims/claim';
import type { Item } from '../../engine/claims/item';
import { noteMembers, noteOwnership, noteProgress, noteTrusted } from '../../engine/claims/ledger';
import { leavesAlone, liveVersionOf } from '../../engine/rules/inverse';
import { isSameOneWay } from '../../engine/rules/one-way';
import type { Permit, Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { takeOverPatches } from '../../engine/write/clear';
import { deleteObject } from '../../engine/write/gate';
import { writeObject } from '../../engine/write/object';
import { memberRoute, type Route } from '../../engine/write/routes';
import { patchesOf } from '../../fields/managed-fields';
import { normalize } from '../../fields/normalize';
import { withoutServerFields } from '../../fields/server-fields';
import { forChart, hasCode } from '../../kube/errors';
import type { HttpResponse } from '../../net/http';
import { isHeadOnly } from '../../objects/head-only';
import { HELM_HOOK } from '../../objects/hooks';
import { type Address, byIdentity, displayName, identity, idOf } from '../../objects/identity';
import { belongsTo } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { fingerprintOf } from '../chart/spec';
import { type Call, isForRecord, jsonAnswer, type Review, statusAnswer, targetOf } from '../gateway/calls';
import { Helm } from '../program/helm';
import { Edits } from '../record/edits';
import { renderedObjects, withHelmMarks } from '../record/members';
import { type Hook, recordIn, type ReleaseRecord, requireAsSent } from '../record/storage';
import { hookObjectsOf, isEditable, vouchingFor } from '../record/voucher';
import { Existence } from './existence';
import { savingHookLogs } from './hook-logs';
import { Hooks, MalformedHook } from './hooks';
import { awaitObjects } from './post-hooks';
import type { Replay } from './replay';
import { HelmRoute } from './route';

/** What an uninstall may delete. */
export interface Uninstall {
  readonly item: Item;
  readonly permits: readonly Permit[];
  readonly hooks: readonly Hook[];
}

/** What is known of a chart before Helm renders it. */
interface Rendering {
  readonly values: Mapping;
  readonly crds: readonly KubeObject[];
}

/**
 * Reviews every write of Helm's. Its record of a revision comes before any object, so the members are claimed then.
 * None of its DELETEs is passed on: the engine deletes what the gate agrees to, and Helm is told that it is done.
 */
export class Admission {
  /** The members that have been deleted, and whether each is gone already. */
  readonly deleted = new Map<string, boolean>();
  /** The members that this run has created. */
  readonly created: Item[] = [];
  private admitted?: Admitted;
  private readonly permits: ReadonlyMap<string, Permit>;
  private readonly members = new Map<string, Item>();
  /** The objects as the new revision's record lists them, and as they are to be written. */
  private listed = new Map<string, KubeObject>();
  private rendered = new Map<string, KubeObject>();
  private readonly lastGood: ReadonlyMap<string, KubeObject>;
  private hooks: Hooks;
  private readonly existence: Existence;
  private objectsReady?: Promise<void>;
  private expected?: Rendering;
  private edits?: Edits;
  /** The patched members that Helm has sent no request for yet. */
  private unsent = new Set<string>();
  /** Given while Helm works from a record, as opposed to a chart that it renders. */
  replay?: Replay;

  constructor(
    private readonly session: Session,
    private readonly purpose: Write | Uninstall,
    /** The objects of the last revision that succeeded. */
    lastGood: readonly KubeObject[] = [],
  ) {
    this.lastGood = byIdentity(lastGood);
    this.existence = new Existence(session);
    this.hooks = new Hooks(session, 'permits' in purpose ? purpose.hooks : []);
    const permits = 'permits' in purpose ? purpose.permits : [];
    this.permits = new Map(permits.map((permit) => [identity(permit.item.address), permit]));
    this.index();
  }

  /** Runs Helm under this review, or under one that ends in it. */
  async runHelm(work: (helm: Helm) => Promise<void>, review = this.review): Promise<void> {
    const { session, purpose } = this;
    const ended = new AbortController();
    const reviewed = savingHookLogs(session, review, ended.signal);
    const recalling = (helm: Helm): Promise<void> => {
      helm.recallReads(this.existence.recall);
      return work(helm);
    };
    await Helm.use(session, purpose.item.address.namespace, recalling, reviewed).finally(() => ended.abort());
  }

  /** While `work` runs, a revision is admitted only if it has these values, and an object for each patch. */
  async rendering(expected: Rendering, work: () => Promise<void>): Promise<void> {
    this.expected = expected;
    this.replay = undefined;
    await work().finally(() => (this.expected = undefined));
  }

  readonly review: Review = async (call) => {
    const { session, purpose } = this;
    // A record's manifest may list a Secret that looks like a record, in any namespace.
    if (isForRecord(call) && call.path.includes(`/namespaces/${purpose.item.address.namespace}/secrets`)) {
      this.existence.forget();
      if (call.method === 'POST' && 'claim' in purpose) await this.admit(purpose, recordIn(call));
      // Helm stores the record that it has read before it runs a hook of that.
      else if (call.method === 'PUT' && 'permits' in purpose) await this.replay?.learnHooks(recordIn(call));
      else if (call.method === 'PUT') await this.finish(purpose as Write, call);
      return call.send();
    }
    const address = await targetOf(session, call);
    if (call.method !== 'DELETE') {
      return this.write(call, address).catch((error: unknown) => Promise.reject(forChart(error, address)));
    }
    const member = this.members.get(identity(address));
    if ('permits' in purpose && member) await this.deletePermitted(address);
    else if ('claim' in purpose && member?.wanted.role === 'leaving') await this.deleteDropped(purpose, member);
    else if (!this.isClaimed(address) && this.hooks.has(address) && this.replay?.mayWriteHook(address) !== false)
      await this.hooks.delete(address);
    return statusAnswer(200);
  };

  /** A hook may overwrite a member or the namespace of CreateNamespace, and never deletes either. */
  private isClaimed(address: Address): boolean {
    const id = identity(address);
    const items = 'claim' in this.purpose ? this.purpose.claim.items : [];
    const live = this.admitted?.live.get(id);
    const wasMember = !!live && belongsTo(this.purpose.item.address, live);
    const isImplied = items.some((item) => item.wanted.role === 'implied' && identity(item.address) === id);
    return this.members.has(id) || wasMember || isImplied;
  }

  private index(): void {
    this.members.clear();
    for (const member of this.purpose.item.members ?? []) this.members.set(identity(member.address), member);
  }

  private async admit(request: Write, record: ReleaseRecord): Promise<void> {
    const { manifest, hooks, info } = record;
    const { session, replay, expected } = this;
    const edits = (this.edits = await Edits.of(request.object, session.schemas));
    if (expected) requireAsSent(record, request.item.address, expected.values);
    if (expected && !isUndo(request.direction)) edits.requireMatches(record, expected.crds);
    const namespace = request.item.address.namespace as string;
    const recorded = await (replay?.membersIn(record) ?? renderedObjects(session, manifest, namespace));
    const objects = recorded.map((one) => (isHeadOnly(one) ? one : edits.apply(one)));
    if (!replay) await this.vouchFor(request, record, objects, edits);
    this.admitted = await admitMembers(session, request, objects);
    this.listed = byIdentity(objects);
    this.existence.expect(this.listed.keys(), this.admitted.live);
    this.rendered = byIdentity(withHelmMarks(objects, request.object).filter((one) => !isHeadOnly(one)));
    this.unsent = new Set(replay ? [] : objects.filter((one) => edits.isPatched(one)).map(idOf));
    this.index();
    this.hooks = new Hooks(this.session, hooks, info.status.replace('pending-', ''));
    this.objectsReady = undefined;
  }

  /** The record is about to list its objects as they are edited, so that is the form that is vouched for. */
  private async vouchFor(
    { claim, item, object }: Write,
    record: ReleaseRecord,
    members: readonly KubeObject[],
    edits: Edits,
  ): Promise<void> {
    const listed = [...members, ...(await hookObjectsOf(this.session, record, item.address)).map(edits.apply)];
    noteTrusted(item, { vouched: vouchingFor(item, fingerprintOf(object, claim.stackId), listed) });
  }

  /** A rollback that has failed restores the copies too, as it is to put back all that it can. */
  private async finish(request: Write, call: Call): Promise<void> {
    const { replay, admitted } = this;
    if (!admitted || (!replay && this.unsent.size === 0)) return;
    const { status } = recordIn(call).info;
    if (status === 'deployed') await this.writeUnsent(request);
    if (/^(deployed|failed)$/.test(status)) await replay?.restoreCopies(request, admitted);
  }

  /** Client-side, Helm sends nothing for an object that the chart leaves as it was, although its patch may be new. */
  private async writeUnsent(request: Write): Promise<void> {
    const { session } = this;
    const due = [...this.unsent].flatMap((id) => this.rendered.get(id) ?? []);
    this.unsent.clear();
    await session.client.each(due, async (object) => {
      const write = memberWrites(request, this.admitted as Admitted)(normalize(object));
      const { item } = write;
      const route = memberRoute(session, write);
      const send: Route['send'] = async (body, live, isCleared) =>
        route.send(body, live && (await takeOverPatches(session.objects, live, route.manager)), isCleared);
      const written =
        item.ownership.origin &&
        (await writeObject(session, write, { ...route, send }).catch((error: unknown) =>
          Promise.reject(about(displayName(item.address), error)),
        ));
      if (written) noteWritten(item, written.object);
    });
  }

  private async write(call: Call, address: Address): Promise<HttpResponse> {
    const { purpose, replay } = this;
    const id = identity(address);
    if (replay?.passesBy(address))
      return jsonAnswer(200, { ...address, ...call.content, ...this.admitted?.live.get(id) });
    // A JSON patch, with which Helm moves its own fields to server-side apply.
    if (!call.content)
      return call.method === 'PATCH' ? call.send() : statusAnswer(403, 'This is no record of the release.');
    const member = field(call.content, 'metadata', 'annotations', HELM_HOOK) ? undefined : this.members.get(id);
    const content = replay?.checked(address, call.content, member && this.rendered.get(id)) ?? call.content;
    // Client-side, Helm sends a patch, which names no kind.
    const edited = content.kind && this.edits?.isPatched(content) ? this.edits.apply(content) : content;
    // No patch takes Helm's marks off a member.
    const [marked = edited] = member && edited !== content ? withHelmMarks([edited], (purpose as Write).object) : [];
    const sent = withoutServerFields(marked, address);
    if (member) this.unsent.delete(id);
    if (member && replay && !isEditable(purpose.item.address, address) && !this.rendered.has(id))
      return jsonAnswer(200, sent);
    if (member && 'claim' in purpose) return this.writeMember(purpose, call, member, sent);
    if (replay?.mayWriteHook(address) === false)
      throw new MalformedHook(address, new Failure("only Helm's record has it"));
    return this.writeHook(call, address, sent);
  }

  private async writeMember(release: Write, call: Call, item: Item, sent: KubeObject): Promise<HttpResponse> {
    const { session } = this;
    const { address } = item;
    const id = identity(address);
    const live = this.admitted?.live.get(id);
    const whole = sent.kind ? sent : (this.rendered.get(id) ?? sent);
    const { apiVersion = address.apiVersion } = whole;
    const { kind, name, namespace } = address;
    const object = withoutServerFields({
      ...whole,
      apiVersion,
      kind,
      metadata: { ...whole.metadata, name, namespace },
    });
    const { claim, adopt, direction, prune, isInverse } = release;
    const write = { claim, item, object, live, adopt, direction, prune, isInverse };
    const asksNothingNew = direction.sure || isDeepStrictEqual(this.lastGood.get(id), this.listed.get(id));
    if (leavesAlone(write) && asksNothingNew && !(await this.mayHookHaveChanged(address, live))) {
      noteProgress(item, { untouched: true });
      return jsonAnswer(200, { ...object, ...live });
    }
    const isUnchanged = async (): Promise<boolean> => isSameOneWay(object, this.lastGood.get(id));
    // Helm makes a patch from its records, which an editor of the namespace can write, and which lack our patches.
    const isPatched = this.edits?.isPatched(object) || (live && patchesOf(live).length > 0);
    const isUnfit = !isEditable(release.item.address, address) || isPatched;
    const isDoubtful = !sent.kind && isUnfit && this.rendered.has(id);
    const route = new HelmRoute(session, call, isDoubtful ? undefined : sent, write, isUnchanged);

    const written = item.ownership.origin && (await writeObject(session, write, route));
    if (!written || written.action === 'kept') {
      noteProgress(item, { ready: true });
      return jsonAnswer(200, { ...object, ...live });
    }
    noteProgress(item, { writtenAt: Date.now() });
    noteWritten(item, written.object);
    if (written.action === 'created' || written.action === 'recreated') this.created.push(item);
    // Someone else has made the object since the members were read, as a hook may.
    const isOthers = !live && route.response?.status !== 201 && item.wanted.holdsData && !call.isRepeat();
    if (isOthers) noteOwnership(item, { ...item.ownership, origin: 'adopted' });
    return route.response ?? jsonAnswer(200, written.object);
  }

  /** A hook that runs before the objects counts on Helm to write them all afterwards. */
  private async mayHookHaveChanged(address: Address, admitted: KubeObject | undefined): Promise<boolean> {
    if (!this.hooks.hasAnyStarted) return false;
    return liveVersionOf(await this.session.objects.read(address, 'metadata')) !== liveVersionOf(admitted);
  }

  /** With Wait, a hook that follows the release's objects is held until they are ready, as by `helm --wait`. */
  private async writeHook(call: Call, address: Address, hook: KubeObject): Promise<HttpResponse> {
    const { session, purpose, hooks } = this;
    if (hooks.startsAfterObjects(address, hook) && 'claim' in purpose) {
      await this.writeUnsent(purpose);
      if (purpose.item.wanted.waitFor) await (this.objectsReady ??= awaitObjects(session, purpose, call));
    }
    return hooks.write(call, address, hook, this.isClaimed(address));
  }

  private async deletePermitted(address: Address): Promise<void> {
    const id = identity(address);
    const permit = this.permits.get(id);
    if (!permit || this.deleted.has(id)) return;
    this.deleted.set(id, await deleteObject(this.session, permit));
    if (this.deleted.get(id)) this.session.record('deleted', address);
  }

  /** What is not deleted here stays in the claim as leaving, and is judged again once the upgrade is over. */
  private async deleteDropped({ item: parent }: Write, item: Item): Promise<void> {
    const { session } = this;
    const { permit } = (await this.admitted?.gate?.judge(item, 'upgrade')) ?? {};
    if (!permit) return;
    try {
      await deleteObject(session, permit);
    } catch (error) {
      if (hasCode(error, 409)) return;
      throw error;
    }
    session.record('deleted', item.address);
    noteMembers(
      parent,
      (parent.members ?? []).filter((member) => member !== item),
    );
  }
}
