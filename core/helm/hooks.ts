import { Failure } from '../contract/failure';
import type { Item } from '../engine/claims/claim';
import { deleteObject } from '../engine/delete/remove';
import { stackName } from '../engine/request';
import { decideDeletion } from '../engine/rules/deletion';
import type { Session } from '../engine/session';
import type { HttpResponse } from '../net/http';
import { holdsData, mayHoldDataBySpec } from '../objects/data';
import { withoutFilledFields } from '../objects/filled-fields';
import { eventsOf, HELM_HOOK } from '../objects/hooks';
import { type Address, displayName, groupKind, identity, JOB, providedBy } from '../objects/identity';
import { isRetained, STACK_ANNOTATION } from '../objects/marks';
import { field, type KubeObject } from '../objects/object';
import { type Call, sendAs } from './calls';
import type { Hook } from './storage';

const MIN_TTL_SECONDS = 60;

/** The hooks of one revision, as Helm writes and deletes them. */
export class Hooks {
  /** Those that this run has created. */
  private readonly made = new Map<string, KubeObject>();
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

  /** Notes that a hook starts, and says whether the release's objects have been written. One may run before them too. */
  startsAfterObjects(address: Address, hook: KubeObject): boolean {
    const id = `${identity(address)} ${hook.metadata?.generateName}`;
    const events = eventsOf(hook).map((event) => event.toLowerCase());
    const isFirst = !this.started.has(id);
    this.started.add(id);
    return events.includes(`post-${this.operation}`) && !(isFirst && events.includes(`pre-${this.operation}`));
  }

  async write(call: Call, address: Address, hook: KubeObject): Promise<HttpResponse> {
    // Helm 4 waits for ever for a hook Job that its TTL removed before Helm had seen it finish.
    const ttl = groupKind(address) === JOB ? field<number>(hook, 'spec', 'ttlSecondsAfterFinished') : undefined;
    const body =
      (ttl ?? Infinity) < MIN_TTL_SECONDS
        ? { ...hook, spec: { ...(hook.spec as object), ttlSecondsAfterFinished: MIN_TTL_SECONDS } }
        : withoutFilledFields(hook, address);
    const response = await sendAs(call, hook, body);
    if (response.status === 201) this.made.set(identity(address), JSON.parse(response.body.toString()) as KubeObject);
    return response;
  }

  /** Helm deletes a hook before it runs it, and afterwards if the chart says so. It goes by the name alone. */
  async delete(address: Address): Promise<void> {
    const { session } = this;
    const made = this.made.get(identity(address));
    const live = made ?? (await session.objects.read(address, mayHoldDataBySpec(address) ? 'whole' : 'metadata'));
    if (!live) return;
    const item: Item = { address, entry: 'hook', mode: 'Apply' };
    const isHook = live.metadata.annotations?.[HELM_HOOK] !== undefined;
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
