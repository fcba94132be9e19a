import { groupBy } from '../../basics/group-by';
import { groupKind, NAMESPACE } from '../../objects/identity';
import type { Claim } from '../claims/claim';
import { type Listed, listedPrints, mentions } from '../claims/listing';
import { changing } from '../claims/sieve';
import type { Permit } from '../session/driver';
import type { Session } from '../session/session';
import type { Judgement } from '../write/gate';
import { disown } from './disown';
import { handOver } from './hand-over';
import { awaitGone, type ItemWithLive, removeAll } from './remove';

/**
 * Deleting a Namespace or CRD deletes all that is in it, so each waits in a lingering claim until no claim needs it.
 * This finishes the dropped claim's own, and those that were waiting for it.
 */
export async function finishCascades(session: Session, dropped: Claim): Promise<void> {
  const wasNeeded = mentions(dropped.needs);
  const lingering = (await session.claims.list(changing())).filter(
    (head) => head.state === 'lingering' && (head.key === dropped.key || wasNeeded(listedPrints(head))),
  );
  // Every resource of a stack may be left with the namespace of CreateNamespace alone. The lowest key stands for all.
  const twins = groupBy(lingering, (head) =>
    head.objectPrints || !head.impliedPrint ? head.key : head.stackId + head.impliedPrint,
  );
  const leaders = [...twins.values()].map((group) => group.sort((a, b) => (a.key < b.key ? -1 : 1))[0] as Listed);
  const followers = [...twins.values()].find(([first]) => first?.key === dropped.key)?.slice(1);
  await session.client.each(followers ?? [], ({ key }) => session.ledger.close(key));

  for (const claim of await session.claims.loadAll(leaders.filter(({ key }) => key !== dropped.key))) {
    if (await sweep(session, claim)) await session.ledger.close(claim.key);
  }
  // The dropped claim goes last, so that a repeated Delete finds it and comes back here.
  if (!followers || (await sweep(session, dropped))) await session.ledger.close(dropped.key);
}

/** Says whether the claim has nothing left to wait for. */
async function sweep(session: Session, claim: Claim): Promise<boolean> {
  if (claim.items.length === 0) return true;
  const { cascading, gate } = await handOver(session, claim);
  const isNamespace = ({ item }: ItemWithLive): boolean => groupKind(item.address) === NAMESPACE;
  let isDone = true;
  // Namespaces go first, as they take along custom resources that would otherwise keep a CRD.
  for (const group of [cascading.filter(isNamespace), cascading.filter((one) => !isNamespace(one))]) {
    const going = group.filter(({ live }) => live.metadata.deletionTimestamp);
    const permits: Permit[] = [];
    for (const { item, live } of group.filter((one) => !going.includes(one))) {
      const { verdict, permit } = (await gate.judge(item, 'sweep')) as Judgement;
      if (permit) permits.push(permit);
      else session.leave(item.address, verdict.why);
      if (verdict.action === 'keep') await disown(session, live, true, claim.stackId);
      if (verdict.action === 'delete on commit') isDone = false;
    }
    await removeAll(session, permits);
    await awaitGone(session, going);
  }
  return isDone;
}
