import type { Claim } from '../../engine/claims/claim';
import { isRecorded } from '../../engine/claims/holdings';
import { type Item, memberFor, type Ownership } from '../../engine/claims/item';
import { ownerKey } from '../../engine/claims/request';
import { readForRules } from '../../engine/session/lookup';
import type { Session } from '../../engine/session/session';
import { holdsData } from '../../objects/data';
import { addressOf, identity } from '../../objects/identity';
import { belongsTo } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { isSystemObject } from '../../objects/system';
import { renderedObjects } from '../record/members';
import { readRelease, storedIn } from '../record/release';
import { hasSucceeded, LABELS, recordOf } from '../record/storage';
import { isFromChart } from './crds';

/** The members of a release whose claim lists none, from Helm's record. */
export async function inferMembers(session: Session, claim: Claim, item: Item): Promise<Item[]> {
  const release = await readRelease(session, item.address);
  if (!release || !isRecorded({ claim, item }, release)) return [];
  const { history, latest, record: newest } = storedIn(release);
  const namespace = item.address.namespace as string;
  const members = new Map<string, Item>();
  // Another resource may have upgraded it since. A failed upgrade leaves the objects of two revisions.
  const from = history.findIndex(({ labels }) => labels[LABELS.owner] === ownerKey(claim));
  for (const revision of history.slice(Math.max(from, 0))) {
    const record = revision === latest ? newest : await recordOf(session, revision);
    const files = record?.chart?.files?.filter(({ name }) => name.startsWith('crds/')) ?? [];
    const crds = files.map(({ data }) => `---\n${Buffer.from(data ?? '', 'base64')}\n`).join('');
    for (const [manifest, role] of [[record?.manifest], [crds, 'crd']] as const) {
      for (const object of await renderedObjects(session, manifest, namespace)) {
        if (!members.has(identity(addressOf(object))))
          members.set(identity(addressOf(object)), memberFor(item, object, role));
      }
    }
    if (hasSucceeded(revision)) break;
  }

  const live = await readForRules(session, [...members.values()]);
  const times = [newest.info.first_deployed, history.at(-1)?.secret.metadata.creationTimestamp];
  const installedAt = Math.min(
    ...times.map((time) => Math.floor(Date.parse(time ?? '') / 1000) * 1000).filter(Boolean),
  );
  const originOf = ({ wanted }: Item, object: KubeObject): Ownership['origin'] => {
    const isNewer =
      Date.parse(object.metadata.creationTimestamp ?? '') >= installedAt && item.ownership.origin === 'created';
    if (wanted.role === 'crd') return isNewer && isFromChart(object) ? 'created' : 'system';
    if (!belongsTo(item.address, object)) return undefined;
    if (isSystemObject(addressOf(object))) return 'system';
    return isNewer || !holdsData(object) ? 'created' : 'adopted';
  };
  return [...members].map(([id, member]) => {
    const object = live.get(id);
    const origin = object && originOf(member, object);
    return origin ? { ...member, ownership: { origin, uid: object.metadata.uid } } : member;
  });
}
