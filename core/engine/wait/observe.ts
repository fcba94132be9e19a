import { groupKind, JOB } from '../../objects/identity';
import { field, type KubeObject } from '../../objects/object';
import { readiness } from '../../readiness';
import { lastWriteOf } from '../../readiness/freshness';
import { because } from '../../readiness/verdict';
import type { Item } from '../claims/item';
import { noteProgress } from '../claims/ledger';
import type { Awaited, Observation } from '../session/driver';
import type { Session } from '../session/session';
import { awaitsReport } from './first-report';
import { losesItsPods, saveLastWords } from './last-words';
import { awaitsSteadyPods } from './steady';
import { replaceStuckPods } from './stuck-pods';

const READY: Observation = { state: 'ready', message: 'ready' };

/** Judges an item that has been written, with what the object alone cannot tell. Its operator runs from `operatorsAt`. */
export async function observe(
  session: Session,
  awaited: Awaited,
  live: KubeObject | undefined,
  operatorsAt = 0,
): Promise<Observation> {
  const { item } = awaited;
  const vanished = item.ownership.uid !== undefined && live?.metadata.uid !== item.ownership.uid;
  if (vanished && groupKind(item.address) === JOB) return outcomeOfJob(session, awaited);
  if (vanished) return { state: 'failed', message: 'was deleted by someone else before it became ready' };
  if (!live) {
    // The time for its first status counts from when it appears.
    noteProgress(item, { writtenAt: Date.now() });
    return { state: 'waiting', message: 'does not exist' };
  }
  noteProgress(item, { resourceVersion: live.metadata.resourceVersion });
  const verdict = await judge(session, awaited, live, operatorsAt);
  if (verdict.state === 'waiting' && item.wanted.mode === 'Apply') await replaceStuckPods(session, live);
  if (verdict.state === 'waiting' && losesItsPods(live)) await saveLastWords(session, live);
  return { ...verdict, object: live };
}

async function judge(session: Session, awaited: Awaited, live: KubeObject, operatorsAt = 0): Promise<Observation> {
  const { item } = awaited;
  const {
    wanted: { waitFor },
    progress: { writtenAt = 0 },
  } = item;
  if (!waitFor) return READY;
  const quietMs = Date.now() - Math.max(writtenAt, lastWriteOf(live, 'spec'), lastWriteOf(live, 'status'));
  const verdict = readiness(live, waitFor === true ? undefined : waitFor, quietMs);
  const readsStatus = waitFor === true || !('jsonPath' in waitFor) || /\bstatus\b/.test(waitFor.jsonPath);
  // A report that is yet to come may turn any verdict but one that waits already.
  const unreported =
    verdict.state !== 'waiting' && readsStatus && (await awaitsReport(session, item, live, operatorsAt));
  if (unreported || waitFor !== true) return unreported || verdict;
  if (verdict.state === 'waiting' && (await awaitsConsumer(session, live))) return READY;
  if (verdict.state !== 'ready') return verdict;
  return (await awaitsSteadyPods(session, awaited, live)) ?? verdict;
}

/** Such a volume claim binds only once a pod uses it, and the pod may be waiting for the claim. */
async function awaitsConsumer(session: Session, live: KubeObject): Promise<boolean> {
  const name = groupKind(live) === '/PersistentVolumeClaim' && field<string>(live, 'spec', 'storageClassName');
  if (!name) return false;
  const storageClass = await session.objects.read({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name });
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
}

/** The object as it was when it was deleted, if the server still remembers that. */
export async function lastStateOf(session: Session, item: Item): Promise<KubeObject | undefined> {
  const {
    address,
    ownership: { uid },
    progress: { resourceVersion },
  } = item;
  const states = resourceVersion ? await session.objects.history(address, resourceVersion) : [];
  return states.findLast(({ metadata }) => metadata.uid === uid);
}

/** A Job with a short TTL can finish and be removed between two looks. */
async function outcomeOfJob(session: Session, awaited: Awaited): Promise<Observation> {
  const { item } = awaited;
  const {
    address,
    ownership: { uid },
  } = item;
  const last = await lastStateOf(session, item);
  if (last) {
    const { deletionTimestamp: _deleted, ...metadata } = last.metadata;
    const verdict = await judge(session, awaited, { ...last, metadata });
    if (verdict.state !== 'waiting') return { ...verdict, object: last };
  }
  const events = await session.objects.list(
    { apiVersion: 'v1', kind: 'Event' },
    { namespace: address.namespace, fieldSelector: `involvedObject.uid=${uid}` },
  );
  if (events.some(({ reason }) => reason === 'Completed')) return READY;
  const warning = events.findLast(({ type }) => type === 'Warning');
  return {
    state: 'failed',
    message: warning ? because('it failed', warning as object) : 'was deleted before it finished',
  };
}
