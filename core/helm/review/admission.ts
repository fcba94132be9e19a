import type { Mapping } from '../../contract/schema';
import { admitMembers, type Admitted } from '../../engine/apply/members';
import { isSameParent, type Item } from '../../engine/claims/claim';
import { holdingsIn } from '../../engine/claims/holdings';
import { deleteObject } from '../../engine/delete/remove';
import { isSureUndo, mayBeUndo } from '../../engine/rules/direction';
import { isSameOneWay, whyNotCreatedAgain } from '../../engine/rules/one-way';
import type { Doomed, Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { sendConceding } from '../../engine/write/concede';
import { judge } from '../../engine/write/gate';
import { sendResizing } from '../../engine/write/volumes';
import { withoutServerFields } from '../../fields/server-fields';
import { forChart, hasCode } from '../../kube/errors';
import type { HttpResponse } from '../../net/http';
import { isHeadOnly } from '../../objects/head-only';
import { HELM_HOOK } from '../../objects/hooks';
import { type Address, addressOf, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { type Call, isForRecord, jsonAnswer, type Review, statusAnswer, targetOf } from '../gateway/calls';
import { Helm } from '../program/helm';
import { renderedObjects, withHelmMarks } from '../record/members';
import { type Hook, recordIn, type ReleaseRecord, requireValues } from '../record/storage';
import { savingHookLogs } from './hook-logs';
import { Hooks } from './hooks';
import { awaitObjects } from './post-hooks';
import { sendMember } from './send-member';

/** What an uninstall may delete. */
export interface Uninstall {
  readonly item: Item;
  readonly doomed: readonly Doomed[];
  readonly hooks: readonly Hook[];
}

/**
 * Reviews every write of Helm's. Its record of a revision comes before any object, so the members are claimed then.
 * None of its DELETEs is passed on: the engine deletes what the gate agrees to, and Helm is told that it is done.
 */
export class Admission {
  /** The members that have been deleted, and whether each is gone already. */
  readonly deleted = new Map<string, boolean>();
  private admitted?: Admitted;
  private readonly members = new Map<string, Item>();
  private rendered = new Map<string, KubeObject>();
  private hooks: Hooks;
  private objectsReady?: Promise<void>;
  private expectedValues?: Mapping;

  constructor(
    private readonly session: Session,
    private readonly purpose: Write | Uninstall,
    /** The objects of the last revision that succeeded. */
    private readonly lastGood: () => Promise<KubeObject[]> = async () => [],
  ) {
    this.hooks = new Hooks(session, 'doomed' in purpose ? purpose.hooks : []);
    this.index();
  }

  /** Runs Helm under this review, or under one that ends in it. */
  async runHelm(work: (helm: Helm) => Promise<void>, review = this.review): Promise<void> {
    const { session, purpose } = this;
    const ended = new AbortController();
    const reviewed = savingHookLogs(session, review, ended.signal);
    await Helm.use(session, purpose.item.address.namespace, work, reviewed).finally(() => ended.abort());
  }

  /** While `work` runs, a revision is admitted only if it has these values. */
  async expectingValues(values: Mapping, work: () => Promise<void>): Promise<void> {
    this.expectedValues = values;
    await work().finally(() => (this.expectedValues = undefined));
  }

  readonly review: Review = async (call) => {
    const { session, purpose } = this;
    if (isForRecord(call)) {
      if (call.method === 'POST' && 'claim' in purpose) await this.admit(purpose, recordIn(call));
      return call.send();
    }
    const address = await targetOf(session, call);
    if (call.method !== 'DELETE') {
      return this.write(call, address).catch((error: unknown) => Promise.reject(forChart(error, address)));
    }
    const member = this.members.get(identity(address));
    if ('doomed' in purpose && member) await this.deleteDoomed(purpose, address);
    else if ('claim' in purpose && member?.role === 'leaving') await this.deleteDropped(purpose, member);
    else if (!this.isClaimed(address) && this.hooks.has(address)) await this.hooks.delete(address);
    return statusAnswer(200);
  };

  /** A hook may overwrite a member or the namespace of CreateNamespace, and never deletes either. */
  private isClaimed(address: Address): boolean {
    const id = identity(address);
    const items = 'claim' in this.purpose ? this.purpose.claim.items : [];
    return this.members.has(id) || items.some((item) => item.role === 'implied' && identity(item.address) === id);
  }

  private index(): void {
    this.members.clear();
    for (const member of this.purpose.item.members ?? []) this.members.set(identity(member.address), member);
  }

  private async admit(request: Write, record: ReleaseRecord): Promise<void> {
    const { manifest, hooks, info } = record;
    if (this.expectedValues) requireValues(record, this.expectedValues);
    const namespace = request.item.address.namespace as string;
    const objects = await renderedObjects(this.session, manifest, namespace);
    this.admitted = await admitMembers(this.session, request, objects);
    const whole = withHelmMarks(objects, request.object).filter((one) => !isHeadOnly(one));
    this.rendered = new Map(whole.map((one) => [identity(addressOf(one)), one]));
    this.index();
    this.hooks = new Hooks(this.session, hooks, info.status.replace('pending-', ''));
    this.objectsReady = undefined;
  }

  private async write(call: Call, address: Address): Promise<HttpResponse> {
    const { session, purpose } = this;
    // A JSON patch, with which Helm moves its own fields to server-side apply.
    if (!call.content) return call.send();
    const object = withoutServerFields(call.content, address);
    const member = object.metadata?.annotations?.[HELM_HOOK] ? undefined : this.members.get(identity(address));
    if (!member || !('claim' in purpose)) return this.writeHook(call, address, object);

    const { direction } = purpose;
    const live = this.admitted?.live.get(identity(address));
    const rendered = this.rendered.get(identity(address));
    const skipped = jsonAnswer(200, { ...object, ...live, apiVersion: address.apiVersion, kind: address.kind });
    const whyNot = !live && isSureUndo(direction) && whyNotCreatedAgain(object);
    if (whyNot) session.leave(address, whyNot);
    const mayConcede = async (): Promise<boolean> =>
      mayBeUndo(direction) ||
      isSameOneWay(
        rendered ?? { ...object, ...address },
        (await this.lastGood()).find((one) => identity(addressOf(one)) === identity(address)),
      );
    const send = (body: KubeObject): Promise<HttpResponse> =>
      rendered ? sendMember(session, { call, rendered, exists: !!live }, body) : call.send(body);
    const resize = { claim: purpose.claim, item: member, direction };
    const sendAny = (body: KubeObject): Promise<HttpResponse> => sendResizing(session, resize, body, send);
    const response =
      whyNot || !member.origin ? undefined : await sendConceding(session, address, object, sendAny, mayConcede);
    if (!response) {
      member.ready = true;
      return skipped;
    }
    const { uid } = (JSON.parse(response.body.toString()) as KubeObject).metadata;
    // Someone else has made it since the members were read, as a hook may.
    const isOthers = !live && response.status !== 201 && member.holdsData && !call.isRepeat();
    Object.assign(member, { uid, origin: isOthers ? 'adopted' : member.origin });
    return response;
  }

  /** With Wait, a hook that follows the release's objects is held until they are ready, as by `helm --wait`. */
  private async writeHook(call: Call, address: Address, hook: KubeObject): Promise<HttpResponse> {
    const { session, purpose, hooks } = this;
    if (hooks.startsAfterObjects(address, hook) && 'claim' in purpose && purpose.item.waitFor) {
      await (this.objectsReady ??= awaitObjects(session, purpose, call));
    }
    return hooks.write(call, address, hook, this.isClaimed(address));
  }

  private async deleteDoomed({ doomed }: Uninstall, address: Address): Promise<void> {
    const id = identity(address);
    const one = doomed.find(({ item }) => identity(item.address) === id);
    if (!one || this.deleted.has(id)) return;
    this.deleted.set(id, await deleteObject(this.session, one));
    if (this.deleted.get(id)) this.session.record('deleted', address);
  }

  /** What is not deleted here stays in the claim as leaving, and is judged again once the upgrade is over. */
  private async deleteDropped({ claim, item: parent }: Write, item: Item): Promise<void> {
    const { session } = this;
    const live = this.admitted?.live.get(identity(item.address));
    const holdings = holdingsIn(this.admitted?.others ?? [])(item).filter((one) => !isSameParent(one.item, item));
    if (!live) return;
    const { verdict } = judge(session, { claim, item, live, holdings, cause: 'upgrade' });
    if (verdict.action !== 'delete') return;
    try {
      await deleteObject(session, { item, live, verdict, ifUnchanged: true });
    } catch (error) {
      if (hasCode(error, 409)) return;
      throw error;
    }
    session.record('deleted', item.address);
    parent.members = parent.members?.filter((member) => member !== item);
  }
}
