import type { KubeAdmin } from '../../../scripts/local/control-plane/admin';
import { configMap, volumeClaim, withMetadata } from '../entries';
import { eventually } from '../eventually';
import { widget } from '../samples';
import {
  ANNEX,
  AUTOSCALED,
  deployment,
  FOREIGN,
  type Place,
  placed,
  RETAINED,
  SPACE,
  TOKEN,
  WIDGETS,
} from './catalogue';
import type { Dice } from './dice';
import type { Observer } from './observer';
import type { Seen } from './watch';

export const NEIGHBOUR = 'neighbour';

const MOST_REPLICAS = 4;

type Live = Record<string, Seen | undefined>;

const ownerReferenceTo = ({ apiVersion, kind, metadata: { name, uid } }: Seen) => ({ apiVersion, kind, name, uid });

/** What people, applications and controllers do to a stack's objects between its operations. */
export class Neighbours {
  /** What the application last wrote into its Secret. */
  token?: { uid: string; data: { generated: string } };
  /** Each object of theirs, by the Namespace or CRD of the stack that it is in. */
  private readonly residents = new Map<string, Seen>();
  private landlord?: Seen;

  constructor(
    private readonly kube: KubeAdmin,
    private readonly observer: Observer,
    private readonly place: Place,
  ) {}

  /** The Namespaces and CRDs that must stay for them. */
  get needs() {
    return [...this.residents.keys()];
  }

  /** Makes what is there before the stack. */
  async arrive() {
    for (const name of FOREIGN) await this.create(withMetadata(placed(name, 0, this.place), { labels: {} }));
    this.landlord = await this.create(withMetadata(configMap(NEIGHBOUR), { namespace: this.place.Namespace }));
  }

  /** `live` has the template's objects. Says what was done, or nothing if the choice did not apply. */
  act(dice: Dice, live: Live): Promise<string | undefined> {
    const { comeOrGo, writeToken, autoscale, setOwner } = this;
    return dice.pick([comeOrGo, comeOrGo, writeToken, autoscale, autoscale, setOwner]).call(this, dice, live);
  }

  private async comeOrGo(dice: Dice, live: Live) {
    const { Namespace, operatorGroup } = this.place;
    const need = dice.pick([ANNEX, WIDGETS, SPACE].filter((name) => live[name] || this.residents.has(name)));
    if (!need) return undefined;
    const resident = this.residents.get(need);
    if (resident) {
      await this.observer.givenUp(resident);
      await this.kube.delete(resident.apiVersion, resident.kind, resident.metadata.namespace, NEIGHBOUR);
      const now = () => this.kube.get(resident.apiVersion, resident.kind, resident.metadata.namespace, NEIGHBOUR);
      await eventually(async () => expect(await now()).toBeUndefined(), 60_000);
      this.residents.delete(need);
      return `a neighbour leaves ${need}`;
    }
    const owned = this.landlord && dice.oneIn(2) && { ownerReferences: [ownerReferenceTo(this.landlord)] };
    const choices =
      need === WIDGETS
        ? [widget(`${Namespace}.example.com`, NEIGHBOUR, {}, { ...owned })]
        : [volumeClaim(NEIGHBOUR), deployment(NEIGHBOUR), widget(operatorGroup, NEIGHBOUR)];
    const namespace = need === ANNEX ? `${Namespace}-annex` : Namespace;
    const created = await this.create(withMetadata(dice.pick(choices), { namespace }));
    this.residents.set(need, created);
    return `a neighbour puts a ${created.kind} into ${need}`;
  }

  private async writeToken(dice: Dice, { [TOKEN]: secret }: Live) {
    if (!secret) return undefined;
    this.token = { uid: secret.metadata.uid, data: { generated: btoa(String(dice.below(2 ** 30))) } };
    await this.patch(secret, { data: this.token.data });
    return `the application writes into ${TOKEN}`;
  }

  /** The cluster has no metrics, so this writes what the real autoscaler would, under its name. */
  private async autoscale(dice: Dice, live: Live) {
    const workload = dice.pick(AUTOSCALED.flatMap((name) => live[name] ?? []));
    if (!workload || workload.spec.replicas >= MOST_REPLICAS) return undefined;
    const replicas = ++workload.spec.replicas;
    await this.patch(workload, { spec: { replicas } }, '/scale?fieldManager=kube-controller-manager');
    await this.observer.scaled(workload, replicas);
    return `${workload.metadata.name} is scaled to ${replicas}`;
  }

  /** From now on, the garbage collector would delete the dependent with its owner. */
  private async setOwner(dice: Dice, live: Live) {
    const [owner, dependent] = [
      ['a', 'service', 'job'],
      [RETAINED, 'volume'],
    ].map((names) => dice.pick(names.flatMap((name) => live[name] ?? [])));
    if (!owner || !dependent || dependent.metadata.ownerReferences) return undefined;
    dependent.metadata.ownerReferences = [ownerReferenceTo(owner)];
    await this.patch(dependent, { metadata: { ownerReferences: dependent.metadata.ownerReferences } });
    return `${owner.metadata.name} becomes the owner of ${dependent.metadata.name}`;
  }

  private async create(object) {
    const created = (await this.kube.create(object)) as Seen;
    await this.observer.madeByOthers(created);
    return created;
  }

  private async patch(object, patch: object, suffix = '') {
    await this.kube.request('PATCH', (await this.kube.pathOf(object)) + suffix, patch, 'application/merge-patch+json');
  }
}
