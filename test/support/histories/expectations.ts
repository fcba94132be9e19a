import {
  ANNEX,
  CHARTED,
  DATABASE,
  FOREIGN,
  FROZEN,
  KEPT,
  labelsOf,
  objectOf,
  releaseOf,
  RETAINED,
  SPACE,
  VAULT,
  WIDGETS,
} from './catalogue';
import { chartedIn, type Design, isRelease, namesIn, type Setting, versionsIn } from './design';
import { NEIGHBOUR } from './neighbours';
import { isDisposable } from './observer';
import { TENANT } from './tenant';
import type { Seen } from './watch';

export type Live = Record<string, Seen>;

/** One operation of the stack, from its first attempt until it is at rest. */
export interface Operation {
  attempted: Design;
  committed: boolean;
  /** The function could see that rollback was off, in at least one attempt. */
  rollbackOff?: boolean;
  /** The logical ids that were sent an Update. */
  updated?: Set<string>;
  /** The reasons of all replies, unless a kill may have lost one. */
  said?: string;
}

const historyOf = (name: string) => `latest revision of ${name}`;
const withHistory = (name: string) => (CHARTED.map(releaseOf).includes(name) ? [name, historyOf(name)] : [name]);

/** What the templates say must be in the cluster, and what may be there besides. The observer says what must not go. */
export class Expectations {
  /** The last committed template. */
  design: Design = {};
  live: Live = {};
  /** Names of objects that are still someone else's. */
  private readonly theirs: Set<string>;
  /** What each resource removed while rollback was off. It may stay until that resource's next event. */
  private readonly parked = new Map<string, string[]>();
  /** UIDs of objects that have had a reason to outlast their template. Nothing need come back for them. */
  private readonly stayed = new Set<string>();
  /** UIDs of objects that have at some time been in no template. */
  private readonly lingered = new Set<string>();

  constructor(
    private readonly setting: Setting,
    private readonly canAsk: boolean,
  ) {
    this.theirs = new Set(setting.CreateNamespace ? [] : FOREIGN);
  }

  /** Whether anything has outlasted its template, other than by `retain`. */
  get hasLeftovers() {
    return this.stayed.size > 0;
  }

  /** The design names an object that exists outside the stack, without Adopt. */
  isRefused(next: Design) {
    const unheld = [...this.theirs].filter((name) => !(name in versionsIn(this.design)));
    return Object.values(next).some(({ objects, adopt }) => !adopt && unheld.some((name) => name in objects));
  }

  /** With rollback off, such a design is refused. */
  scalesDown(next: Design) {
    const version = versionsIn(next)[DATABASE];
    return (
      version !== undefined &&
      objectOf(DATABASE, version, this.setting).spec.replicas < this.live[DATABASE]?.spec.replicas
    );
  }

  /** A scale-down is refused if the StatefulSet's giver has just pruned it, as no cleanup then follows. */
  mayNeedImmediate(next: Design) {
    return this.scalesDown(next) && this.giversOf(DATABASE, next).some(({ immediate }) => immediate);
  }

  /** Whether it depends on the order of events if the stack still holds this object when its taker runs. */
  mayNeedAdopt(name: string, next: Design) {
    if (!FOREIGN.includes(name)) return false;
    return this.stayed.has(this.live[name]?.metadata.uid) || this.isParked(name) || this.isConsented(name, next);
  }

  /** The template has asked for the loss of this object or its volumes, by `recreate` or `Prune: Immediate`. */
  isConsented(name: string, attempted: Design) {
    if (name === SPACE) return false;
    const isEdited = versionsIn(this.design)[name] !== versionsIn(attempted)[name];
    if (name === FROZEN && isEdited) return true;
    const scales = (part) => part.immediate && DATABASE in part.objects;
    if (name === DATABASE && isEdited && Object.values(attempted).some(scales)) return true;
    return this.giversOf(name, attempted).some(({ immediate }) => immediate);
  }

  /** Compares the cluster with the templates. `needs` are the Namespaces and CRDs in which others have objects. */
  check(objects: Seen[], operation: Operation, needs: string[]) {
    const [before, now] = [this.live, this.byName(objects)];
    const settled = operation.committed ? operation.attempted : this.design;
    const expected = new Set([...Object.values(settled).flatMap(namesIn).flatMap(withHistory)]);
    if (this.setting.CreateNamespace && Object.keys(settled).length > 0) expected.add(SPACE);
    if (operation.committed) this.noteAdoptions(settled);
    this.notePostponed(operation, settled);
    this.noteStayers(now, expected, needs, operation);

    const outlivesStack = (name: string) => this.theirs.has(name) || name === RETAINED || name === KEPT;
    const mayBeThere = (name: string) =>
      outlivesStack(name) || this.isParked(name) || this.stayed.has(now[name].metadata.uid);
    for (const name of needs) expected.add(name);
    const names = Object.keys(now).filter((name) => expected.has(name) || !mayBeThere(name));
    expect(names.sort()).toEqual([...expected].sort());

    for (const [name, version] of Object.entries(versionsIn(settled))) {
      // Kubernetes, Helm and the provider add labels of their own, which have a prefix.
      const labels = Object.entries(now[name].metadata.labels ?? {}).filter(([key]) => !/\/|^app$/.test(key));
      // With rollback off, the fields of the resource that an object has left go with that resource's next event.
      // An object that has stayed and is taken back has no such resource any longer.
      const compared = labels.filter(
        ([key]) => !(this.isParked(name) || this.lingered.has(now[name].metadata.uid)) || key in labelsOf(version),
      );
      expect({ name, labels: Object.fromEntries(compared) }).toEqual({ name, labels: labelsOf(version) });
    }
    // An adoption is undone. Only the stack can tell that the Delete of a Create is its rollback.
    const isUndone = !operation.committed && !operation.rollbackOff && this.canAsk;
    for (const name of [...this.theirs].filter(
      (one) => isUndone && before[one] && !expected.has(one) && !this.isParked(one),
    )) {
      expect({ name, version: now[name].metadata.labels?.version }).toEqual({
        name,
        version: before[name].metadata.labels?.version,
      });
    }
    for (const name of CHARTED.map(releaseOf).filter((one) => expected.has(one))) {
      expect(now[historyOf(name)].metadata.labels).toMatchObject({ name, status: 'deployed' });
    }
    const held = Object.values(this.design).flatMap(namesIn);
    for (const name of Object.keys(before)) {
      const wasHeld = held.includes(name) || name === SPACE || needs.includes(name);
      if (outlivesStack(name) || (wasHeld && now[name] && !this.mayBeRecreated(name, operation))) {
        expect({ name, uid: now[name]?.metadata.uid }).toEqual({ name, uid: before[name].metadata.uid });
      }
    }
    for (const [name, { metadata }] of Object.entries(now))
      if (!(name in versionsIn(settled))) this.lingered.add(metadata.uid);
    [this.design, this.live] = [settled, now];
  }

