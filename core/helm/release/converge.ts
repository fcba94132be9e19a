import { digest } from '../../basics/digest';
import { Failure, messageOf } from '../../contract/failure';
import { admitMembers } from '../../engine/apply/members';
import { isFound } from '../../engine/claims/item';
import { noteUid } from '../../engine/claims/ledger';
import { ownerKey } from '../../engine/claims/request';
import { isRepairable, repairAll } from '../../engine/drift/repair';
import { whyNotCreatedAgain } from '../../engine/rules/one-way';
import type { Drift, Write, Written } from '../../engine/session/driver';
import type { Session } from '../../engine/session/session';
import { isRefusal } from '../../engine/write/not-restored';
import { valuesOf } from '../../engine/write/render';
import { reread } from '../../engine/write/routes';
import { BRIEFLY } from '../../kube/errors';
import { NotYet, retry } from '../../net/retry';
import { addressOf, displayName } from '../../objects/identity';
import { STACK_ANNOTATION } from '../../objects/marks';
import type { KubeObject } from '../../objects/object';
import { fetchChart } from '../chart/fetch';
import { despiteVersionSuffix } from '../chart/kube-version';
import { fingerprintOf, remarkOnChart, specOf, typingOf } from '../chart/spec';
import { typedFor } from '../chart/typed-values';
import type { Helm } from '../program/helm';
import { membersOf, renderedObjects } from '../record/members';
import { isServerSide, readRelease, storedIn } from '../record/release';
import {
  hasSucceeded,
  historyOf,
  isOurs,
  isUnfinished,
  LABELS,
  recordOf,
  type ReleaseRecord,
  type Revision,
  setLabels,
} from '../record/storage';
import { failOurPending, requireIdle } from '../record/unfinished';
import { Admission } from '../review/admission';
import { crdsOf } from './chart-crds';
import { isAsWanted, isRevisionOf } from './compare';
import { writeCrds } from './crds';
import { driftOfMembers } from './drift';
import { dropMalformedHooks } from './malformed-hooks';
import { mirroring, mirrorRecord } from './mirror';
import { operate } from './operate';
import { listSurvivors, repairUnreachableObjects } from './repair-record';
import { uninstall } from './uninstall';

/** Brings a release to the wanted chart and values, from whatever state an earlier run left it in. */
export async function converge(session: Session, asked: Write): Promise<Written> {
  const { item } = asked;
  const written = await retry(session.deadline, async (): Promise<Written | NotYet> => {
    // An earlier run may have been killed before it got to this.
    await mirrorRecord(session, asked);
    const live = await reread(session, asked);
    const request = { ...asked, live };
    if (live && needsNoHelm(live, request)) {
      await undoHandEdits(session, live, request).catch((error: unknown) => {
        // The edits are not the failed update's doing, so they must not block its rollback.
        if (request.direction.way !== 'undo' || !isRefusal(error)) throw error;
        session.leave(item.address, `edits by hand stay: ${messageOf(error)}`);
      });
      return { object: live, action: 'unchanged' };
    }
    if (live && (await clearUnfinished(session, live, request)))
      return new NotYet('is being recovered from an interrupted operation.');
    const admission = new Admission(session, request, () => lastGoodMembers(session, live));
    const work = (helm: Helm): Promise<void> => deploy(helm, admission, request);
    await admission.runHelm(work, mirroring(session, request, admission.review)).catch(async (error: unknown) => {
      // The failed revision's hooks may yet be run by an uninstall.
      await mirrorRecord(session.inGrace(0.6), request).catch(() => undefined);
      throw error;
    });
    await mirrorRecord(session, request);
    // A new release has one revision.
    const object = await readRelease(session, item.address, live ? 'metadata' : 'whole');
    if (!object) throw new Failure('was uninstalled by someone else while it was being deployed.');
    return { object, action: live ? 'configured' : 'created' };
  });
  noteUid(item, written.object.metadata.uid);
  return written;
}

/** An undo goes back by Helm's history, which needs no repository. Either way is the other's last resort. */
async function deploy(helm: Helm, admission: Admission, request: Write): Promise<void> {
  const { session } = helm;
  const { live, direction, object, claim } = request;
  if (live) await repairUnreachableObjects(session, live);
  const history = live && direction.way === 'undo' ? storedIn(live).history : [];
  const target = history.find((one) => hasSucceeded(one) && isRevisionOf(one, object, claim.stackId));
  if (!live || !target) return installOrUpgrade(helm, admission, request);

  const ways = [() => rollBack(helm, request, target), () => installOrUpgrade(helm, admission, request)] as const;
  // The request may be a return on purpose, which must not skip the hooks of an upgrade.
  const hooks = direction.sure ? [] : ((await recordOf(session, target))?.hooks ?? []);
  const mustUpgrade = hooks.some(({ events }) => events.some((event) => event.endsWith('-upgrade')));
  const [first, second] = mustUpgrade ? [ways[1], ways[0]] : ways;
  await first().catch(async (error: unknown) => {
    if (!isRefusal(error) || (!mustUpgrade && (error as Failure).details.retryForMs)) throw error;
    if (mustUpgrade)
      session.leave(addressOf(live), `it was rolled back without its upgrade hooks, after: ${messageOf(error)}`);
    else
      session.options.log({ action: 'upgrading instead', object: displayName(addressOf(live)), why: messageOf(error) });
    await second();
  });
}

async function lastGoodMembers(session: Session, live: KubeObject | undefined): Promise<KubeObject[]> {
  const revision = live && storedIn(live).history.find(hasSucceeded);
  const record = revision && (await recordOf(session, revision));
  return renderedObjects(session, record?.manifest, live?.metadata.namespace ?? '');
}

