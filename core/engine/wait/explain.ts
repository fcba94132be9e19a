import { displayName, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import type { Item } from '../claims/item';
import type { Unfinished } from '../session/report';
import type { Session } from '../session/session';
import { diagnose } from './diagnose';

const EXPLAINED = 3;
/** The report names every unready object, and has the pods, events and logs of this many. */
const EXAMINED = 12;

interface Circumstances {
  /** For a wait that timed out: when it began. */
  readonly since?: number;
  /** What else was unready. It goes only into the report. */
  readonly also?: readonly Unfinished[];
}

/** The reason for a wait that failed or timed out. `items` are all those of the resource. */
export async function explain(
  session: Session,
  unfinished: readonly Unfinished[],
  items: readonly Item[],
  { since, also = [] }: Circumstances,
): Promise<string> {
  const after = since === undefined ? '' : ` after ${duration(Date.now() - since)}`;
  const fallback = since === undefined ? '' : 'Check its controller, or raise ServiceTimeout if it needs longer.';
  // Something that merely does not exist yet is more often an effect than the cause.
  const sorted = [...unfinished].sort((a, b) => Number(!a.object) - Number(!b.object));
  const named = new Set(sorted.map(({ address }) => identity(address)));
  const rest = also.filter(({ address }) => !named.has(identity(address)));
  const causes = await examine(session.inGrace(0.5), [...sorted, ...rest], items);
  const reasons = sorted
    .slice(0, EXPLAINED)
    .map(({ address, message }, index) =>
      `${displayName(address)}: ${message.replace(/\.$/, '')}${after}. ${causes[index] || fallback}`.trim(),
    );
  const others = sorted.slice(EXPLAINED).map(({ address }) => displayName(address));
  return [...reasons, ...(others.length > 0 ? [`Also not ready: ${others.join(', ')}.`] : [])].join(' ');
}

async function examine(session: Session, unfinished: readonly Unfinished[], items: readonly Item[]): Promise<string[]> {
  const all = [...unfinished, ...unfinished.flatMap(({ members }) => members?.unready ?? [])];
  all.forEach((one) => session.options.report?.add(one));
  const own = ownObjects(items, unfinished);
  return Promise.all(
    all.slice(0, EXAMINED).map((one) => own.then((objects) => diagnose(session, one, objects)).catch(() => '')),
  );
}

/** The objects of a resource, with the members of its releases that are unfinished. */
export async function ownObjects(
  items: readonly Item[],
  unfinished: readonly Pick<Unfinished, 'members'>[],
): Promise<KubeObject[]> {
  const members = await Promise.all(unfinished.map(async (one) => one.members?.all() ?? []));
  return [...items.map(objectOf), ...members.flat()];
}

function objectOf({ address: { apiVersion, kind, name, namespace }, wanted: { content } }: Item): KubeObject {
  return { ...content, apiVersion, kind, metadata: { name, namespace } };
}

function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 120 ? `${seconds}s` : `${Math.round(seconds / 60)}m`;
}
