import { randomUUID } from 'node:crypto';
import { copyWith } from '../../basics/copy-with';
import { digest } from '../../basics/digest';
import { Failure } from '../../contract/failure';
import type { ApiRequest } from '../../kube/client';
import { hasCode, ignoreNotFound, isMissingNamespace } from '../../kube/errors';
import { OutOfTime } from '../../net/deadline';
import { backoffMs } from '../../net/retry';
import type { KubeObject } from '../../objects/object';
import { describeOwner, type Owner, ownerKey, type Request } from '../claims/request';
import type { Session } from '../session/session';
import { withRecordsExempt } from './exemption';

const STATE_ANNOTATION = 'cfn-kubernetes/turn';
const RENEW_MS = 1500;
const LEASE_MS = 4500;
const REQUESTS_REMEMBERED = 8;
// No clock that can sign a request is this far out.
const MAX_SKEW_MS = 24 * 3_600_000;

// The first use of `performance` would load a module, on every cold start.
const monotonicMs = (): number => process.uptime() * 1000;

interface State {
  /** The hash of a request's id, then what tells that request's deliveries apart. */
  readonly holder?: string;
  /** By the holder's clock, so others only watch whether it changes. */
  readonly renewedAt?: number;
  /** Longer than usual where the holder's network is slow. */
  readonly leaseMs?: number;
  /** The order of the resource's latest requests, by a hash of their id. */
  readonly requests: Readonly<Record<string, string>>;
}

/** The stack has moved on to a later request for the same resource. */
export class Superseded extends Failure {
  constructor() {
    super('A later request for this resource has overtaken this one.');
  }
}

export class LockLost extends Failure {}

/** A write gives way to a later request. A Delete does not, as the later one may concern another physical id. */
export type Purpose = 'create' | 'update' | 'delete';

/**
 * The right to change one resource's claims and objects. It is a lease, so a killed holder blocks nobody for long.
 * It is kept in an Event: that outlives the claims, to stop a Create that arrives after its Delete, and Kubernetes
 * removes it after an hour, the longest that CloudFormation waits.
 */
export class Lock {
  /** Another delivery of the same request has been here first. */
  isRepeat = false;
  /** The hash of the request's id. */
  private readonly mine: string;
  private readonly me: string;
  private readonly path: string;
  private readonly name: string;
  private event?: KubeObject;
  private state: State = { requests: {} };
  private renewal?: Promise<void>;
  private lost = false;
  /** How long its last request took. */
  private roundTripMs = 0;

  private constructor(
    private readonly session: Session,
    private readonly asked: Request,
    private readonly purpose: Purpose,
  ) {
    this.path = `/api/v1/namespaces/${encodeURIComponent(session.options.stateNamespace)}/events`;
    this.name = lockName(asked);
    this.mine = digest(asked.id);
    this.me = `${this.mine}/${randomUUID()}`;
  }

  /** Runs `work` while holding the lock, again from its start if the lease was lost, so it must be repeatable. */
  static async take<T>(
    session: Session,
    request: Request,
    purpose: Purpose,
    work: (locked: Session, lock: Lock) => Promise<T>,
  ): Promise<T> {
    if (session.isDryRun) return work(session, new Lock(session, request, purpose));
    let held: Lock | undefined;
    const holding = async (exempt: Session): Promise<T> => {
      for (;;) {
        const lock = new Lock(exempt, request, purpose);
        await lock.acquire();
        held = lock;
        const heartbeat = setInterval(() => void lock.renew().catch(() => undefined), RENEW_MS);
        try {
          return await work(exempt.with({ guard: () => lock.confirm() }), lock);
        } catch (error) {
          if (!lock.lost) throw error;
        } finally {
          clearInterval(heartbeat);
          await lock.renewal?.catch(() => undefined);
          await lock.giveUp();
        }
      }
    };
    return withRecordsExempt(session, request, holding, () => !!held && (purpose !== 'create' || held.isRepeat));
  }

  /** Whether an invocation is working on this resource right now, other than for the requests with these ids. */
  static async isTaken(session: Session, owner: Owner, except: readonly string[] = []): Promise<boolean> {
    const lock = new Lock(session, { ...owner, id: '', order: '', startedAt: 0 }, 'delete');
    await lock.read();
    const { holder, renewedAt = 0, leaseMs = LEASE_MS } = lock.state;
    if (holder === undefined || except.some((id) => holder.startsWith(digest(id)))) return false;
    const age = Math.abs(Date.now() - renewedAt);
    if (age < leaseMs || age > MAX_SKEW_MS) return age < leaseMs;
    // The lock's holder is dead, or its clock differs from ours.
    for (const since = monotonicMs(); monotonicMs() - since < leaseMs; await lock.read()) {
      if (lock.state.renewedAt !== renewedAt) return lock.state.holder !== undefined;
      if (!(await session.deadline.sleep(RENEW_MS / 2))) return true;
    }
    return false;
  }

  /** The request, with the place that its first delivery got. */
  get request(): Request {
    return { ...this.asked, order: this.state.requests[this.mine] ?? this.asked.order };
  }

  /** The orders of the resource's latest requests. */
  get history(): string[] {
    return Object.values(this.state.requests);
  }

