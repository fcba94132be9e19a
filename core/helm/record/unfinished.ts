import { Failure } from '../../contract/failure';
import { type Owner, ownerKey } from '../../engine/claims/request';
import { Lock } from '../../engine/locks/lock';
import type { Session } from '../../engine/session/session';
import { UNTIL_DEADLINE } from '../../net/retry';
import type { KubeObject } from '../../objects/object';
import { storedIn } from './release';
import { isOurs, isUnfinished, LABELS, rewrite } from './storage';

// Three times Helm's own default timeout.
const ABANDONED_AFTER_MS = 15 * 60_000;

/** Throws while someone else's Helm may be working on the release. `me` holds the lock, so its own runs are over. */
export async function requireIdle(session: Session, live: KubeObject, me?: Owner): Promise<void> {
  const { latest } = storedIn(live);
  if (!isUnfinished(latest)) return;
  const { name, namespace, creationTimestamp } = { ...latest.secret.metadata, ...live.metadata };
  const problem = `someone else's Helm operation has left revision ${latest.number} ${latest.status}`;
  if (isOurs(latest)) {
    if (!me || latest.labels[LABELS.owner] === ownerKey(me)) return;
    const writer = (await session.claims.list()).find((head) => ownerKey(head) === latest.labels[LABELS.owner]);
    if (!writer || !(await Lock.isTaken(session, writer))) return;
    throw new Failure(problem, { retryForMs: UNTIL_DEADLINE, remedy: 'Give each release to one resource only.' });
  }
  const touchedAt = Number(latest.labels.modifiedAt) * 1000 || Date.parse(creationTimestamp ?? '');
  const verb = latest.status === 'uninstalling' || latest.number === 1 ? 'uninstall' : 'rollback';
  throw new Failure(problem, {
    retryForMs: Date.now() - touchedAt < ABANDONED_AFTER_MS ? UNTIL_DEADLINE : 0,
    remedy: `Let it finish. If it is no longer running, run "helm ${verb} ${name} -n ${namespace}". Then try again.`,
  });
}

/** Helm refuses to go on from a pending revision, and never gives one up by itself. Says whether there was one. */
export async function failOurPending(session: Session, live: KubeObject): Promise<boolean> {
  const { latest } = storedIn(live);
  if (!latest.status.startsWith('pending-') || !isOurs(latest)) return false;
  await rewrite(session, latest, ({ info }) => {
    Object.assign(info, { status: 'failed', description: `Interrupted while ${latest.status}` });
  });
  session.options.log({ action: 'recovered', release: live.metadata.name, from: latest.status });
  return true;
}