  /** What `Adopt: Own` took is the stack's now. If the stack had it already, or cannot be asked, it may stay too. */
  private noteAdoptions(settled: Design) {
    const owned = Object.values(settled).flatMap((part) => (part.adopt === 'Own' ? namesIn(part) : []));
    for (const name of owned.filter((one) => this.theirs.delete(one))) {
      const wasHeld = name in versionsIn(this.design) || this.isParked(name);
      if (wasHeld || !this.canAsk) this.stayed.add(this.live[name].metadata.uid);
    }
  }

  private notePostponed({ attempted, committed, rollbackOff, updated }: Operation, settled: Design) {
    for (const id of this.parked.keys()) if (!settled[id] || (committed && updated?.has(id))) this.parked.delete(id);
    if (!rollbackOff) return;
    for (const [id, part] of Object.entries(committed ? this.design : attempted).filter(([one]) => settled[one])) {
      // A release that has lost its name waits as a whole.
      const isWhole = chartedIn(part) !== chartedIn(settled[id]);
      const removed = namesIn(part).filter((name) => !namesIn(settled[id]).includes(name));
      const waiting = removed.filter((name) => isWhole || !this.isDisposable(name)).flatMap(withHistory);
      this.parked.set(id, [...(this.parked.get(id) ?? []), ...waiting]);
    }
  }

  /** An owner may stay for its dependent, and a Namespace or CRD for what is in it. A reply must then name it. */
  private noteStayers(now: Live, expected: Set<string>, needs: string[], { said }: Operation) {
    const owners = [...Object.values(this.live), ...Object.values(now)]
      .flatMap(({ metadata }) => metadata.ownerReferences ?? [])
      .map(({ uid }) => uid);
    const isOccupied = RETAINED in now || KEPT in now;
    for (const [name, { metadata }] of Object.entries(now).filter(([one]) => !expected.has(one))) {
      const isNeeded = needs.includes(name) || name === VAULT || (name === SPACE && isOccupied);
      if (!isNeeded && !owners.includes(metadata.uid)) continue;
      const hasJustLeft = name in versionsIn(this.design) && !this.isParked(name);
      const fullName = metadata.namespace ? `${metadata.namespace}/${metadata.name}` : metadata.name;
      if (hasJustLeft && said !== undefined) expect(said).toContain(fullName);
      this.stayed.add(metadata.uid);
    }
  }

  private isParked(name: string) {
    return [...this.parked.values()].some((names) => names.includes(name));
  }

  private isDisposable(name: string) {
    return isDisposable(objectOf(name, 0, this.setting));
  }

  /** What is disposable goes at once if it leaves a chart, or any resource while rollback is off. */
  private mayBeRecreated(name: string, { attempted, rollbackOff }: Operation) {
    const goesAtOnce = this.giversOf(name, attempted).some((part) => rollbackOff || chartedIn(part));
    return this.isConsented(name, attempted) || (goesAtOnce && this.isDisposable(name));
  }

  /** The resources whose Update or upgrade drops this object, as they are in the attempted template. */
  private giversOf(name: string, attempted: Design) {
    const [id, part] = Object.entries(this.design).find(([, one]) => namesIn(one).includes(name)) ?? [];
    if (!id || !part) return [];
    const upgraded = isRelease(id) && Object.values(attempted).find((other) => chartedIn(other) === chartedIn(part));
    return [attempted[id], upgraded].filter((one) => one && !namesIn(one).includes(name)) as Design[string][];
  }

  private byName(objects: Seen[]): Live {
    const live: Live = {};
    const revision = ({ metadata }: Seen) => Number(metadata.labels?.version) || 0;
    for (const object of objects.toSorted((a, b) => revision(a) - revision(b))) {
      const { name, labels } = object.metadata;
      const wide = [SPACE, ANNEX, WIDGETS].find((one) => objectOf(one, 0, this.setting).metadata.name === name);
      const isOthers = [NEIGHBOUR, TENANT, 'kube-root-ca.crt'].includes(name) || /^data-(db|queue)-/.test(name);
      if (isOthers || (wide === SPACE && !this.setting.CreateNamespace)) continue;
      live[wide ?? (labels?.owner === 'helm' ? historyOf(labels.name) : name)] = object;
    }
    return live;
  }
}
