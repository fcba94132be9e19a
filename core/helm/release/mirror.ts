import type { ImageMirror } from '../../contract/image-mirror';
import type { Write } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { BRIEFLY, hasCode } from '../../kube/errors';
import { NotYet, retry } from '../../net/retry';
import { type Address, addressOf, groupKind, JOB } from '../../objects/identity';
import { imagesOf, withMirror } from '../../objects/images';
import { belongsTo } from '../../objects/marks';
import { fingerprintOf, specOf } from '../chart/spec';
import { isForRecord, type Review, targetOf } from '../gateway/calls';
import { withObjectsEdited } from '../record/manifest';
import { renderedObjects } from '../record/members';
import { historyOf, isOurs, LABELS, recordIn, recordOf, type ReleaseRecord, rewrite } from '../record/storage';

// A post-renderer could do this too, but Helm 4.2 then changes the line breaks of block scalars in every object.

/** Rewrites the images in what Helm writes, hooks included, before `review` sees it. */
export function mirroring(session: Session, { item, object: release }: Write, review: Review): Review {
  const { mirror } = specOf(release);
  if (!mirror) return review;
  return async (call) => {
    if (call.method === 'DELETE' || isForRecord(call)) {
      const response = await review(call);
      const record = call.method === 'POST' && recordIn(call);
      if (record && record.apply_method !== 'ssa') await mirrorLive(session, item.address, record, mirror);
      return response;
    }
    const { content: sent } = call;
    if (!sent) return review(call);
    // A client-side patch has the shape of its object, and names no kind.
    const { apiVersion, kind } = await targetOf(session, call);
    const object = { ...sent, apiVersion, kind };
    const mirrored = withMirror(object, mirror);
    if (mirrored === object) return review(call);
    return review({ ...call, content: { ...mirrored, apiVersion: sent.apiVersion, kind: sent.kind } });
  };
}

/** Client-side, Helm sends no image that the live object has already, so there would be nothing to rewrite. */
async function mirrorLive(
  session: Session,
  release: Address,
  record: ReleaseRecord,
  mirror: ImageMirror,
): Promise<void> {
  const members = await renderedObjects(session, record.manifest, release.namespace as string);
  // A Job's pods cannot change.
  const workloads = members.filter((member) => imagesOf(member).length > 0 && groupKind(member) !== JOB);
  await session.client.each(workloads, (member) =>
    retry(session.deadline, async () => {
      const live = await session.objects.read(addressOf(member));
      const mirrored = live && belongsTo(release, live) ? withMirror(live, mirror, imagesOf(member)) : live;
      if (!mirrored || mirrored === live) return undefined;
      return session.objects.replace(mirrored).catch((error: unknown) => {
        if (!hasCode(error, 404, 409)) throw error;
        return new NotYet(error.problem, { retryForMs: BRIEFLY });
      });
    }),
  );
}

/** Makes the latest record say what was written. So drift and the hooks of an uninstall need to know of no mirror. */
export async function mirrorRecord(session: Session, { claim, item, object }: Write): Promise<void> {
  const { mirror } = specOf(object);
  const [latest] = mirror ? await historyOf(session, item.address) : [];
  const isThisOne = latest && isOurs(latest) && latest.labels[LABELS.content] === fingerprintOf(object, claim.stackId);
  const stored = isThisOne && (await recordOf(session, latest));
  if (!stored || JSON.stringify(mirroredRecord(stored, mirror)) === JSON.stringify(stored)) return;
  await rewrite(session, latest, (record) => Object.assign(record, mirroredRecord(record, mirror)));
}

export function mirroredRecord(record: ReleaseRecord, mirror: ImageMirror | undefined): ReleaseRecord {
  if (!mirror) return record;
  const mirrored = (manifest: string): string => withObjectsEdited(manifest, (object) => withMirror(object, mirror));
  const hooks = record.hooks.map((hook) => ({ ...hook, manifest: mirrored(hook.manifest) }));
  return { ...record, manifest: mirrored(record.manifest), hooks };
}