  private async acquire(): Promise<void> {
    if (this.purpose !== 'create') await this.read();
    const firstSeen = new Map<number | undefined, number>();
    let hasAnnounced = false;
    for (let attempt = 0; ; attempt++) {
      this.stopIfSuperseded();
      const { holder, renewedAt, leaseMs, requests } = this.state;
      const isKnown = this.mine in requests;
      this.isRepeat ||= isKnown && !hasAnnounced;
      if (!firstSeen.has(renewedAt)) firstSeen.set(renewedAt, monotonicMs());
      const isQuiet = monotonicMs() - (firstSeen.get(renewedAt) as number) > (leaseMs ?? LEASE_MS);
      if (holder === undefined || holder === this.me || isQuiet || Date.now() - (renewedAt ?? 0) > MAX_SKEW_MS) {
        if (await this.write(this.lease())) return;
        continue;
      }
      // Announcing the request tells the holder to stop, if ours is the later one.
      if (!isKnown && !(hasAnnounced = await this.write({ holder, renewedAt, leaseMs }))) continue;
      if (!(await this.session.deadline.sleep(Math.min(backoffMs(attempt), 300)))) {
        throw new OutOfTime(`Another invocation is still working on ${describeOwner(this.asked)}. Try again.`);
      }
      await this.read();
    }
  }

  private lease(): Omit<State, 'requests'> {
    const slowMs = this.roundTripMs > RENEW_MS / 3 ? Math.round(3 * this.roundTripMs) : 0;
    return {
      holder: this.me,
      renewedAt: Date.now(),
      leaseMs: slowMs ? LEASE_MS + Math.min(slowMs, 4 * LEASE_MS) : undefined,
    };
  }

  private async confirm(): Promise<void> {
    const { renewedAt = 0, leaseMs = LEASE_MS } = this.state;
    if (Date.now() - renewedAt > leaseMs - RENEW_MS) await this.renew();
    if (this.lost) throw new LockLost('Another invocation took over this resource.');
    this.stopIfSuperseded();
  }

  private stopIfSuperseded(): void {
    const { order } = this.request;
    if (this.purpose !== 'delete' && this.history.some((other) => other > order)) throw new Superseded();
  }

  private async renew(): Promise<void> {
    this.renewal ??= this.whileHeld(() => this.lease()).finally(() => {
      this.renewal = undefined;
    });
    await this.renewal;
  }

  /** If this fails, the lease lapses, so it is not tried for longer than that takes. */
  private async giveUp(): Promise<void> {
    // Nor is it worth editing a webhook that is in the way.
    const session = this.session.inGrace(1).within(LEASE_MS).with({ onWebhookDown: undefined, impatient: true });
    const late = copyWith<Lock>(this, { session });
    await late.whileHeld(() => ({})).catch(() => undefined);
  }

  private async whileHeld(lease: () => Omit<State, 'requests'>): Promise<void> {
    while (!this.lost && !(await this.write(lease()))) {
      if (this.event && this.state.holder !== this.me) this.lost = true;
    }
  }

  /** False if someone else wrote first, in which case their state has been read. */
  private async write(lease: Omit<State, 'requests'>): Promise<boolean> {
    const known = Object.entries({ ...this.state.requests, [this.mine]: this.request.order });
    const requests = Object.fromEntries(known.sort(([, a], [, b]) => (a < b ? 1 : -1)).slice(0, REQUESTS_REMEMBERED));
    const namespace = this.session.options.stateNamespace;
    const annotations = { [STATE_ANNOTATION]: JSON.stringify({ ...lease, requests }) };
    try {
      const written = await this.call({
        method: this.event ? 'PUT' : 'POST',
        path: this.event ? `${this.path}/${this.name}` : this.path,
        body: {
          metadata: { name: this.name, resourceVersion: this.event?.metadata.resourceVersion, annotations },
          involvedObject: { apiVersion: 'v1', kind: 'Namespace', name: namespace, namespace },
          type: 'Normal',
          reason: 'StackOperation',
          message: `Operation on ${describeOwner(this.asked)}`,
        },
      });
      this.see(written);
      return true;
    } catch (error) {
      if (isMissingNamespace(error)) await this.createNamespace(namespace);
      else if (!hasCode(error, 409)) throw error;
      await this.read();
      // The conflict may be with our own first attempt, whose answer was lost.
      return this.event?.metadata.annotations?.[STATE_ANNOTATION] === annotations[STATE_ANNOTATION];
    }
  }

  private async read(): Promise<void> {
    this.see(await this.call({ path: `${this.path}/${this.name}` }).catch(ignoreNotFound));
  }

  private see(event: KubeObject | undefined): void {
    this.event = event;
    this.state = stateIn(event);
  }

  private async createNamespace(name: string): Promise<void> {
    await this.call({ method: 'POST', path: '/api/v1/namespaces', body: { metadata: { name } } }).catch((error) => {
      if (!hasCode(error, 409)) throw error;
    });
  }

  private async call(request: ApiRequest): Promise<KubeObject> {
    const { client } = this.session;
    const sentAt = monotonicMs();
    const timeoutMs = RENEW_MS + Math.min(this.roundTripMs, LEASE_MS);
    return client
      .outsideBatch(() => client.json<KubeObject>({ ...request, timeoutMs }))
      .finally(() => (this.roundTripMs = monotonicMs() - sentAt));
  }
}

function stateIn(event: KubeObject | undefined): State {
  try {
    return { requests: {}, ...(JSON.parse(event?.metadata.annotations?.[STATE_ANNOTATION] ?? '{}') as object) };
  } catch {
    return { requests: {} };
  }
}

function lockName(owner: Owner): string {
  return `turn-${ownerKey(owner)}`;
}
