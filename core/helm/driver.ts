import type { Driver } from '../engine/session/driver';
import type { Session } from '../engine/session/session';
import { observe } from '../engine/wait/observe';
import { addressOf, byIdentity, identity } from '../objects/identity';
import type { KubeObject } from '../objects/object';
import { membersOf, renderedObjects, withHelmMarks } from './record/members';
import { observeRelease } from './record/observe';
import { markRelease, readRelease, storedIn } from './record/release';
import { hasSucceeded, historyOf, recordOf, type ReleaseRecord } from './record/storage';
import { Voucher } from './record/voucher';
import { isAsWanted } from './release/compare';
import { converge, giveReleaseBack } from './release/converge';
import { driftOfMembers } from './release/drift';
import { inferMembers } from './release/inferred-members';
import { uninstall } from './release/uninstall';

/** A release as one kind of item. */
export function releaseDriver(session: Session): Driver {
  return {
    isNamespaced: async () => true,
    // A null among the values removes the chart's default.
    normalize: async (release) => release,
    async read(addresses) {
      const distinct = new Map(addresses.map((address) => [identity(address), address])).values();
      const releases = await Promise.all([...distinct].map((address) => readRelease(session, address)));
      return new Map(releases.flatMap((live) => (live ? [[identity(addressOf(live)), live]] : [])));
    },
    write: (request) => converge(session, request),
    original: async ({ address }) => ({ revision: (await historyOf(session, address))[0]?.number }),
    giveBack: (request, original) => giveReleaseBack(session, request, original),
    observe(awaited, live) {
      const { wanted, ownership } = awaited.item;
      const isOurs = live && wanted.waitFor && live.metadata.uid === ownership.uid;
      return isOurs ? observeRelease(session, awaited, live) : observe(session, awaited, live);
    },
    compare: async (claim, item, live, object) =>
      isAsWanted(live, object, claim.stackId)
        ? driftOfMembers(session, { claim, item, live, object })
        : [{ item, state: 'differs', live, object }],
    mark: (live, marks) => markRelease(session, live, marks),
    delete: (permit) => uninstall(session, permit).then(() => true),
    async earlierContents(address) {
      const history = await historyOf(session, address);
      const revisions = new Set([history[0], history.find(hasSucceeded)].filter((one) => one !== undefined));
      const records = await Promise.all([...revisions].map((revision) => recordOf(session, revision)));
      return records.map((record) => ({ spec: { values: record?.config } }));
    },
    members: {
      rendered: (live) => membersOf(session, live),
      async vouched(item, live) {
        const voucher = new Voucher(item);
        const { history, latest, record } = storedIn(live);
        const before = history.find((one) => one !== latest && hasSucceeded(one));
        const objectsIn = (one?: ReleaseRecord): Promise<KubeObject[]> =>
          renderedObjects(session, one?.manifest, item.address.namespace as string);
        // What an upgrade has left for the cleanup is still a member, but only the revision before has its content.
        const earlier = await objectsIn(before && (await recordOf(session, before)));
        const recorded = [...byIdentity([...earlier, ...(await objectsIn(record))]).values()];
        return withHelmMarks(
          recorded.filter((one) => voucher.covers(one)),
          live,
        );
      },
      inferred: (claim, item) => inferMembers(session, claim, item),
    },
  };
}
