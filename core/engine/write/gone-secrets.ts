import { isDeepStrictEqual } from 'node:util';
import { mapChildren } from '../../basics/tree';
import { about } from '../../contract/failure';
import { field, type KubeObject } from '../../objects/object';
import { findPlaceholders } from '../../secrets/placeholders';
import type { Item } from '../claims/item';
import type { Write } from '../session/driver';
import type { Session } from '../session/session';
import { render, type Values } from './render';

/**
 * Renders `source` for a write. Where an undo needs a secret that is gone, each field that depends on it keeps its live
 * value, and the reply says so. Undefined if there is then no object to take those values from.
 */
export async function renderFor(
  session: Session,
  write: Omit<Write, 'object'>,
  source: Item,
  values: Values,
): Promise<Pick<Write, 'object' | 'lacksSecrets'> | undefined> {
  const sources = values.unread.size > 0 ? [source, ...values.configurationOf(source)] : [];
  const needed = findPlaceholders(sources.map(({ wanted }) => wanted.content)).secrets;
  const lacking = [...values.unread].filter(([name]) => needed.has(name));
  if (lacking.length === 0) return { object: await render(session, source, values) };

  const filledWith = (filler: string): Promise<KubeObject> => {
    const secrets = new Map([...values.secrets, ...lacking.map(([name]) => [name, filler] as const)]);
    return render(session, source, { ...values, secrets });
  };
  // A release's earlier values are in its own history.
  if (source.members) return { object: await filledWith(''), lacksSecrets: true };

  const { SecretGone } = await import('../../aws/secrets');
  for (const [name, error] of lacking) {
    if (!(error instanceof SecretGone)) throw about(`Secrets.${name}`, error);
    session.leave(write.item.address, `what it had from Secrets.${name} cannot be restored, as ${error.problem}`);
  }
  const live = await session.objects.read(write.item.address);
  // Two renderings show every field that a secret reaches, also through base64 or a checksum.
  return live && { object: whereEqual(await filledWith('AAAA'), await filledWith('BBBB'), live) as KubeObject };
}

/** `one`, with the live value wherever `other` differs from it. Items of a list are matched by name if they have one. */
function whereEqual(one: unknown, other: unknown, live: unknown): unknown {
  if (isDeepStrictEqual(one, other)) return one;
  if (typeof one === 'string') return live;
  const merged = mapChildren(one, [], (child, step) => {
    const name = field(child, 'name');
    const named = Array.isArray(live) && name !== undefined;
    return whereEqual(
      child,
      field(other, step),
      named ? live.find((item) => field(item, 'name') === name) : field(live, step),
    );
  });
  return Array.isArray(merged) ? merged.filter((item) => item !== undefined) : merged;
}
