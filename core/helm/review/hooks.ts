import { Failure } from '../../contract/failure';
import { newItem } from '../../engine/claims/item';
import { awaitGone } from '../../engine/delete/remove';
import type { Session } from '../../engine/session/session';
import { deleteObject, judgeUnclaimed } from '../../engine/write/gate';
import { withoutFilledFields } from '../../fields/filled-fields';
import { normalize } from '../../fields/normalize';
import { forChart, isConflict, isImmutable, isMalformed } from '../../kube/errors';
import type { HttpResponse } from '../../net/http';
import { mayHoldDataBySpec } from '../../objects/data';
import { eventsOf, HELM_HOOK } from '../../objects/hooks';
import { type Address, displayName, groupKind, identity, isBuiltIn, JOB } from '../../objects/identity';
import { MEMBER_MANAGER, parentOf, STACK_ANNOTATION } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { type Call, jsonAnswer } from '../gateway/calls';
import type { Hook } from '../record/storage';

const MIN_TTL_SECONDS = 60;

/** The hook is refused for its shape or its source, so no further attempt can run it. */
export class MalformedHook extends Failure {
  constructor(
    readonly hook: Address,
    refusal: Failure,
  ) {
    super(`its hook ${displayName(hook)} is refused: ${refusal.problem}`, { remedy: refusal.details.remedy });
  }
}

/** The hooks of one revision, as Helm writes and deletes them. */
export class Hooks {
  /** The hooks that this run has created. */
  private readonly made = new Map<string, KubeObject>();
  /** The names that this run has found or made free. */
  private readonly free = new Set<string>();
  private readonly started = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly declared: readonly Hook[],
    /** `install`, `upgrade` or `rollback`. */
    private readonly operation?: string,
  ) {}

  has({ kind, name }: Address): boolean {
    return this.declared.some((hook) => hook.kind === kind && hook.name === name);
  }

  get hasAnyStarted(): boolean {
    return this.started.size > 0;
  }

  /** Notes that a hook starts, and says whether the release's objects have been written. One may run before them too. */
  startsAfterObjects(address: Address, hook: KubeObject): boolean {
    const id = `${identity(address)} ${hook.metadata?.generateName}`;
    const events = eventsOf(hook).map((event) => event.toLowerCase());
    const isFirst = !this.started.has(id);
    this.started.add(id);
    return events.includes(`post-${this.operation}`) && !(isFirst && events.includes(`pre-${this.operation}`));
  }

  /** With `isClaimed`, the name is that of a member or of the release's namespace, which a hook only overwrites. */
  async write(call: Call, address: Address, hook: KubeObject, isClaimed: boolean): Promise<HttpResponse> {
    const earlier = isClaimed ? undefined : await this.earlierHook(address);
    // Unless the chart has it deleted first, Helm applies a hook over the earlier one and takes that one's outcome.
    const mustGo = earlier && (earlier.metadata.deletionTimestamp || runsWhenCreated(address, hook));
    const isOver = isClaimed || (earlier && !(mustGo && (await this.clearAway(address, earlier))));
    const body = withLastingOutcome(withoutFilledFields(hook, address), address);
    try {
      return await this.send(call, address, body).catch(async (error: unknown) => {
        // Client-side, Helm can only create a hook. Server-side, it gives way to the fields that others have changed.
        if (isOver && isConflict(error)) return this.overwrite(body, address);
        const mayReplace = earlier && isImmutable(error) && isBuiltIn(address.apiVersion);
        if (!mayReplace || !(await this.clearAway(address, earlier))) throw error;
        return this.send(call, address, body);
      });
    } catch (error) {
      throw isMalformed(error) ? new MalformedHook(address, forChart(error, address)) : error;
    }
  }

  /** Helm deletes a hook before it runs it, and afterwards if the chart says so. */
  async delete(address: Address): Promise<void> {
    this.free.delete(identity(address));
    const live = await this.earlierHook(address);
    if (live) await this.remove(address, live);
  }

  private async send(call: Call, address: Address, body: KubeObject): Promise<HttpResponse> {
    const response = await call.send(body);
    this.free.delete(identity(address));
    if (response.status === 201) this.made.set(identity(address), JSON.parse(response.body.toString()) as KubeObject);
    return response;
  }

  private async overwrite(hook: KubeObject, { namespace }: Address): Promise<HttpResponse> {
    const object = normalize({ ...hook, metadata: { ...hook.metadata, namespace } });
    return jsonAnswer(200, await this.session.objects.apply(object, { manager: MEMBER_MANAGER }));
  }

  /** Helm goes by the name alone, and would overwrite or delete whatever has it. So anything but a hook is refused. */
  private async earlierHook(address: Address): Promise<KubeObject | undefined> {
    const id = identity(address);
    if (!address.name || this.free.has(id) || this.made.has(id)) return this.made.get(id);
    const live = await this.session.objects.read(address, mayHoldDataBySpec(address) ? 'whole' : 'metadata');
    const { annotations = {} } = live?.metadata ?? {};
    // A hook that an earlier run left has the marks of neither a stack nor a release.
    if (live && (!(HELM_HOOK in annotations) || STACK_ANNOTATION in annotations || parentOf(live))) {
      throw new Failure(`${displayName(address)} exists already, and is not the chart's hook of that name`, {
        remedy: 'Remove that object, or have the chart name its hook otherwise.',
      });
    }
    if (!live) this.free.add(id);
    return live;
  }

  /** Deletes an earlier hook and waits until it is gone. False if it must stay. */
  private async clearAway(address: Address, live: KubeObject): Promise<boolean> {
    const { session } = this;
    if (!live.metadata.deletionTimestamp && !(await this.remove(address, live))) return false;
    if (this.free.has(identity(address))) return true;
    session.options.log({ action: 'waiting', object: displayName(address), why: 'the earlier hook is being deleted' });
    await awaitGone(session, [{ item: newItem(address, { entry: 'hook', mode: 'Apply' }), live }]);
    return true;
  }

  /** False if the hook must stay. */
  private async remove(address: Address, live: KubeObject): Promise<boolean> {
    const { session } = this;
    const id = identity(address);
    const { permit, verdict } = await judgeUnclaimed(session, live, this.made.has(id) ? 'discard' : 'rerun');
    if (!permit) {
      session.record('kept', address, verdict.why);
      return false;
    }
    if (await deleteObject(session, permit)) this.free.add(id);
    this.made.delete(id);
    return true;
  }
}

/** A Job or Pod does its work once. So does any other kind of hook that the chart deletes when it has succeeded. */
function runsWhenCreated(address: Address, hook: KubeObject): boolean {
  const policies = eventsOf(hook, 'helm.sh/hook-delete-policy').map((policy) => policy.toLowerCase());
  return [JOB, '/Pod'].includes(groupKind(address)) || policies.includes('hook-succeeded');
}

/** Helm 4 waits for ever for a hook Job that its TTL removed before Helm had seen it finish. */
function withLastingOutcome(hook: KubeObject, address: Address): KubeObject {
  const ttl = groupKind(address) === JOB ? field<number>(hook, 'spec', 'ttlSecondsAfterFinished') : undefined;
  if ((ttl ?? Infinity) >= MIN_TTL_SECONDS) return hook;
  return { ...hook, spec: { ...(hook.spec as object), ttlSecondsAfterFinished: MIN_TTL_SECONDS } };
}
