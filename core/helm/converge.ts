import { Failure, messageOf } from '../contract/failure';
import { reread } from '../engine/apply/write';
import { needsOf } from '../engine/claims/claim';
import { removeInOrder } from '../engine/delete/remove';
import { isRepairable, repairAll } from '../engine/drift/repair';
import type { Write, Written } from '../engine/driver';
import { ownerKey } from '../engine/request';
import type { Session } from '../engine/session';
import { BRIEFLY } from '../kube/errors';
import { OutOfTime } from '../net/deadline';
import { retry, UNTIL_DEADLINE } from '../net/retry';
import { digest } from '../objects/digest';
import { addressOf, displayName } from '../objects/identity';
import { STACK_ANNOTATION } from '../objects/marks';
import type { KubeObject } from '../objects/object';
import { fetchChart } from './chart';
import { holds, isAsWanted } from './compare';
import { crdsOf, writeCrds } from './crds';
import { driftOfMembers } from './drift';
import { Helm } from './helm';
import { leftoversOf } from './leftovers';
import { membersOf } from './members';
import { operate } from './operate';
import { readRelease, storedIn } from './release';
import { listSurvivors, repairLostKinds } from './repair-record';
import { fingerprintOf, isGoingBack, specOf } from './spec';
import { hasSucceeded, historyOf, isOurs, isUnfinished, LABELS, setLabels } from './storage';
import { failOurPending, requireIdle } from './unfinished';
import { uninstall } from './uninstall';

/** Brings a release to the wanted chart and values, from whatever state an earlier run left it in. */
export async function converge(session: Session, request: Write): Promise<Written> {
  const { claim, item } = request;
  const written = await retry(session.deadline, async () => {
    const live = await reread(session, request);
    if (live && needsNoHelm(live, request)) {
      await undoHandEdits(session, live, request).catch((error: unknown) => {
        // They are not the failed update's doing, so they must not block its rollback.
        if (!isGoingBack(request)) throw error;
        session.record('kept', item.address, `edits by hand stay: ${messageOf(error)}`);
      });
      return { object: live, action: 'unchanged' as const };
    }
    if (live) await clearUnfinished(session, live, request);
    await Helm.use(session, item.address.namespace, async (helm) => {
      if (live) await repairLostKinds(session, live);
      if (!live || !(await rollBack(helm, live, request))) await installOrUpgrade(helm, live, request);
    });
    const object = await readRelease(session, item.address);
    if (!object) throw new Failure('was uninstalled by someone else while it was being deployed.');
    if (live && storedIn(live).latest.status === 'failed') {
      await removeInOrder(session, await leftoversOf(session, live, await membersOf(session, object)));
    }
    return { object, action: live ? ('configured' as const) : ('created' as const) };
  });
  item.uid = written.object.metadata.uid;
  // The chart's objects may live in namespaces and CRDs that other resources hold.
  const members = await membersOf(session, written.object);
  claim.needs = [...new Set([...claim.needs, ...members.flatMap((one) => needsOf({ address: addressOf(one) }))])];
  return written;
}

function needsNoHelm(live: KubeObject, request: Write): boolean {
  const { claim, object } = request;
  if (isAsWanted(live, object, claim.stackId)) return true;
  // An update that someone else's operation kept out has changed nothing, and its rollback must not be kept out too.
  const { history, latest } = storedIn(live);
  const ours = history.find(isOurs);
  return (
    isGoingBack(request) && isUnfinished(latest) && !!ours && hasSucceeded(ours) && holds(ours, object, claim.stackId)
  );
}

/** As an upgrade would, but with no new revision and no hooks. */
async function undoHandEdits(session: Session, live: KubeObject, { claim, item }: Write): Promise<void> {
  if (isUnfinished(storedIn(live).latest)) return;
  const values = { secrets: new Map(), outputs: {} };
  await retry(session.deadline, async () => {
    const drifts = await driftOfMembers(session, item, live);
    const repaired = await repairAll(session, { claim, values, drifts });
    if (repaired < drifts.filter(isRepairable).length)
      throw new Failure('its objects keep changing.', { retryForMs: BRIEFLY });
  });
}

async function clearUnfinished(session: Session, live: KubeObject, { claim }: Write): Promise<void> {
  await requireIdle(session, live, claim);
  const wasUninstalling = storedIn(live).latest.status.startsWith('uninstall');
  if (wasUninstalling) await uninstall(session, live);
  if (wasUninstalling || (await failOurPending(session, live))) {
    throw new Failure('is being recovered from an interrupted operation.', { retryForMs: UNTIL_DEADLINE });
  }
}

/** Helm's history has the chart, so going back needs no repository. False if an upgrade must do it instead. */
async function rollBack(helm: Helm, live: KubeObject, request: Write): Promise<boolean> {
  const { session } = helm;
  const { history, latest } = storedIn(live);
  const target = history.find((one) => hasSucceeded(one) && holds(one, request.object, request.claim.stackId));
  if (!target || !isGoingBack(request)) return false;
  await listSurvivors(session, live, target);
  // The command takes no labels, but copies those of its target.
  await setLabels(session, target, labelsFor([target.number, latest.number + 1], request));
  const command = ['rollback', ...conflictFlags(live)];
  try {
    await operate(helm, { address: addressOf(live), command, operands: [String(target.number)] });
    return true;
  } catch (error) {
    if (error instanceof OutOfTime || !(error instanceof Failure) || error.details.retryForMs) throw error;
    session.options.log({ action: 'upgrading instead', object: displayName(addressOf(live)), why: messageOf(error) });
    return false;
  }
}

async function installOrUpgrade(helm: Helm, live: KubeObject | undefined, request: Write): Promise<void> {
  const { session } = helm;
  const { claim, item, object } = request;
  const { address } = item;
  const spec = specOf(object);
  if (spec.guessed)
    session.options.log({ action: 'guessed types', object: displayName(address), guessed: spec.guessed });
  const archive = await fetchChart(helm, spec);
  const crds = await crdsOf(helm, archive, spec, address.namespace as string);
  await writeCrds(session, crds, request);

  const history = await historyOf(session, address);
  // An install that never finished is repeated as one, so that its install hooks run.
  const isInstall = !live || (item.origin === 'created' && !history.some(hasSucceeded));
  if (isInstall && item.uid) {
    item.uid = undefined;
    await session.claims.save(claim);
  }
  const labels = Object.entries(labelsFor([(history[0]?.number ?? 0) + 1], request)).map((pair) => pair.join('='));
  // Without --reset-values, an upgrade that has no values reuses the previous ones.
  const verb = isInstall ? ['install', '--replace'] : ['upgrade', '--reset-values'];
  const command = [
    ...verb,
    ...conflictFlags(isInstall ? undefined : live),
    '--skip-crds',
    '--values=-',
    `--labels=${labels.join()}`,
  ];
  await operate(helm, { address, command, operands: [archive], values: spec.values });
}

function labelsFor(revisions: readonly number[], { claim, object }: Write): Record<string, string> {
  return {
    [STACK_ANNOTATION]: digest(claim.stackId),
    [LABELS.owner]: ownerKey(claim),
    [LABELS.content]: fingerprintOf(object, claim.stackId),
    [LABELS.revision]: revisions.join('.'),
  };
}

/** A field that was edited by hand must not block the stack. A release from Helm 3 keeps its client-side apply. */
function conflictFlags(live: KubeObject | undefined): string[] {
  const isServerSide = !live || storedIn(live).record.apply_method === 'ssa';
  return isServerSide ? ['--server-side=true', '--force-conflicts'] : ['--server-side=false'];
}
