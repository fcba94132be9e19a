import type { Item } from '../claims/item';
import type { Awaited, Observation } from '../session/driver';
import type { Session } from '../session/session';
import { ownObjects } from './explain';
import { hasQuotation, Quoter } from './quoter';

/** The redacted forms of the messages that an item has had. A Secret is read again only for a new message. */
const known = new WeakMap<Awaited, Map<string, string>>();

/** An observation without the Secrets that a condition or status may quote. `items` are all those of the resource. */
export async function redacted(
  session: Session,
  awaited: Awaited,
  seen: Observation,
  items: readonly Item[],
): Promise<Observation> {
  if (seen.state === 'ready') return seen;
  const forms = known.get(awaited) ?? new Map<string, string>();
  known.set(awaited, forms);
  const unready = seen.members?.unready ?? [];
  const fresh = [seen, ...unready].filter(({ message }) => hasQuotation(message) && !forms.has(message));
  if (fresh.length > 0) {
    const objects = fresh.flatMap(({ object }) => object ?? []);
    const quoter = await Quoter.of(session.inGrace(0.3), objects, await ownObjects(items, [seen]));
    for (const { message } of fresh) forms.set(message, quoter.verdict(message));
  }
  const hidden = <T extends { message: string }>(one: T): T => ({
    ...one,
    message: forms.get(one.message) ?? one.message,
  });
  return { ...hidden(seen), members: seen.members && { ...seen.members, unready: unready.map(hidden) } };
}
