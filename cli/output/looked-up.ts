import type { Claim } from '../../core/engine/claims/claim';
import type { Session } from '../../core/engine/session/session';
import { identity } from '../../core/objects/identity';
import { parentOf } from '../../core/objects/marks';
import type { KubeObject } from '../../core/objects/object';
import { staleScalarsOf } from '../../core/plan/lookups';
import { Redactor } from '../../core/secrets/redact';

/**
 * The values that charts have read from Secrets during this command. They are kept apart from the sink, because a Secret
 * also holds plain words, such as a user name, that are the names of objects.
 */
export const lookedUp = new Redactor();

/** Whether a text in one of these objects may hold what its chart reads from a Secret, or once read. */
export async function lookupsIn(
  session: Session,
  objects: readonly KubeObject[],
  claims: readonly Claim[],
): Promise<(text: string) => boolean> {
  const releases = new Map(objects.flatMap((one) => parentOf(one) ?? []).map((one) => [identity(one), one]));
  const stale = new Set<string>();
  for (const release of releases.values()) {
    for (const scalar of await staleScalarsOf(session, release, claims)) stale.add(scalar);
  }
  return (text) => stale.has(text) || lookedUp.redact(text) !== text;
}
