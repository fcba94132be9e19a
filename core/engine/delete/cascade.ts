import { groupBy } from '../../basics/group-by';
import { NotListed } from '../../kube/objects';
import { backoffMs } from '../../net/retry';
import { groupKind, NAMESPACE } from '../../objects/identity';
import { RETAINED_LABEL } from '../../objects/marks';
import { field, type KubeObject } from '../../objects/object';
import { conditionOf, holds } from '../../readiness/verdict';
import type { Claim, Item } from '../claims/claim';
import { among, type Listed, listedPrints, mentions } from '../claims/listing';
import { changing } from '../claims/sieve';
import { BY_PRODUCTS, type CascadeFacts, takesContentsAlong } from '../rules/cascade';
import type { Doomed } from '../session/driver';
import type { Session } from '../session/session';
import { type Case, judge } from '../write/gate';
import { disown } from './disown';
import { handOver } from './hand-over';
import { awaitGone, removeAll } from './remove';

// One of several API servers may not serve a kind yet, and a CRD may be on its way out.
const UNLISTED_FOR_MS = 5000;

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
  await session.client.each(followers ?? [], ({ key }) => session.claims.remove(key));

  for (const claim of await session.claims.loadAll(leaders.filter(({ key }) => key !== dropped.key))) {
    if (await sweep(session, claim)) await session.claims.remove(claim.key);
  }
  // Its own claim goes last, so that a repeated Delete finds it and comes back here.
  if (!followers || (await sweep(session, dropped))) await session.claims.remove(dropped.key);
}

/** Says whether the claim has nothing left to wait for. */
async function sweep(session: Session, claim: Claim): Promise<boolean> {
  if (claim.items.length === 0) return true;
  const { cascading, listing } = await handOver(session, claim);
  const isInUse = among(listing.filter(({ state }) => state !== 'lingering').map(({ needPrints }) => needPrints));
  const isNamespace = ({ live }: Case): boolean => groupKind(live) === NAMESPACE;
  let isDone = true;
  // Namespaces go first, as they take along custom resources that would otherwise keep a CRD.
  for (const group of [cascading.filter(isNamespace), cascading.filter((one) => !isNamespace(one))]) {
    const going = group.filter(({ live }) => live.metadata.deletionTimestamp);
    const doomed: Doomed[] = [];
    for (const subject of group.filter((one) => !going.includes(one))) {
      const { item, live } = subject;
      const needed = isInUse(item.provides as string);
      const contents = needed ? undefined : await contentsOf(session, item);
      const { verdict } = judge(session, { ...subject, cascade: { needed, contents } });
      if (verdict.action === 'delete') doomed.push({ item, live, verdict });
      else session.leave(item.address, verdict.why);
      if (verdict.action === 'keep') await disown(session, live, true, claim.stackId);
      if (verdict.action === 'delete on commit') isDone = false;
    }
    await removeAll(session, doomed);
    await awaitGone(session, going);
  }
  return isDone;
}

/** Only a list that the server really gave is proof. */
async function contentsOf(session: Session, item: Item): Promise<CascadeFacts['contents']> {
  const list = groupKind(item.address) === NAMESPACE ? objectsInNamespace : instancesOf;
  for (let attempt = 0, since = Date.now(); ; attempt++) {
    try {
      return await list(session, item);
    } catch (error) {
      if (!(error instanceof NotListed)) throw error;
      if (Date.now() - since > UNLISTED_FOR_MS) return 'unlistable';
      await session.deadline.sleep(backoffMs(attempt + 4));
      session.discovery.forgetAll();
    }
  }
}

async function objectsInNamespace(session: Session, item: Item): Promise<KubeObject[]> {
  const kinds = await session.discovery.namespacedKinds();
  if (!kinds) throw new NotListed('A group is not served.');
  const labelSelector = takesContentsAlong(item) ? `${RETAINED_LABEL}=true` : undefined;
  const options = { namespace: item.address.name, labelSelector, detail: 'metadata', asProof: true } as const;
  const found: KubeObject[][] = [];
  await session.client.each(
    kinds.filter(({ kind }) => !BY_PRODUCTS.includes(kind)),
    async (kind) => found.push(await session.objects.list(kind, options)),
  );
  return found.flat();
}

async function instancesOf(session: Session, item: Item): Promise<KubeObject[]> {
  const crd = await session.objects.read(item.address);
  // One that was never established has never had an object.
  if (crd && !holds(conditionOf(crd, 'Established'))) return [];
  const version = field<{ name: string; served: boolean }[]>(crd, 'spec', 'versions')?.find(({ served }) => served);
  if (!version) throw new NotListed('No version is served.');
  const apiVersion = `${field(crd, 'spec', 'group')}/${version.name}`;
  const kind = { apiVersion, kind: field(crd, 'spec', 'names', 'kind') as string };
  return session.objects.list(kind, { detail: 'metadata', asProof: true });
}
