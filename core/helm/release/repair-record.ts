import type { Session } from '../../engine/session/session';
import { addressOf, idOf } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { isAddressable } from '../../objects/parse';
import { documentsOf, parseRendered } from '../record/manifest';
import { renderedObjects } from '../record/members';
import { readRelease, storedIn } from '../record/release';
import { recordOf, type ReleaseRecord, type Revision, rewrite } from '../record/storage';

// Helm goes by its records, not by the cluster. These put a record right where Helm would stop, or do harm.

/** The key's value, in YAML of any style and in JSON. */
const API_VERSION = /(?<=apiVersion["']?:\s*["']?)[\w./-]+/g;

/**
 * Helm can neither upgrade nor uninstall a release that lists an object for which it can make no request: one without a
 * usable name, or of a kind or API version that the cluster has lost.
 */
export async function repairUnreachableObjects(session: Session, release: KubeObject): Promise<void> {
  const { history, latest } = storedIn(release);
  for (const revision of history.filter((one) => one === latest || one.status === 'deployed')) {
    await editManifest(session, revision, async (text) => {
      const [object] = parseRendered(text);
      const served = object && isAddressable(object) ? await session.discovery.find(object) : undefined;
      if (!object || served?.apiVersion === object.apiVersion) return text;
      if (!served) return '';
      return text.replace(API_VERSION, (written) => (written === object.apiVersion ? served.apiVersion : written));
    });
  }
}

/** A rollback refuses an object of its target that exists although the latest revision does not list it. */
export async function listSurvivors(
  session: Session,
  release: KubeObject,
  target: ReleaseRecord | undefined,
): Promise<void> {
  const { latest, record } = storedIn(release);
  const listed = new Set((await renderedObjects(session, record.manifest, namespaceOf(release))).map(idOf));
  const manifest = target?.manifest;
  const live = await liveObjectsOf(session, release, manifest);
  let survivors = '';
  for (const text of documentsOf(manifest)) {
    if ((await live(text)).some((one) => !listed.has(idOf(one)))) survivors += text;
  }
  if (survivors) await rewrite(session, latest, (stored) => void (stored.manifest = survivors + stored.manifest));
}

/** Takes hooks out of the latest revision's uninstall: all, or those that an interrupted one has finished. */
export async function dropDeleteHooks(session: Session, release: KubeObject, which: 'all' | 'finished'): Promise<void> {
  const now = await readRelease(session, addressOf(release));
  if (!now || storedIn(now).record.hooks.length === 0) return;
  await rewrite(session, storedIn(now).latest, ({ hooks, info }) => {
    for (const hook of hooks) {
      const { phase, started_at: startedAt = '' } = hook.last_run ?? {};
      const isFinished = phase === 'Succeeded' && Date.parse(startedAt) >= Date.parse(info.deleted ?? '');
      const dropped = which === 'all' ? ['pre-delete', 'post-delete'] : isFinished ? ['pre-delete'] : [];
      hook.events = hook.events.filter((event) => !dropped.includes(event));
    }
  });
}

async function editManifest(
  session: Session,
  revision: Revision,
  edit: (text: string) => Promise<string>,
): Promise<void> {
  const before = (await recordOf(session, revision))?.manifest ?? '';
  let after = '';
  for (const text of documentsOf(before)) after += await edit(text);
  if (after === before) return;
  await rewrite(session, revision, (stored) => void (stored.manifest = after));
  session.options.log({ action: 'repaired', object: `Secret ${revision.secret.metadata.name}` });
}

/** Reads a manifest's objects at once, and then gives those of each of its documents. */
async function liveObjectsOf(
  session: Session,
  release: KubeObject,
  manifest: string | undefined,
): Promise<(document: string) => Promise<KubeObject[]>> {
  const listedIn = (text: string | undefined): Promise<KubeObject[]> =>
    renderedObjects(session, text, namespaceOf(release));
  const live = await session.objects.readMany((await listedIn(manifest)).map(addressOf), 'metadata');
  return async (document) => (await listedIn(document)).flatMap((object) => live.get(idOf(object)) ?? []);
}

const namespaceOf = (release: KubeObject): string => release.metadata.namespace as string;
