// The observer judges the engine, so it imports nothing from core/, lambda/ or cli/, and reads no claim or mark.
import type { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { type Change, currentRevision, type Scope, type Seen, Watch } from './watch';

/** An object of a template, with its namespace filled in. */
export interface Listed {
  object: Seen;
  retain?: boolean;
  /** Its resource has `Adopt: Own`. */
  own?: boolean;
}

/** What holds from one revision of the API server on. */
interface Period {
  from: number;
  /** Each stack's last committed template. */
  committed: Record<string, Listed[]>;
  /** The keys of objects that no stack created, by UID. */
  others: Record<string, string>;
  retained: string[];
  /** The keys of what the running operation may delete, by `Prune: Immediate` or `recreate`. */
  consented: string[];
  /** What an autoscaler has set, by the workload's key. */
  scaled: Record<string, { uid: string; replicas: number }>;
}

const DISPOSABLE = new Set([
  ...['Deployment', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job', 'CronJob', 'Pod'],
  ...['HorizontalPodAutoscaler', 'PodDisruptionBudget', 'NetworkPolicy', 'ResourceQuota', 'LimitRange'],
  ...['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'APIService'],
  ...['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'],
  ...['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
]);

export function isDisposable({ kind, spec }: Seen) {
  if (kind !== 'StatefulSet') return DISPOSABLE.has(kind);
  return !spec.volumeClaimTemplates?.length || spec.persistentVolumeClaimRetentionPolicy?.whenDeleted !== 'Delete';
}

const keyOf = ({ kind, metadata: { namespace, name } }: Pick<Seen, 'kind' | 'metadata'>) =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

/** Watches the API server, and notes each deletion, by anyone, of something that had to stay. */
export class Observer {
  private readonly periods: Period[] = [
    { from: 0, committed: {}, others: {}, retained: [], consented: [], scaled: {} },
  ];
  private readonly changes: Change[] = [];
  private readonly watches: Watch[];

  /** The client must be the observer's own, as each scope keeps one of its connections. */
  constructor(
    private readonly kube: KubeAdmin,
    scopes: Scope[],
  ) {
    this.watches = scopes.map((scope) => new Watch(kube, scope, (change) => this.changes.push(change)));
  }

  /** Gives all that is there. Throws if anything was lost since the last look. The first look starts the watches. */
  async look(): Promise<Seen[]> {
    const live = await Promise.all(this.watches.map((watch) => watch.catchUp()));
    const losses = new Set(this.changes.splice(0).flatMap((change) => this.lossIn(change) ?? []));
    if (losses.size > 0) throw new Error(`The observer saw a loss: ${[...losses].join(' ')}`);
    return live.flat();
  }

  /** Someone who is not a stack has created this. */
  madeByOthers(object: Seen) {
    return this.change(({ others }) => (others[object.metadata.uid] = keyOf(object)));
  }

  /** Its creator is about to delete this. */
  givenUp(object: Seen) {
    return this.change(({ others }) => delete others[object.metadata.uid]);
  }

  /** An autoscaler has just scaled this workload. */
  scaled(workload: Seen, replicas: number) {
    return this.change(({ scaled }) => (scaled[keyOf(workload)] = { uid: workload.metadata.uid, replicas }));
  }

  /** An operation is about to try this template. */
  attempt(template: Listed[], consented: Seen[] = []) {
    const kept = template.filter(
      ({ object, retain }) => retain || object.metadata.annotations?.['helm.sh/resource-policy'] === 'keep',
    );
    return this.change((period) => {
      period.retained = [...new Set([...period.retained, ...kept.map(({ object }) => keyOf(object))])];
      period.consented = consented.map(keyOf);
    });
  }

  /** The root's cleanup is about to begin. A stack's deletion commits the empty template. */
  commit(stack: string, template: Listed[]) {
    return this.change(({ committed, others, scaled }) => {
      committed[stack] = template;
      const owned = template.filter(({ own }) => own).map(({ object }) => keyOf(object));
      for (const [uid, key] of Object.entries(others)) if (owned.includes(key)) delete others[uid];
      const listed = Object.values(committed).flatMap((all) => all.map(({ object }) => keyOf(object)));
      for (const key of Object.keys(scaled)) if (!listed.includes(key)) delete scaled[key];
    });
  }

  private async change(edit: (period: Period) => unknown) {
    const from = await currentRevision(this.kube);
    const period = { ...structuredClone(this.periods.at(-1)!), from };
    edit(period);
    this.periods.push(period);
  }

  private lossIn({ object, revision, isDeletion }: Change): string | undefined {
    const { committed, others, retained, consented, scaled } = this.periods.findLast(({ from }) => from < revision)!;
    const [key, { uid }] = [keyOf(object), object.metadata];
    if (!isDeletion) {
      const set = scaled[key];
      const isCut = set?.uid === uid && object.spec.replicas < set.replicas;
      return isCut ? `${key} was scaled to ${object.spec.replicas}, from an autoscaler's ${set.replicas}.` : undefined;
    }
    if (uid in others) return `${key} was deleted, though no stack created it.`;
    if (retained.includes(key)) return `${key} was deleted, though it is retained.`;
    const isWanted = Object.values(committed)
      .flatMap((template) => template.map((listed) => listed.object))
      .filter((listed) => !consented.includes(keyOf(listed)))
      .some((listed) => [keyOf(listed), ...volumeClaimsOf(listed, scaled[keyOf(listed)]?.replicas)].includes(key));
    return isWanted && !isDisposable(object) ? `${key} was deleted, though the committed template has it.` : undefined;
  }
}

/** The keys of the volume claims that a StatefulSet's replicas have. */
function volumeClaimsOf({ metadata, spec }: Seen, replicas = spec?.replicas ?? 1): string[] {
  return (spec?.volumeClaimTemplates ?? []).flatMap((template) =>
    Array.from({ length: replicas }, (_, ordinal) => {
      const name = `${template.metadata.name}-${metadata.name}-${ordinal}`;
      return keyOf({ kind: 'PersistentVolumeClaim', metadata: { namespace: metadata.namespace, name } });
    }),
  );
}
