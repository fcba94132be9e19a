import type { Doomed } from '../engine/delete/remove';
import type { Session } from '../engine/session';
import { addressOf, identity } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import { goesWith, objectsIn } from './members';
import { storedIn } from './release';
import { hasSucceeded, recordOf } from './storage';

/**
 * What is left of a release's objects and is not `wanted`. Helm looks at one revision, but a failed upgrade leaves
 * objects of two, so this goes back to the last that succeeded.
 */
export async function leftoversOf(
  session: Session,
  release: KubeObject,
  wanted: readonly KubeObject[] = [],
): Promise<Doomed[]> {
  const listed: KubeObject[] = [];
  for (const revision of storedIn(release).history) {
    const manifest = (await recordOf(session, revision))?.manifest;
    listed.push(...(await objectsIn(session, manifest, release.metadata.namespace as string)));
    if (hasSucceeded(revision)) break;
  }
  const addresses = new Map(listed.map(addressOf).map((address) => [identity(address), address]));
  for (const object of wanted) addresses.delete(identity(addressOf(object)));
  return [...(await session.objects.readMany([...addresses.values()], 'metadata')).values()]
    .filter((live) => goesWith(release, live))
    .map((live) => ({ live, item: { address: addressOf(live), entry: 'release', mode: 'Apply' } }));
}
