import { isDeepStrictEqual } from 'node:util';
import type { Mapping } from '../../contract/schema';
import { CRD, groupKind, JOB, type Kind } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';

/** A change that Kubernetes cannot take back. */
interface OneWay {
  readonly kinds: readonly string[];
  readonly path: readonly string[];
  /** What an undo puts at the path in place of the template's value. Without it, the whole object is left alone. */
  readonly instead?: (live: KubeObject, wanted: unknown, present: unknown) => unknown;
  /** Completes "it keeps ...". */
  readonly keeps: (present: unknown) => string;
}

type Version = { name: string; storage: boolean };

const CLAIM = ['/PersistentVolumeClaim'];
const asItIs: OneWay['instead'] = (_live, _wanted, present) => present;
const ifUnset: OneWay['instead'] = (_live, wanted, present) => wanted ?? present;

const ONE_WAY: readonly OneWay[] = [
  {
    kinds: CLAIM,
    path: ['spec', 'resources', 'requests', 'storage'],
    instead: asItIs,
    keeps: (size) => `its size of ${size}, as a volume cannot shrink`,
  },
  ...['storageClassName', 'volumeName', 'volumeAttributesClassName'].map((name): OneWay => ({
    kinds: CLAIM,
    path: ['spec', name],
    instead: ifUnset,
    keeps: (value) => `its ${name} ${value}, which cannot be unset`,
  })),
  {
    kinds: [CRD],
    path: ['spec', 'versions'],
    instead: (live, wanted, present) => {
      const stored = field<string[]>(live, 'status', 'storedVersions') ?? [];
      const listed = (wanted ?? []) as Version[];
      const lacking = (present as Version[]).filter(
        ({ name }) => stored.includes(name) && !listed.some((version) => version.name === name),
      );
      return [...listed, ...lacking.map((version) => ({ ...version, storage: false }))];
    },
    keeps: (versions) =>
      `the versions that objects were stored in (${(versions as Version[]).map(({ name }) => name).join(', ')})`,
  },
  {
    kinds: ['/ConfigMap', '/Secret'],
    path: ['immutable'],
    instead: (_live, wanted, present) => present || wanted,
    keeps: () => 'immutable: true, which cannot be unset',
  },
  {
    kinds: [JOB],
    path: ['spec'],
    keeps: () => 'its present pods, as the earlier Job has run and is not started again',
  },
];

const rowsFor = (kind: Kind): OneWay[] => ONE_WAY.filter(({ kinds }) => kinds.includes(groupKind(kind)));

export function hasOneWayChanges(kind: Kind): boolean {
  return rowsFor(kind).length > 0;
}

/** Whether two versions of an object ask for the same in all that cannot be taken back. */
export function isSameOneWay(one: KubeObject, other: KubeObject | undefined): boolean {
  return !!other && rowsFor(one).every(({ path }) => isDeepStrictEqual(field(one, ...path), field(other, ...path)));
}

export interface Concession {
  /** What to send instead. Absent if nothing is to be sent. */
  readonly object?: KubeObject;
  readonly why: string;
}

/** What an undo does about an object that the server has refused. Undefined if no row explains the refusal. */
export function concessionFor(wanted: KubeObject, live: KubeObject): Concession | undefined {
  const object = structuredClone(wanted);
  const kept: string[] = [];
  for (const { path, instead, keeps } of rowsFor(live)) {
    const [asked, present] = [field(wanted, ...path), field(live, ...path)];
    if (!instead) return { why: `it keeps ${keeps(present)}` };
    const value = instead(live, asked, present);
    const parent = field<Mapping>(object, ...path.slice(0, -1));
    if (!parent || isDeepStrictEqual(value, asked)) continue;
    parent[path.at(-1) as string] = value;
    kept.push(keeps(present));
  }
  return kept.length > 0 ? { object, why: `it keeps ${kept[0]}` } : undefined;
}

/** Why a request that starts no Job does not create this object where it is missing. */
export function whyNotCreatedAgain(object: KubeObject): string | undefined {
  return groupKind(object) === JOB && !field(object, 'spec', 'suspend')
    ? 'it has run, and is not started again'
    : undefined;
}
