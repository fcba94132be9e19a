import { Failure } from '../../contract/failure';
import { deleteObject } from '../../engine/delete/remove';
import { decideDeletion } from '../../engine/rules/deletion';
import type { Session } from '../../engine/session';
import { withoutFilledFields } from '../../fields/filled-fields';
import type { HttpResponse } from '../../net/http';
import { holdsData, mayHoldDataBySpec } from '../../objects/data';
import { eventsOf, HELM_HOOK } from '../../objects/hooks';
import { type Address, displayName, groupKind, identity, JOB, providedBy } from '../../objects/identity';
import { isRetained, parentOf, STACK_ANNOTATION } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { type Call, sendAs } from '../gateway/calls';
import type { Hook } from '../record/storage';

const MIN_TTL_SECONDS = 60;

/** The hooks of one revision, as Helm writes and deletes them. */
export class Hooks {
  /** Those that this run has created. */
  private readonly made = new Map<string, KubeObject>();
  /** The names that are known to be free for a hook. */
  private readonly checked = new Set<string>();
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

  /** Helm goes by the name alone, and would overwrite or delete whatever has it. Gives the earlier hook, if there is one. */
  async checkName(address: Address): Promise<KubeObject | undefined> {
    const id = identity(address);
    if (!address.name || this.checked.has(id)) return this.made.get(id);
    const live = await this.session.objects.read(address, mayHoldDataBySpec(address) ? 'whole' : 'metadata');
    const { annotations = {} } = live?.metadata ?? {};
    // A hook that an earlier run left has the marks of neither a stack nor a release.
    if (live && (!(HELM_HOOK in annotations) || STACK_ANNOTATION in annotations || parentOf(live))) {
      throw new Failure(`${displayName(address)} exists already, and is not the chart's hook of that name`, {
        remedy: 'Remove that object, or have the chart name its hook otherwise.',
      });
    }
    this.checked.add(id);
    return live;
  }

  /** Helm deletes a hook before it runs it, and afterwards if the chart says so. */
  async delete(address: Address): Promise<void> {
    const { session } = this;
    const made = this.made.get(identity(address));
    if (!made) this.checked.delete(identity(address));
    const live = made ?? (await this.checkName(address));
    if (!live) return;
    const verdict = decideDeletion({
      cause: 'replace',
      origin: 'created',
      retained: isRetained(live),
      holdsData: holdsData(live) && (!made || !!providedBy(live)),
    });
    if (verdict.action !== 'delete') return session.record('kept', address, verdict.why);
    await deleteObject(session, { item: { address, entry: 'hook', mode: 'Apply' }, live, verdict });
  }
}
