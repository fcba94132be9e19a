import { Failure, messageOf } from '../../contract/failure';
import { type Item, newItem } from '../../engine/claims/item';
import { awaitGone, removeInOrder } from '../../engine/delete/remove';
import { Awaited, type Permit } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { OutOfTime } from '../../net/deadline';
import { NotYet, retry } from '../../net/retry';
import { addressOf, displayName, identity } from '../../objects/identity';
import type { KubeObject } from '../../objects/object';
import { stageOf } from '../../objects/order';
import { remarkOnChart, specOf } from '../chart/spec';
import { NoHelm } from '../program/binary';
import type { Helm } from '../program/helm';
import { observeRelease } from '../record/observe';
import { readRelease, storedIn } from '../record/release';
import { hasSucceeded, historyOf, LABELS, removeHistory, setLabels } from '../record/storage';
import { requireIdle } from '../record/unfinished';
import { Admission } from '../review/admission';
import { dropMalformedHooks } from './malformed-hooks';
import { operate } from './operate';
import { dropDeleteHooks, repairUnreachableObjects } from './repair-record';
import { replayOf } from './trust';

const SERVICES = stageOf({ apiVersion: 'v1', kind: 'Service' }).remove;
const DOUBTFUL_HOOKS_MS = 120_000;
// Twice the longest that CloudFormation waits for a Create.
const NEW_FOR_MS = 2 * 3_600_000;

/** Uninstalls this very release, and returns once the members that go with it are gone. */
export async function uninstall(
  session: Session,
  { item, live: release, members = [], skipsHooks }: Pick<Permit, 'item' | 'live' | 'members' | 'skipsHooks'>,
): Promise<void> {
  const { address } = item;
  await retry(session.deadline, async () => {
    const live = await readRelease(session, address);
    if (!live || live.metadata.uid !== release.metadata.uid) return removeInOrder(session, members);
    if (item.wanted.content) remarkOnChart(session, specOf(item.wanted.content), storedIn(live).record.chart?.metadata);
    await requireIdle(session, live);
    // The content has its placeholders, which leaves most hooks as they were.
    const wanted = item.wanted.content && !skipsHooks ? { object: item.wanted.content } : undefined;
    const { replay, mayRunHooks } = await replayOf(session, { item, live }, storedIn(live).record, 'delete', wanted);
    if ((skipsHooks || !mayRunHooks) && hasDeleteHooks(live)) {
      await dropDeleteHooks(session, live, 'all');
      const why = skipsHooks
        ? 'some of its objects stay in use'
        : "they reach beyond its namespace, and only Helm's record has them";
      session.notify(`The delete hooks of ${displayName(address)} did not run, as ${why}.`);
      return new NotYet('is being uninstalled without its hooks.');
    }
    const admission = new Admission(session, { item, permits: members, hooks: storedIn(live).record.hooks });
    admission.replay = replay;
    if (storedIn(live).latest.status !== 'uninstalled') {
      const run = (helm: Helm): Promise<void> => runUninstall(helm, item, live, members, admission.deleted);
      try {
        await admission.runHelm(run);
      } catch (error) {
        if (!(await dropMalformedHooks(session, address, storedIn(live).latest, 'delete', error)))
          throw withWayOut(error, live);
        return new NotYet('is being uninstalled without a hook.');
      }
    }
    const isGone = ({ item }: Permit): boolean | undefined => admission.deleted.get(identity(item.address));
    await removeInOrder(
      session,
      members.filter((one) => isGone(one) === undefined),
    );
    await awaitGone(
      session,
      members.filter((one) => isGone(one) === false),
    );
    // The history is kept until now, so that the release is there for as long as its objects are.
    await removeHistory(session, address);
  });
}

async function runUninstall(
  helm: Helm,
  release: Item,
  live: KubeObject,
  permits: readonly Permit[],
  deleted: Map<string, boolean>,
): Promise<void> {
  const { session } = helm;
  const { history, latest, record } = storedIn(live);
  const run = (by = helm): Promise<void> =>
    operate(by, { address: addressOf(live), command: ['uninstall', '--keep-history'] });
  // Nothing is deleted until Helm is known to start.
  await helm.run(['version'], []);
  await repairUnreachableObjects(session, live);
  await setLabels(session, latest, { [LABELS.uninstall]: String(latest.number) });
  // A finished hook may have lost its service account since.
  if (latest.status === 'uninstalling') await dropDeleteHooks(session, live, 'finished');
  else if (!history.some(hasSucceeded)) await dropDeleteHooks(session, live, 'all');

  const events = record.hooks.flatMap((hook) => hook.events);
  if (!events.includes('pre-delete')) {
    // Helm deletes a controller together with the objects whose finalizers only that controller can clear.
    const dependents = permits.filter(({ item }) => stageOf(item.address).remove < SERVICES);
    await removeInOrder(session, dependents);
    for (const { item } of dependents) deleted.set(identity(item.address), true);
  }
  if (!hasDeleteHooks(live) || !(await neverCameUp(session, release, live))) return run();
  // The hooks may well fail as the release did, which must not block the rollback of its Create.
  await run(helm.within(Math.min(DOUBTFUL_HOOKS_MS, session.deadline.remainingMs() / 2))).catch(async (error) => {
    session.options.log({ action: 'uninstalling without hooks', why: messageOf(error) });
    await dropDeleteHooks(session, live, 'all');
    if ((await historyOf(session, addressOf(live)))[0]?.status !== 'uninstalled') await run();
  });
}

function hasDeleteHooks(live: KubeObject): boolean {
  return storedIn(live).record.hooks.some(({ events }) => events.some((event) => /^(pre|post)-delete$/.test(event)));
}

async function neverCameUp(session: Session, { members }: Item, live: KubeObject): Promise<boolean> {
  const { history, record } = storedIn(live);
  const isNew = Date.now() - Date.parse(record.info.first_deployed ?? '') < NEW_FOR_MS;
  if (!isNew || history.filter(hasSucceeded).length > 1) return false;
  const item = newItem(addressOf(live), { entry: 'release', mode: 'Apply', waitFor: true });
  return (await observeRelease(session, new Awaited({ ...item, members }), live)).state !== 'ready';
}

function withWayOut(error: unknown, { metadata: { name, namespace } }: KubeObject): unknown {
  if (!(error instanceof Failure) || error instanceof OutOfTime || error.details.retryForMs) return error;
  const flag = error instanceof NoHelm ? '' : ' --no-hooks';
  return new Failure(error.message, {
    remedy:
      `To get past this, run "helm uninstall ${name} -n ${namespace}${flag}" and delete the stack again, ` +
      'or delete it again and choose to retain this resource, which leaves the release in place.',
  });
}
