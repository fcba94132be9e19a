import { groupBy } from '../../basics/group-by';
import { KUBERNETES_RESOURCE_TYPE } from '../../contract/kubernetes';
import type { Detail, LiveObjects } from '../../kube/objects';
import { mayHoldDataBySpec } from '../../objects/data';
import { CRD, groupKind, identity } from '../../objects/identity';
import { parentOf } from '../../objects/marks';
import { type Claim, type Item, withMembers } from '../claims/claim';
import { among, type Listed, mentions, namesOf, overlapping } from '../claims/listing';
import type { Owner } from '../claims/request';
import { DamagedClaim } from '../claims/store';
import type { Session } from './session';

/** The claims that list any of these items. Only their fingerprints are looked at until one matches. */
export async function claimsListing(
  session: Session,
  listing: readonly Listed[],
  { stackId }: Owner,
  items: readonly Item[],
  live: LiveObjects,
): Promise<Claim[]> {
  // A release's claim that an earlier version wrote has no members among its fingerprints.
  const earlier = listing.filter(({ listsMembers, type }) => !listsMembers && type !== KUBERNETES_RESOURCE_TYPE);
  const isParent = mentions([...live.values()].flatMap((object) => parentOf(object) ?? []).map(identity));
  const hasCrd = [...live.values()].some((object) => groupKind(object) === CRD);
  const possible = earlier.filter((head) => isParent(head.objectPrints) || (hasCrd && head.stackId === stackId));

  const claims: Claim[] = [];
  await session.client.each(new Set([...overlapping(listing, namesOf(items)), ...possible]), async (head) => {
    const claim = await loadWithMembers(session, head.key).catch((error: unknown) => {
      if (!(error instanceof DamagedClaim)) throw error;
      session.options.log({ action: 'damaged claim', why: error.message });
      return standInFor(head, items, live);
    });
    if (claim) claims.push(claim);
  });
  return claims;
}

/** A release that was claimed without its members gets them from its own record. */
export async function loadWithMembers(session: Session, key: string): Promise<Claim | undefined> {
  const claim = await session.claims.load(key);
  if (!claim) return undefined;
  for (const item of claim.items.filter(({ members }) => !members)) {
    const { members } = await session.driverOf(item.address);
    if (members) item.members = await members.inferred(claim, item);
  }
  return claim;
}

/** What cannot be read is taken to want all that its fingerprints name, so none of it is deleted. */
function standInFor(head: Listed, items: readonly Item[], live: LiveObjects): Claim {
  const isListed = among([head.objectPrints]);
  const held = withMembers(items)
    .filter(({ address }) => isListed(identity(address)))
    .map(({ address, entry }): Item => {
      return { address, entry, mode: 'Apply', origin: 'adopted', uid: live.get(identity(address))?.metadata.uid };
    });
  return { ...head, items: held, needs: [], outputs: {}, secrets: {} };
}

/** Reads what the rules need of each object: its metadata, and more only where that tells whether it holds data. */
export async function readForRules(session: Session, items: readonly Item[]): Promise<LiveObjects> {
  const groups = groupBy(items, (item): Detail => (mayHoldDataBySpec(item.address) ? 'whole' : 'metadata'));
  // A chart's objects come a few of each kind, and each kind may cost one request.
  const listFrom = items.some(({ memberOf }) => memberOf) ? 2 : undefined;
  const found = await Promise.all(
    [...groups].map(([detail, group]) =>
      session.readMany(
        group.map(({ address }) => address),
        detail,
        listFrom,
      ),
    ),
  );
  return new Map(found.flatMap((live) => [...live]));
}
