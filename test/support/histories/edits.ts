import { CHARTED, mayBeMember } from './catalogue';
import { chartedIn, type Design, isRelease, type Part, versionsIn } from './design';
import type { Dice } from './dice';

// Few, so that a logical id comes back after it was removed.
const LOGICAL_IDS = ['One', 'Two', 'Three', 'Four', 'Five', 'Six'];
const RELEASE_IDS = ['ReleaseOne', 'ReleaseTwo', 'ReleaseThree'];
const MOST_RESOURCES = 4;
const ADOPT = [false, false, true, 'Own'] as const;

/** Changes a design as a user edits a template. Each edit says what it did, or nothing if it does not apply. */
export class Editor {
  private version = 0;

  constructor(
    private readonly dice: Dice,
    private readonly names: readonly string[],
    private readonly withReleases: boolean,
  ) {}

  edit(design: Design): string {
    const { add, change, remove, move, swap, rename, drop, configure, install, renameRelease } = this;
    const edits = [add, add, add, add, add, change, change, remove, move, move, move, swap, rename, drop, configure];
    if (this.withReleases) edits.push(install, install, install, renameRelease, rename, change);
    for (;;) {
      const done = this.dice.pick(edits).call(this, design);
      if (done) return done;
    }
  }

  private add(design: Design) {
    const name = this.freeName(design, this.names);
    if (!name) return undefined;
    const [id, part] = this.destination(design, name);
    part.objects[name] = ++this.version;
    return `add ${name} to ${id}`;
  }

  private change(design: Design) {
    const [id, part, name] = this.someObject(design);
    if (!name) return undefined;
    part.objects[name] = ++this.version;
    return `edit ${name} in ${id}`;
  }

  private remove(design: Design) {
    const [id, part, name] = this.someObject(design);
    if (!name || CHARTED.includes(name)) return undefined;
    delete part.objects[name];
    return `remove ${name} from ${id}`;
  }

  private move(design: Design) {
    const [from, source, name] = this.someObject(design);
    if (!name || CHARTED.includes(name)) return undefined;
    const [to, target] = this.destination(design, name);
    if (from === to) return undefined;
    target.objects[name] = this.dice.oneIn(3) ? source.objects[name] : ++this.version;
    delete source.objects[name];
    return `move ${name} from ${from} to ${to}`;
  }

  private swap(design: Design) {
    const [[one, first, given], [two, second, taken]] = [this.someObject(design), this.someObject(design)];
    if (!given || !taken || one === two || CHARTED.includes(given) !== CHARTED.includes(taken)) return undefined;
    if ([one, two].some(isRelease) && !CHARTED.includes(given) && ![given, taken].every(mayBeMember)) return undefined;
    delete first.objects[given];
    delete second.objects[taken];
    [first.objects[taken], second.objects[given]] = [++this.version, ++this.version];
    return `swap ${given} of ${one} with ${taken} of ${two}`;
  }

  private install(design: Design) {
    if (Object.keys(design).filter(isRelease).length === RELEASE_IDS.length - 1) return undefined;
    const [id, name] = [this.freeId(design, RELEASE_IDS), this.freeName(design, CHARTED)];
    design[id] = { objects: { [name]: ++this.version }, rank: this.dice.below(2) };
    return `install ${name} as ${id}`;
  }

  private renameRelease(design: Design) {
    const id = this.dice.pick(Object.keys(design).filter(isRelease));
    if (!id) return undefined;
    const name = this.freeName(design, CHARTED);
    delete design[id].objects[chartedIn(design[id])!];
    design[id].objects[name] = ++this.version;
    return `change the release of ${id} to ${name}`;
  }

  private rename(design: Design) {
    const [from, part] = this.someObject(design);
    if (!from) return undefined;
    const to = this.freeId(design, isRelease(from) ? RELEASE_IDS : LOGICAL_IDS);
    design[to] = part;
    delete design[from];
    return `rename ${from} to ${to}`;
  }

  private drop(design: Design) {
    if (Object.keys(design).length < 2) return undefined;
    const id = this.dice.pick(Object.keys(design));
    delete design[id];
    return `remove ${id}`;
  }

  private configure(design: Design) {
    const [id, part] = this.someObject(design);
    if (!id) return undefined;
    Object.assign(part, {
      rank: this.dice.below(3),
      adopt: this.dice.pick(ADOPT),
      immediate: this.dice.oneIn(isRelease(id) ? 4 : 2),
      elaborate: this.dice.oneIn(2),
    });
    return `configure ${id}`;
  }

  private someObject(design: Design): [string, Part, string] {
    const id = this.dice.pick(Object.keys(design));
    return [id, design[id], this.dice.pick(Object.keys(design[id]?.objects ?? {}))];
  }

  private destination(design: Design, name: string): [string, Part] {
    const release = mayBeMember(name) && this.dice.oneIn(2) && this.dice.pick(Object.keys(design).filter(isRelease));
    if (release) return [release, design[release]];
    const ids = Object.keys(design).filter((id) => !isRelease(id));
    const isNew = ids.length < MOST_RESOURCES && this.dice.oneIn(ids.length + 1);
    const id = isNew ? this.freeId(design, LOGICAL_IDS) : this.dice.pick(ids);
    return [id, (design[id] ??= { objects: {}, rank: this.dice.below(2), adopt: this.dice.pick(ADOPT) })];
  }

  private freeName(design: Design, names: readonly string[]) {
    return this.dice.pick(names.filter((name) => !(name in versionsIn(design))));
  }

  private freeId(design: Design, ids: readonly string[]) {
    return this.dice.pick(ids.filter((id) => !design[id]));
  }
}