function needsNoHelm(live: KubeObject, request: Write): boolean {
  const { claim, object } = request;
  if (isAsWanted(live, object, claim.stackId)) return true;
  // An update that someone else's operation kept out has changed nothing, and its rollback must not be kept out too.
  const { history, latest } = storedIn(live);
  const ours = history.find(isOurs);
  return (
    request.direction.way === 'undo' &&
    isUnfinished(latest) &&
    !!ours &&
    hasSucceeded(ours) &&
    isRevisionOf(ours, object, claim.stackId)
  );
}

/** As an upgrade would, but with no new revision and no hooks. */
async function undoHandEdits(session: Session, live: KubeObject, request: Write): Promise<void> {
  const { claim, item } = request;
  if (isUnfinished(storedIn(live).latest)) return;
  await admitMembers(session, request, await membersOf(session, live));
  const values = valuesOf({ items: [], outputs: {} }, new Map());
  await retry(session.deadline, async () => {
    const hasRun = ({ live, object }: Drift): boolean => !live && !!whyNotCreatedAgain(object);
    const found = await driftOfMembers(session, claim, item, live, { admitted: true });
    const drifts = request.direction.way === 'undo' ? found.filter((drift) => !hasRun(drift)) : found;
    const repaired = await repairAll(session, { claim, values, drifts });
    const isDone = repaired === drifts.filter(isRepairable).length;
    return isDone ? undefined : new NotYet('its objects keep changing.', { retryForMs: BRIEFLY });
  });
}

/** Ends an operation of ours that was interrupted, and says whether there was one. */
async function clearUnfinished(session: Session, live: KubeObject, { claim, item }: Write): Promise<boolean> {
  await requireIdle(session, live, claim);
  if (!storedIn(live).latest.status.startsWith('uninstall')) return failOurPending(session, live);
  // Without permits the release's objects stay, for the install that follows.
  await uninstall(session, { item, live, skipsHooks: true });
  return true;
}

async function rollBack(helm: Helm, request: Write, target: Revision): Promise<void> {
  const { session } = helm;
  const { address } = request.item;
  for (;;) {
    // An upgrade or a rollback may have been tried since the release was read.
    const live = (await readRelease(session, address)) as KubeObject;
    const record = await recordOf(session, target);
    await listSurvivors(session, live, record);
    // The command takes no labels, but copies those of its target.
    await setLabels(session, target, labelsFor([target.number, storedIn(live).latest.number + 1], request));
    remarkOnChart(session, specOf(request.object), record?.chart?.metadata);
    const command = ['rollback', ...applyFlags(request, record)];
    try {
      await operate(helm, { address, command, operands: [String(target.number)] });
      break;
    } catch (error) {
      if (!(await dropMalformedHooks(session, address, target, 'rollback', error))) throw error;
    }
  }
  for (const member of request.item.members?.filter((one) => one.wanted.role === 'crd' && !isFound(one)) ?? []) {
    session.leave(
      member.address,
      "a rollback does not take back a chart's crds/, as an older schema would drop fields",
    );
  }
}

async function installOrUpgrade(helm: Helm, admission: Admission, request: Write): Promise<void> {
  const { session } = helm;
  const spec = specOf(request.object);
  const archive = await fetchChart(helm, spec);
  await deployArchive(helm, admission, request, archive).catch(async (error: unknown) => {
    const { metadataIn } = await import('../chart/declared-types');
    remarkOnChart(session, spec, metadataIn(archive));
    throw error;
  });
}

async function deployArchive(helm: Helm, admission: Admission, request: Write, archive: string): Promise<void> {
  const { session } = helm;
  const { claim, item, object, live } = request;
  const { address } = item;
  const spec = await typedFor(session, address, specOf(object), archive);
  const crds = await crdsOf(helm, archive, spec, address.namespace as string);
  await writeCrds(session, crds, request);

  const history = await historyOf(session, address);
  // An install that never finished is repeated as one, so that its install hooks run.
  const isInstall = !live || (item.ownership.origin === 'created' && !history.some(hasSucceeded));
  if (isInstall && item.ownership.uid) await session.ledger.recordNewObject(claim, item);
  const labels = Object.entries(labelsFor([(history[0]?.number ?? 0) + 1], request)).map((pair) => pair.join('='));
  // Without --reset-values, an upgrade that has no values reuses the previous ones.
  const verb = isInstall ? ['install', '--replace'] : ['upgrade', '--reset-values'];
  const command = [
    ...verb,
    ...applyFlags(request, isInstall ? undefined : storedIn(live).record),
    '--skip-crds',
    // Whose each object is has been decided by the time that Helm writes it.
    '--take-ownership',
    '--values=-',
    `--labels=${labels.join()}`,
  ];
  await admission.expectingValues(spec.values, () =>
    despiteVersionSuffix(helm, archive, (chart) =>
      operate(helm, { address, command, operands: [chart], values: spec.values }),
    ),
  );
}

function labelsFor(revisions: readonly number[], { claim, object }: Write): Record<string, string> {
  return {
    [STACK_ANNOTATION]: digest(claim.stackId),
    [LABELS.owner]: ownerKey(claim),
    [LABELS.content]: fingerprintOf(object, claim.stackId),
    [LABELS.typing]: typingOf(object),
    [LABELS.revision]: revisions.join('.'),
  };
}

/** A field that was edited by hand must not block the stack. */
function applyFlags({ object }: Write, earlier: ReleaseRecord | undefined): string[] {
  return isServerSide(object, earlier) ? ['--server-side=true', '--force-conflicts'] : ['--server-side=false'];
}
