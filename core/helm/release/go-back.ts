import { digest } from '../../basics/digest';
import type { Failure } from '../../contract/failure';
import { isUndo } from '../../engine/claims/claim';
import { isFound } from '../../engine/claims/item';
import { ownerKey } from '../../engine/claims/request';
import type { Write } from '../../engine/session/driver';
import { isRefusal } from '../../engine/write/not-restored';
import { OutOfTime } from '../../net/deadline';
import { displayName } from '../../objects/identity';
import { STACK_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { fingerprintOf, remarkOnChart, specOf } from '../chart/spec';
import type { Helm } from '../program/helm';
import { readRelease, storedIn } from '../record/release';
import { hasSucceeded, type Hook, isOurs, LABELS, recordOf, type Revision, setLabels } from '../record/storage';
import type { Admission } from '../review/admission';
import { isRevisionOf } from './compare';
import { dropMalformedHooks } from './malformed-hooks';
import { operate } from './operate';
import { listSurvivors } from './repair-record';
import { replayOf } from './trust';
import { applyFlags } from './upgrade';

/** The revision that an undo returns to: the last good one up to `revision`, or else one with the wanted content. */
export function targetOfUndo(
  live: KubeObject,
  { direction, object, claim }: Write,
  revision?: number,
): Revision | undefined {
  const good = isUndo(direction) ? storedIn(live).history.filter(hasSucceeded) : [];
  return good.find((one) =>
    revision === undefined ? isRevisionOf(one, object, claim.stackId) : one.number <= revision,
  );
}

/**
 * An undo goes back by Helm's history, which needs no repository. It tries these in turn:
 * 1. An upgrade, if the request may be a return on purpose and the chart has upgrade hooks, of which none is a Job.
 * 2. An upgrade without hooks, if the claim does not vouch for the revision's objects.
 * 3. A rollback.
 * 4. A rollback without hooks, as the state of a hook's pod must not fail an undo.
 * 5. An upgrade, unless that would start a Job.
 */
export async function goBack(
  helm: Helm,
  admission: Admission,
  request: Write,
  target: Revision,
  upgrade?: (flags?: readonly string[]) => Promise<void>,
): Promise<void> {
  const { session } = helm;
  const { address } = request.item;
  const record = await recordOf(session, target);
  const hooks = record?.hooks ?? [];
  const hooksOf = (command: string): Hook[] =>
    hooks.filter(({ events }) => events.some((event) => event.endsWith(`-${command}`)));
  const jobs = hooksOf('upgrade').filter(({ kind }) => kind === 'Job' || kind === 'Pod');
  const mayBeOnPurpose = !request.direction.sure;
  const upgradesFirst = upgrade && mayBeOnPurpose && jobs.length === 0 && hooksOf('upgrade').length > 0;
  const failureOf = (way: () => Promise<void>): Promise<Failure | undefined> =>
    way().then(
      () => undefined,
      (error: unknown) => {
        const isOwnTimeout = error instanceof OutOfTime && session.deadline.remainingMs() > 2 * session.options.graceMs;
        if (!isRefusal(error) && !isOwnTimeout) throw error;
        return error as Failure;
      },
    );

  if (upgradesFirst) {
    const failure = await failureOf(upgrade);
    if (!failure) return;
    session.leave(address, `it was rolled back without its upgrade hooks, after: ${failure.message}`);
  } else if (mayBeOnPurpose && jobs.length > 0) {
    const names = jobs.map(({ kind, name }) => `${kind} ${name}`).join(', ');
    session.leave(address, `this may be a rollback, so its earlier upgrade hooks did not run (${names})`);
  }
  const { item, object, claim } = request;
  const wanted = upgrade && { object, fingerprint: fingerprintOf(object, claim.stackId) };
  const { replay, isSound, mayRunHooks } = await replayOf(
    session,
    { item, live: request.live as KubeObject },
    record,
    'rollback',
    wanted,
  );
  if (upgrade && !isSound && !upgradesFirst && !(await failureOf(() => upgrade(['--no-hooks'])))) return;
  admission.replay = replay;
  if (!mayRunHooks) session.leave(address, "its rollback hooks were skipped, as only Helm's record has them");
  const hasHooks = mayRunHooks && hooksOf('rollback').length > 0;
  const bounded = hasHooks ? helm.within(session.deadline.remainingMs() * 0.6) : helm;
  let failure = await failureOf(() => rollBack(bounded, request, target, mayRunHooks ? [] : ['--no-hooks']));
  if (failure && hasHooks) {
    session.leave(address, `its rollback hooks were skipped, after: ${failure.message}`);
    failure = await failureOf(() => rollBack(helm, request, target, ['--no-hooks']));
  }
  if (!failure) return;
  if (!upgrade || upgradesFirst || jobs.length > 0 || failure.details.retryForMs) throw failure;
  session.options.log({ action: 'upgrading instead', object: displayName(address), why: failure.message });
  await upgrade();
}

async function rollBack(helm: Helm, request: Write, target: Revision, flags: readonly string[] = []): Promise<void> {
  const { session } = helm;
  const { claim, item, object } = request;
  const { address } = item;
  for (;;) {
    // An upgrade or a rollback may have been tried since the release was read.
    const live = (await readRelease(session, address)) as KubeObject;
    const record = await recordOf(session, target);
    await listSurvivors(session, live, record);
    // The command takes no labels, but copies those of its target.
    const revisions = [...(isOurs(target) ? [target.number] : []), storedIn(live).latest.number + 1];
    const mark = isOurs(target) && { [STACK_ANNOTATION]: digest(request.markFor ?? claim.stackId) };
    await setLabels(session, target, {
      ...mark,
      [LABELS.owner]: ownerKey(claim),
      [LABELS.revision]: revisions.join('.'),
    });
    remarkOnChart(session, specOf(object), record?.chart?.metadata);
    const command = ['rollback', ...applyFlags(object, record), ...flags];
    try {
      await operate(helm, { address, command, operands: [String(target.number)] });
      break;
    } catch (error) {
      if (!(await dropMalformedHooks(session, address, target, 'rollback', error))) throw error;
    }
  }
  for (const member of item.members?.filter((one) => one.wanted.role === 'crd' && !isFound(one)) ?? []) {
    session.leave(
      member.address,
      "a rollback does not take back a chart's crds/, as an older schema would drop fields",
    );
  }
}
