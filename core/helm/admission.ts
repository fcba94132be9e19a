import { Failure } from '../contract/failure';
import { sendConceding } from '../engine/apply/concede';
import { admitMembers, type Admitted } from '../engine/apply/members';
import { sendResizing } from '../engine/apply/volumes';
import { isSameParent, type Item } from '../engine/claims/claim';
import { holdingsIn } from '../engine/claims/holdings';
import { judge } from '../engine/delete/judge';
import { deleteObject } from '../engine/delete/remove';
import type { Doomed, Write } from '../engine/driver';
import { stackName } from '../engine/request';
import { decideDeletion } from '../engine/rules/deletion';
import { isSureUndo, mayBeUndo } from '../engine/rules/direction';
import { isSameOneWay, whyNotCreatedAgain } from '../engine/rules/one-way';
import type { Session } from '../engine/session';
import { hasCode } from '../kube/errors';
import type { HttpResponse } from '../net/http';
import { holdsData, mayHoldDataBySpec } from '../objects/data';
import { type Address, addressOf, displayName, groupKind, identity, JOB, providedBy } from '../objects/identity';
import { isRetained, STACK_ANNOTATION } from '../objects/marks';
import type { KubeObject } from '../objects/object';
import { answer, type Call, isForRecord, type Review, statusAnswer, targetOf } from './calls';
import { objectsIn } from './members';
import { type Hook, recordIn, type ReleaseRecord } from './storage';

const HOOK = 'helm.sh/hook';
const MIN_HOOK_TTL_SECONDS = 60;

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
  private declaredHooks: readonly Hook[];
  /** The hooks that this run has created. */
  private readonly hooks = new Map<string, KubeObject>();

  constructor(
    private readonly session: Session,
    private readonly purpose: Write | Uninstall,
    /** The objects of the last revision that succeeded. */
    private readonly lastGood: () => Promise<KubeObject[]> = async () => [],
  ) {
    this.declaredHooks = 'doomed' in purpose ? purpose.hooks : [];
    this.index();
  }

  readonly review: Review = async (call) => {
    const { session, purpose } = this;
    if (isForRecord(call)) {
      if (call.method === 'POST' && 'claim' in purpose) await this.admit(purpose, recordIn(call.body));
      return call.send(call.body);
    }
    const address = await targetOf(session, call);
    if (call.method !== 'DELETE') return this.write(call, address);
    const member = this.members.get(identity(address));
    if ('doomed' in purpose && member) await this.deleteDoomed(purpose, address);
    else if ('claim' in purpose && member?.role === 'leaving') await this.deleteDropped(purpose, member);
    else if (!member && this.isHook(address)) await this.deleteHook(address);
    return statusAnswer(200);
  };

  private isHook({ kind, name }: Address): boolean {
    return this.declaredHooks.some((hook) => hook.kind === kind && hook.name === name);
  }

  private index(): void {
    this.members.clear();
    for (const member of this.purpose.item.members ?? []) this.members.set(identity(member.address), member);
  }

  private async admit(request: Write, { manifest, hooks }: ReleaseRecord): Promise<void> {
    const namespace = request.item.address.namespace as string;
    this.admitted = await admitMembers(this.session, request, await objectsIn(this.session, manifest, namespace));
    this.index();
    this.declaredHooks = hooks ?? [];
  }

  private async write(call: Call, address: Address): Promise<HttpResponse> {
    const { session, purpose } = this;
    const object = JSON.parse(call.body.toString()) as KubeObject;
    const member = object.metadata?.annotations?.[HOOK] ? undefined : this.members.get(identity(address));
    if (!member || !('claim' in purpose)) return this.writeHook(call, address, object);

    const { direction } = purpose;
    const live = this.admitted?.live.get(identity(address));
    const skipped = answer(200, { ...object, ...live, apiVersion: address.apiVersion, kind: address.kind });
    const whyNot = !live && isSureUndo(direction) && whyNotCreatedAgain(address);
    if (whyNot) session.leave(address, whyNot);
    const mayConcede = async (): Promise<boolean> =>
      mayBeUndo(direction) ||
      isSameOneWay(
        { ...object, ...address },
        (await this.lastGood()).find((one) => identity(addressOf(one)) === identity(address)),
      );
    // The bytes go as they came, as JSON.parse would round a large integer.
    const send = (body: KubeObject): Promise<HttpResponse> =>
      call.send(body === object ? call.body : Buffer.from(JSON.stringify(body)));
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

  private async writeHook(call: Call, address: Address, object: KubeObject): Promise<HttpResponse> {
    // Helm 4 waits for ever for a hook Job that its TTL removed before Helm had seen it finish.
    const spec =
      groupKind(address) === JOB ? (object.spec as { ttlSecondsAfterFinished?: number } | undefined) : undefined;
    const isBrief = spec && (spec.ttlSecondsAfterFinished ?? Infinity) < MIN_HOOK_TTL_SECONDS;
    if (isBrief) spec.ttlSecondsAfterFinished = MIN_HOOK_TTL_SECONDS;
    const response = await call.send(isBrief ? Buffer.from(JSON.stringify(object)) : call.body);
    if (response.status === 201) this.hooks.set(identity(address), JSON.parse(response.body.toString()) as KubeObject);
    return response;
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

  /** Helm deletes a hook before it runs it, and afterwards if the chart says so. It goes by the name alone. */
  private async deleteHook(address: Address): Promise<void> {
    const { session } = this;
    const made = this.hooks.get(identity(address));
    const live = made ?? (await session.objects.read(address, mayHoldDataBySpec(address) ? 'whole' : 'metadata'));
    if (!live) return;
    const item: Item = { address, entry: 'hook', mode: 'Apply' };
    const isHook = live.metadata.annotations?.[HOOK] !== undefined;
    // A hook that an earlier run left has no mark of a stack, as one that a manifest lists has.
    const stack = live.metadata.annotations?.[STACK_ANNOTATION];
    const verdict = decideDeletion({
      cause: 'replace',
      origin: isHook ? 'created' : undefined,
      heir: stack && `stack ${stackName(stack)}`,
      retained: isRetained(live),
      holdsData: holdsData(live) && (!made || !!providedBy(live)),
    });
    if (verdict.action === 'delete') return void (await deleteObject(session, { item, live, verdict }));
    if (isHook && !stack) return session.record('kept', address, verdict.why);
    throw new Failure(`${displayName(address)} exists already, and is not the chart's hook of that name`, {
      remedy: 'Remove that object, or have the chart name its hook otherwise.',
    });
  }
}
